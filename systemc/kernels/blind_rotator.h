// The tuned blind rotation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "systemc/kernels/thread_pool.h"
#include "systemc/protocol/shape.h"

namespace torusdrive::kernels {

// Gives the words of the CMux that operations.h spells out, whatever bytes the key holds. It multiplies by
// a floating-point FFT, and redoes a CMux modulo p whenever a guard doubts the result. A 32-bit bootstrap is:
//
//   ModulusSwitch(rotations, sample, n + 1, N);
//   RingRot(acc + c * N, test_vector + c * N, N, 2 * N - rotations[n]);  // For each c in 0..k.
//   rotator.Run(acc, rotations, 0, n);
//   SampleExtract(extracted, acc, shape);
//   KeySwitch(result, extracted, ksk, shape, pool);
//
// A 64-bit one is KeySwitch, ModulusSwitch, Run on the test vector itself, RingRot and SampleExtract.
//
// One instance serves one thread at a time.
template <typename Word>
class BlindRotatorOf {
 public:
  // One blind rotation of a batch: the arguments of Run.
  struct Lane {
    Word* accumulator;
    const uint32_t* rotations;
  };

  // `copy` is what MakeKeyCopy made at the same SIMD level. It, `bkntt` (shape.BknttWords()) and `pool` must
  // outlive the rotator, and neither key may move or change.
  // Throws std::invalid_argument for an unsupported shape, and std::bad_alloc.
  BlindRotatorOf(const Shape& shape, const uint64_t* bkntt, const void* copy, ThreadPool& pool);
  ~BlindRotatorOf();
  BlindRotatorOf(BlindRotatorOf&&) noexcept;
  BlindRotatorOf& operator=(BlindRotatorOf&&) noexcept;

  // For each i in [first, last): accumulator += GGSW i * (accumulator * X^rotations[i] - accumulator).
  // `rotations` is the whole switched mask, and counts modulo 2N. No state is kept between calls.
  // Throws std::invalid_argument unless first <= last <= n.
  void Run(Word* accumulator, const uint32_t* rotations, size_t first, size_t last);

  // Gives each lane the words that Run would. A thread reads each GGSW from memory once for all its lanes.
  // The accumulators must not overlap.
  void RunMany(const std::vector<Lane>& lanes, size_t first, size_t last);

  // How many CMuxes have taken the integer path so far. Each lane's CMux counts.
  uint64_t fallbacks() const;
  // How many CMuxes the longest share of each job has had so far, which more threads cannot overlap.
  uint64_t serial_cmuxes() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

using BlindRotator = BlindRotatorOf<uint32_t>;
using BlindRotator64 = BlindRotatorOf<uint64_t>;

// So many lanes for each thread hide nearly all the time that the key takes to come from memory.
inline constexpr size_t kLanesForEachThread = 8;

// The size of a rotator's transformed copy of a key: up to four times the key's own, or 0 if it needs none.
size_t KeyCopyBytes(const Shape& shape);
// `copy` is aligned to 64 bytes. Throws std::invalid_argument for an unsupported shape, std::bad_alloc, and
// what `checkpoint` throws.
void MakeKeyCopy(void* copy, const Shape& shape, const uint64_t* bkntt, ThreadPool& pool,
                 const Checkpoint& checkpoint = {});
// Whether a copy starts as MakeKeyCopy would start it. One from another SIMD level or release does not.
bool StartsAsKeyCopy(const void* copy, const Shape& shape, const uint64_t* bkntt);

}  // namespace torusdrive::kernels
