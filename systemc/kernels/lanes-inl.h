// Loops and lane shuffles that work at every vector width. Included once for each SIMD level.
#if defined(TORUSDRIVE_KERNELS_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TORUSDRIVE_KERNELS_LANES_INL_H
#undef TORUSDRIVE_KERNELS_LANES_INL_H
#else
#define TORUSDRIVE_KERNELS_LANES_INL_H
#endif

#include <cstddef>

#include "systemc/kernels/dispatch.h"

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace torusdrive::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
constexpr size_t kLanesOf = hn::MaxLanes(hn::ScalableTag<T>());

// Calls body(tag, index) over [0, count): by whole vectors of T, and then by single lanes.
template <typename T, typename Body>
HWY_INLINE void ForEachVector(size_t count, Body body) {
  size_t i = 0;
  for (; i + kLanesOf<T> <= count; i += kLanesOf<T>) body(hn::ScalableTag<T>(), i);
  for (; i < count; ++i) body(hn::CappedTag<T, 1>(), i);
}

// Both transforms end with butterflies between 64-bit lanes of one vector. Exchanging by half a vector,
// then a quarter and so on, puts each butterfly's inputs in the same lane of `a` and `b`. It swaps the odd
// runs of kDistance lanes in `a` with the even runs in `b`, so it is its own inverse.
template <size_t kDistance, typename D, typename V>
HWY_INLINE void Exchange([[maybe_unused]] D d, [[maybe_unused]] V& a, [[maybe_unused]] V& b) {
#if HWY_TARGET != HWY_SCALAR
  const V old_a = a;
  if constexpr (kDistance == 1) {
    a = hn::InterleaveLower(d, old_a, b);
    b = hn::InterleaveUpper(d, old_a, b);
  } else if constexpr (2 * kDistance == hn::MaxLanes(D())) {
    a = hn::ConcatLowerLower(d, b, old_a);
    b = hn::ConcatUpperUpper(d, b, old_a);
  } else {
    static_assert(kDistance == 2);
#if HWY_TARGET == HWY_AVX3
    // Highway would shuffle and then blend, which takes twice as long.
    const hn::RebindToUnsigned<D> bits;
    const auto even = hn::BitCast(bits, a).raw;
    const auto odd = hn::BitCast(bits, b).raw;
    a = hn::BitCast(d, hn::Vec<decltype(bits)>{_mm512_mask_permutex_epi64(even, 0xCC, odd, 0x4E)});
    b = hn::BitCast(d, hn::Vec<decltype(bits)>{_mm512_mask_permutex_epi64(odd, 0x33, even, 0x4E)});
#endif
  }
#endif
}

// The twiddles that go with Exchange<kDistance>: lane i is table[i / kDistance]. Reads a whole vector.
template <size_t kDistance, typename D>
HWY_INLINE hn::Vec<D> LoadRepeated(D d, const hn::TFromD<D>* table) {
  if constexpr (kDistance == 1) {
    return hn::LoadU(d, table);
  } else {
    static_assert(kDistance == 2 || kDistance == 4);
    const auto lanes = hn::ShiftRight<kDistance / 2>(hn::Iota(hn::RebindToUnsigned<D>(), 0));
    return hn::TableLookupLanes(hn::LoadU(d, table), hn::IndicesFromVec(d, lanes));
  }
}

}  // namespace torusdrive::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
