// The tuned blind rotation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "systemc/kernels/shape.h"
#include "systemc/kernels/thread_pool.h"

namespace torusdrive::kernels {

// Gives the words of the CMux that operations.h spells out, whatever bytes the key holds. It multiplies by
// a floating-point FFT, and redoes a CMux modulo p whenever a guard doubts the result. A bootstrap is:
//
//   ModulusSwitch(rotations, sample, n + 1, N);
//   RingRot(acc + c * N, test_vector + c * N, N, 2 * N - rotations[n]);  // For each c in 0..k.
//   rotator.Run(acc, rotations, 0, n);
//   SampleExtract(extracted, acc, shape);
//   KeySwitch(result, extracted, ksk, shape, pool);
//
// One instance serves one thread at a time.
class BlindRotator {
 public:
  // One blind rotation of a batch: the arguments of Run.
  struct Lane {
    uint32_t* accumulator;
    const uint32_t* rotations;
  };

  // Makes a transformed copy of the key, as large as the key itself. `bkntt` (shape.BknttWords()) and
  // `pool` must outlive the rotator, and the key must neither move nor change.
  // Throws std::invalid_argument for an unsupported shape, std::bad_alloc, and what `checkpoint` throws.
  BlindRotator(const Shape& shape, const uint64_t* bkntt, ThreadPool& pool,
               const Checkpoint& checkpoint = {});
  ~BlindRotator();
  BlindRotator(BlindRotator&&) noexcept;
  BlindRotator& operator=(BlindRotator&&) noexcept;

  // For each i in [first, last): accumulator += GGSW i * (accumulator * X^rotations[i] - accumulator).
  // `rotations` is the whole switched mask, and counts modulo 2N. No state is kept between calls.
  // Throws std::invalid_argument unless first <= last <= n.
  void Run(uint32_t* accumulator, const uint32_t* rotations, size_t first, size_t last);

  // Gives each lane the words that Run would, and reads each GGSW from memory once for all of them. The
  // accumulators must not overlap. Also throws std::invalid_argument for more than kMaxLanes lanes.
  void RunMany(const std::vector<Lane>& lanes, size_t first, size_t last);

  // How many CMuxes have taken the integer path so far. Each lane's CMux counts.
  uint64_t fallbacks() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace torusdrive::kernels
