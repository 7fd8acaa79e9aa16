// tfhe-rs's signed decomposition of torus words. Included once for each SIMD level.
#if defined(TORUSDRIVE_KERNELS_DIGITS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TORUSDRIVE_KERNELS_DIGITS_INL_H
#undef TORUSDRIVE_KERNELS_DIGITS_INL_H
#else
#define TORUSDRIVE_KERNELS_DIGITS_INL_H
#endif

#include <cstdint>

#include "systemc/kernels/checks.h"
#include "systemc/kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace torusdrive::kernels::HWY_NAMESPACE {

// All ones in the low `bits` bits, for fewer bits than a lane has.
template <typename D>
HWY_INLINE hn::Vec<D> LowBits(D d, int bits) {
  return hn::Set(d, static_cast<hn::TFromD<D>>((uint64_t{1} << bits) - 1));
}

// For a value below 2^bits: 1 if it is over half of that, or exactly half with bit (bits - 1) of `tie` set.
template <typename D, typename V>
HWY_INLINE V OverHalf(D d, V value, V tie, int bits) {
  return hn::ShiftRightSame(hn::And(hn::Or(hn::Sub(value, hn::Set(d, 1)), tie), value), bits - 1);
}

// Rounds each word to its top `bits` bits, as a signed number. Exactly half of the torus counts as negative
// if it was reached by rounding up, which keeps the digits' mean at zero.
template <typename D>
HWY_INLINE hn::Vec<hn::RebindToSigned<D>> RoundForDigits(D d, hn::Vec<D> words, int bits) {
  const auto one = hn::Set(d, 1);
  const auto kept = hn::ShiftRightSame(words, kBitsOf<hn::TFromD<D>> - 1 - bits);
  const auto rounded = hn::And(hn::ShiftRight<1>(hn::Add(kept, one)), LowBits(d, bits));
  const auto negative = OverHalf(d, rounded, hn::ShiftLeftSame(hn::And(kept, one), bits - 1), bits);
  return hn::BitCast(hn::RebindToSigned<D>(), hn::Sub(rounded, hn::ShiftLeftSame(negative, bits)));
}

// Takes the least significant digit off `rest`. A digit of exactly half the base carries if the next
// digit's top bit is set.
template <typename D, typename V>
HWY_INLINE V TakeDigit(D d, V& rest, int base_log) {
  const V digit = hn::And(rest, LowBits(d, base_log));
  const V above = hn::ShiftRightSame(rest, base_log);
  const V carry = OverHalf(d, digit, above, base_log);
  rest = hn::Add(above, carry);
  return hn::Sub(digit, hn::ShiftLeftSame(carry, base_log));
}

}  // namespace torusdrive::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
