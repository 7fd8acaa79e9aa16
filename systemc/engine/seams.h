// The two implementations of the external product that lockstep compares. Tests wrap them to add faults.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "rtl/sim/ntt_core.h"
#include "systemc/kernels/shape.h"
#include "systemc/kernels/thread_pool.h"

namespace torusdrive::engine {

// As rtl::NttCore::Run.
using RtlTransform = std::function<std::vector<uint64_t>(const std::vector<rtl::NttPair>& pairs)>;

// One blind rotation of a batch. The accumulator's words are as wide as the key's torus.
struct Lane {
  void* accumulator;
  const uint32_t* rotations;
};
using Lanes = std::vector<Lane>;

// CMuxes [first, last) of each blind rotation. It owns the tuned kernel's copy of one key, and says how often
// a guard fired.
using NativeCmux = std::function<uint64_t(const Lanes& lanes, size_t first, size_t last)>;

struct Seams {
  std::function<RtlTransform(const rtl::NttSetup&)> make_core;
  std::function<NativeCmux(const kernels::Shape&, const uint64_t* bkntt, kernels::ThreadPool&,
                           const kernels::Checkpoint&)>
      prepare;
};

// The Verilated core and the tuned kernel.
Seams DefaultSeams();

}  // namespace torusdrive::engine
