// The transforms have constant geometry, so that every loop is one that the compiler vectorizes.
#include "systemc/kernels/fhew_steps.h"

#include <algorithm>

#include "systemc/kernels/checks.h"
#include "systemc/kernels/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "systemc/kernels/fhew_steps.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "systemc/kernels/fhew_twiddles.h"

HWY_BEFORE_NAMESPACE();
namespace torusdrive::kernels::HWY_NAMESPACE {
namespace {

constexpr uint32_t kQ = kFhewModulus;
constexpr size_t kN = kFhewRingDegree, kHalf = kN / 2, kRows = size_t{2} * kFhewLevels;
constexpr size_t kLineWords = 16;

struct alignas(64) Scratch {
  uint32_t digits[kRows][kN];
  uint32_t spare[kN];
};

// Shoup's product, below 2Q for any x.
HWY_INLINE uint32_t Times(uint32_t x, uint32_t factor, uint32_t quotient) {
  return x * factor - static_cast<uint32_t>(uint64_t{x} * quotient >> 32) * kQ;
}

HWY_INLINE uint32_t Below(uint32_t limit, uint32_t x) { return std::min(x, x - limit); }

// Words grow by 2Q, so ten stages leave them below 2^32.
HWY_INLINE void ForwardStage(uint32_t* HWY_RESTRICT out, const uint32_t* HWY_RESTRICT in,
                             const FhewTwiddles::Stage& twiddles) {
  for (size_t j = 0; j < kHalf; ++j) {
    const uint32_t term = Times(in[j + kHalf], twiddles.factors[j], twiddles.quotients[j]);
    out[2 * j] = in[j] + term;
    out[2 * j + 1] = in[j] - term + 2 * kQ;
  }
}

// Words stay below 2Q.
HWY_INLINE void InverseStage(uint32_t* HWY_RESTRICT out, const uint32_t* HWY_RESTRICT in,
                             const FhewTwiddles::Stage& twiddles) {
  for (size_t j = 0; j < kHalf; ++j) {
    out[j] = Below(2 * kQ, in[2 * j] + in[2 * j + 1]);
    out[j + kHalf] = Times(in[2 * j] - in[2 * j + 1] + 2 * kQ, twiddles.factors[j], twiddles.quotients[j]);
  }
}

// Each digit has Q added, to keep it positive.
HWY_INLINE void Decompose(Scratch& scratch, const uint32_t* HWY_RESTRICT accumulator) {
  constexpr uint32_t kBase = 1 << kFhewBaseLog;
  // With half of the base added to each, the signed digits are plain ones.
  constexpr uint32_t kOffset = ((1U << kFhewBaseLog * kFhewLevels) - 1) / (kBase - 1) * (kBase / 2);
  for (size_t row = 0; row < kRows; ++row) {
    const uint32_t* words = accumulator + row % 2 * kN;
    const uint32_t shift = row / 2 * kFhewBaseLog;
    for (size_t i = 0; i < kN; ++i) {
      const uint32_t offset = words[i] + (words[i] < kQ / 2 ? kOffset : kOffset - kQ);
      scratch.digits[row][i] = (offset >> shift) % kBase - kBase / 2 + kQ;
    }
  }
}

// The sums are below 2^62, and leave below 2Q.
HWY_INLINE void MultiplyByKey(uint32_t* HWY_RESTRICT out, const Scratch& scratch,
                              const uint32_t* HWY_RESTRICT key) {
  constexpr uint32_t kWord = (uint64_t{1} << 32) % kQ;
  for (size_t i = 0; i < kN; ++i) {
    uint64_t sum = 0;
    for (size_t row = 0; row < kRows; ++row)
      sum += uint64_t{scratch.digits[row][i]} * (key[2 * kN * row + i] & kFhewKeyMask);
    out[i] = Below(2 * kQ, Times(sum >> 32, kWord, ShoupQuotient(kWord)) + Times(sum, 1, ShoupQuotient(1)));
  }
}

void Step(uint32_t* accumulator, const uint32_t* ggsw, const FhewTwiddles& twiddles) {
  constexpr size_t kStages = FhewTwiddles::kStages;
  Scratch scratch;
  Decompose(scratch, accumulator);
  for (size_t row = 0; row < kRows; ++row) {
    for (size_t stage = 0; stage < kStages; stage += 2) {
      for (size_t word = stage / 2 * kLineWords; word < 2 * kN; word += kStages / 2 * kLineWords)
        __builtin_prefetch(ggsw + 2 * kN * row + word, 0, 2);
      ForwardStage(scratch.spare, scratch.digits[row], twiddles.forward[stage]);
      ForwardStage(scratch.digits[row], scratch.spare, twiddles.forward[stage + 1]);
    }
  }
  for (uint32_t* words : {accumulator, accumulator + kN}) {
    MultiplyByKey(words, scratch, ggsw + (words - accumulator));
    for (size_t stage = kStages; stage > 0; stage -= 2) {
      InverseStage(scratch.spare, words, twiddles.inverse[stage - 1]);
      InverseStage(words, scratch.spare, twiddles.inverse[stage - 2]);
    }
    for (size_t i = 0; i < kN; ++i) words[i] = Below(kQ, words[i]);
  }
}

}  // namespace
}  // namespace torusdrive::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace torusdrive::kernels {

void SwitchToFhewRing(uint32_t* words, size_t count) {
  for (size_t i = 0; i < count; ++i)
    words[i] = ((uint64_t{words[i]} * kFhewModulus + (uint64_t{1} << 31)) >> 32) % kFhewModulus;
}

void SwitchFromFhewRing(uint32_t* words, size_t count) {
  for (size_t i = 0; i < count; ++i)
    words[i] = ((uint64_t{words[i]} << 32) + kFhewModulus / 2) / kFhewModulus;
}

void FhewSteps(uint32_t* accumulator, const uint32_t* rotations, size_t first, size_t last,
               const uint32_t* bkntt, const Shape& shape) {
  CheckShape(shape, 32);
  static const FhewTwiddles twiddles;
  for (size_t step = first; step < last; ++step)
    ACTIVE_KERNEL(Step)(accumulator, bkntt + shape.KeyOffset(step, rotations[step]), twiddles);
}

}  // namespace torusdrive::kernels
#endif
