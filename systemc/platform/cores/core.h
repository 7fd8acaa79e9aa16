// The module processor's core: what does the CMuxes of TFHE and the polynomial arithmetic of ring programs.
//
// It has three forms, which give the same words: the native kernels, the Verilated RTL, and the two in
// lockstep. None of them keeps time, which calibration.h does for all.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "systemc/kernels/residues.h"
#include "systemc/kernels/thread_pool.h"
#include "systemc/protocol/shape.h"

namespace torusdrive::engine {

// A BKNTT in main memory. Its address tells it from all others, until Core::Forget.
struct Key {
  Shape shape;
  const uint64_t* words;
  uint32_t id;  // Of its key set, for messages.

  // What a step with this rotation reads.
  const void* StepWords(size_t step, uint32_t rotation) const {
    return reinterpret_cast<const uint8_t*>(words) + shape.KeyOffset(step, rotation) * shape.KeyWordBytes();
  }
};

// One blind rotation of a batch. The accumulator's words are as wide as the key's torus.
struct Lane {
  void* accumulator;
  const uint32_t* rotations;
};
using Lanes = std::vector<Lane>;

// One CMux of a look-up.
struct Selection {
  size_t index, count;  // Its place among the look-up's.
  const uint64_t* selector;
  uint64_t* accumulator;
  // The other choice is `other` or, if that is null, the accumulator times X^rotation.
  const uint64_t* other;
  uint32_t rotation;
};

using Tower = std::vector<std::shared_ptr<const kernels::PrimeRing>>;

// One operation on several residues, back to back. No task reads what another writes.
struct ResidueStream {
  const Tower& tower;  // It has each task's ring.
  ResidueOp op;
  unsigned log_n;
  std::vector<kernels::ResidueTask> tasks;
};

// Whether a core does this operation. The vector units and the data movers do the others.
constexpr bool IsTheCores(ResidueOp op) { return op <= ResidueOp::kRound; }

// How a core reports on its work.
struct Progress {
  wire::Counters& tally;  // For the counters that tell the forms apart.
  // It throws if the work is no longer wanted. Any thread may call it.
  kernels::Checkpoint check;
  // Each lane has made so many more steps.
  std::function<void(size_t steps)> advance;
};

// Calls throw a Fault, std::bad_alloc, or std::runtime_error if the RTL breaks its contract.
class Core {
 public:
  virtual ~Core() = default;

  // Comes before each batch, and is slow only the first time for a key.
  virtual void Prepare(const Key& /*key*/, const Progress& /*progress*/) {}
  virtual void Forget(const uint64_t* /*key*/) {}

  // The steps [first, last) of some blind rotations.
  virtual void Rotate(const Key& key, const Lanes& lanes, size_t first, size_t last,
                      const Progress& progress) = 0;
  virtual void Select(const Key& key, const Selection& selection, const Progress& progress) = 0;
  virtual void Stream(const ResidueStream& stream, const Progress& progress) = 0;
};

// Lets a test put its own core in the place of the native or the Verilated one.
using CoreWrapper = std::function<std::unique_ptr<Core>(wire::Fidelity form, std::unique_ptr<Core> core)>;

}  // namespace torusdrive::engine
