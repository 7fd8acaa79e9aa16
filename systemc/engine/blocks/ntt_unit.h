// The module processor's NTT circuit: the RTL, and the cycles that it takes.
#pragma once

#include <vector>

#include "systemc/engine/seams.h"
#include "systemc/engine/units.h"

namespace torusdrive::engine {

class NttUnit {
 public:
  // With `share`, the pool's threads each simulate a part of a stream, on cores of their own.
  NttUnit(const rtl::NttSetup& setup, const Seams& seams, kernels::ThreadPool& pool, bool share);

  // Runs pairs of one size and direction on the RTL, and gives the cycles of that stream on one core.
  Cycles Transform(const std::vector<rtl::NttPair>& stream);
  // The same cycles, from a run of the RTL on zeros that is made once in a process.
  Cycles CalibratedCycles(rtl::Direction direction, unsigned log_n, size_t pairs) const;

 private:
  const rtl::NttSetup setup_;
  const Seams& seams_;
  kernels::ThreadPool& pool_;
  std::vector<RtlTransform> cores_;  // Each is made on first use, except one that writes a waveform.
};

}  // namespace torusdrive::engine
