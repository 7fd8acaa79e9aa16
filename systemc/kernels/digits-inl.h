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

// Rounds each word to its top `bits` bits, as a signed number. Exactly half of the torus counts as negative
// if it was reached by rounding up, which keeps the digits' mean at zero.
template <typename D>
HWY_INLINE hn::Vec<hn::RebindToSigned<D>> RoundForDigits(D d, hn::Vec<D> words, int bits) {
  using Word = hn::TFromD<D>;
  const hn::RebindToSigned<D> numbers;
  const int dropped = kBitsOf<Word> - bits;
  const auto half_step = hn::Set(d, Word{1} << (dropped - 1));
  const auto half_torus = hn::Set(d, Word{1} << (kBitsOf<Word> - 1));
  const auto rounded = hn::ShiftRightSame(hn::BitCast(numbers, hn::Add(words, half_step)), dropped);
  const auto down_to_half =
      hn::Lt(hn::BitCast(numbers, words), hn::BitCast(numbers, hn::Add(half_torus, half_step)));
  return hn::IfThenElse(down_to_half, hn::BitCast(numbers, hn::ShiftRightSame(half_torus, dropped)), rounded);
}

// Takes the least significant digit off `rest`. A digit of exactly half the base carries if the next
// digit's top bit is set.
template <typename D, typename V>
HWY_INLINE V TakeDigit(D d, V& rest, int base_log) {
  const V digit = hn::And(rest, hn::Set(d, static_cast<hn::TFromD<D>>((uint64_t{1} << base_log) - 1)));
  const V above = hn::ShiftRightSame(rest, base_log);
  const V carry =
      hn::ShiftRightSame(hn::And(hn::Or(hn::Sub(digit, hn::Set(d, 1)), above), digit), base_log - 1);
  rest = hn::Add(above, carry);
  return hn::Sub(digit, hn::ShiftLeftSame(carry, base_log));
}

}  // namespace torusdrive::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
