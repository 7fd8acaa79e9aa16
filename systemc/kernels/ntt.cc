// The negacyclic NTT: the paper's Algorithms 1 and 2.
#include <vector>

#include "systemc/kernels/checks.h"
#include "systemc/kernels/dispatch.h"
#include "systemc/kernels/operations.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "systemc/kernels/ntt.cc"
#include <hwy/foreach_target.h>

#include "systemc/kernels/modular-inl.h"

HWY_BEFORE_NAMESPACE();
namespace torusdrive::kernels::HWY_NAMESPACE {
namespace {

using Tag = hn::ScalableTag<uint64_t>;
using Words = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr size_t kLanes = kLanesOf<uint64_t>;

template <bool kForward>
HWY_INLINE void Butterfly(Words& a, Words& b, Words twiddle) {
  const Words term = kForward ? MulMod(kTag, b, twiddle) : b;
  const Words difference = SubMod(kTag, a, term);
  a = AddMod(kTag, a, term);
  b = kForward ? difference : MulMod(kTag, difference, twiddle);
}

// One stage whose butterflies span `distance` words, a whole number of vectors.
template <bool kForward>
void WideStage(uint64_t* words, size_t N, size_t distance, const uint64_t* twiddles) {
  const uint64_t* next_twiddle = twiddles + N / (2 * distance);
  for (uint64_t* block = words; block != words + N; block += 2 * distance) {
    const Words twiddle = hn::Set(kTag, *next_twiddle++);
    for (uint64_t* at = block; at != block + distance; at += kLanes) {
      Words a = hn::LoadU(kTag, at);
      Words b = hn::LoadU(kTag, at + distance);
      Butterfly<kForward>(a, b, twiddle);
      hn::StoreU(a, kTag, at);
      hn::StoreU(b, kTag, at + distance);
    }
  }
}

// The stages from kDistance down to 1, or back up, on two adjacent vectors. `position` is N plus the
// index of their first word, which halves to each stage's place in the table.
template <bool kForward, size_t kDistance>
HWY_INLINE void NarrowStages(Words& a, Words& b, const uint64_t* twiddles, size_t position) {
  if constexpr (kDistance > 0) {
    const Words twiddle = LoadRepeated<kDistance>(kTag, twiddles + position / (2 * kDistance));
    Exchange<kDistance>(kTag, a, b);
    if (kForward) Butterfly<true>(a, b, twiddle);
    NarrowStages<kForward, kDistance / 2>(a, b, twiddles, position);
    if (!kForward) Butterfly<false>(a, b, twiddle);
    Exchange<kDistance>(kTag, a, b);
  }
}

template <bool kForward>
void AllNarrowStages(uint64_t* words, size_t N, const uint64_t* twiddles) {
  for (size_t i = 0; i < N; i += 2 * kLanes) {
    Words a = hn::LoadU(kTag, words + i);
    Words b = hn::LoadU(kTag, words + i + kLanes);
    NarrowStages<kForward, kLanes / 2>(a, b, twiddles, N + i);
    hn::StoreU(a, kTag, words + i);
    hn::StoreU(b, kTag, words + i + kLanes);
  }
}

void ReduceAll(uint64_t* words, size_t N) {
  for (size_t i = 0; i < N; i += kLanes)
    hn::StoreU(Reduce(kTag, hn::LoadU(kTag, words + i)), kTag, words + i);
}

void Forward(uint64_t* words, size_t N, const uint64_t* twiddles) {
  ReduceAll(words, N);
  for (size_t distance = N / 2; distance >= kLanes; distance /= 2)
    WideStage<true>(words, N, distance, twiddles);
  AllNarrowStages<true>(words, N, twiddles);
}

void Inverse(uint64_t* words, size_t N, const uint64_t* twiddles) {
  ReduceAll(words, N);
  AllNarrowStages<false>(words, N, twiddles);
  for (size_t distance = kLanes; distance < N; distance *= 2) WideStage<false>(words, N, distance, twiddles);
}

}  // namespace
}  // namespace torusdrive::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace torusdrive::kernels {
namespace {

// The paper's psi: a primitive root of unity of order 2 * kMaxRingDegree.
constexpr uint64_t kPsi = 3333600369887534767;

uint64_t Product(uint64_t a, uint64_t b) { return static_cast<__uint128_t>(a) * b % kModulus; }

uint64_t Power(uint64_t base, size_t exponent) {
  uint64_t result = 1;
  for (; exponent != 0; exponent /= 2, base = Product(base, base)) {
    if (exponent % 2 != 0) result = Product(result, base);
  }
  return result;
}

// The powers of `root` in bit-reversed order. A smaller N's table is a prefix of this one.
std::vector<uint64_t> MakeTwiddles(uint64_t root) {
  std::vector<uint64_t> table(kMaxRingDegree, 1);
  for (size_t filled = 1; filled < kMaxRingDegree; filled *= 2) {
    const uint64_t step = Power(root, kMaxRingDegree / (2 * filled));
    for (size_t i = 0; i < filled; ++i) table[filled + i] = Product(table[i], step);
  }
  return table;
}

}  // namespace

void ForwardNtt(uint64_t* polynomial, size_t N) {
  CheckRingDegree(N);
  static const std::vector<uint64_t> twiddles = MakeTwiddles(kPsi);
  ACTIVE_KERNEL(Forward)(polynomial, N, twiddles.data());
}

void InverseNtt(uint64_t* polynomial, size_t N) {
  CheckRingDegree(N);
  static const std::vector<uint64_t> twiddles = MakeTwiddles(Power(kPsi, 2 * kMaxRingDegree - 1));
  ACTIVE_KERNEL(Inverse)(polynomial, N, twiddles.data());
}

}  // namespace torusdrive::kernels
#endif
