// From the sums of a key's limbs (see limb_kernels.h) to torus words. Included once for each SIMD level.
#if defined(TORUSDRIVE_KERNELS_LIMBS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TORUSDRIVE_KERNELS_LIMBS_INL_H
#undef TORUSDRIVE_KERNELS_LIMBS_INL_H
#else
#define TORUSDRIVE_KERNELS_LIMBS_INL_H
#endif

#include <cstddef>
#include <cstdint>

#include "systemc/kernels/fft-inl.h"
#include "systemc/kernels/limb_kernels.h"
#include "systemc/kernels/modular-inl.h"

HWY_BEFORE_NAMESPACE();
namespace torusdrive::kernels::HWY_NAMESPACE {

// Rounds the limbs' sums, watches them for the guards, and joins them.
template <size_t kLimbs>
class LimbJoiner {
  using BitsTag = hn::RebindToUnsigned<Tag>;
  using Bits = hn::Vec<BitsTag>;

 public:
  // An implicit constructor would not be compiled for this SIMD level.
  HWY_INLINE LimbJoiner() : in_any_(Origin()), in_all_(Origin()) {}

  // The residue of the sum over the limbs of round(sums[limb] * scale) 2^LimbShift(limb).
  HWY_INLINE Bits Join(const Reals (&sums)[kLimbs], Reals scale) {
    const BitsTag d;
    // The number is low + high 2^32. These add 2^31 p to it, which keeps both parts positive.
    Bits low = hn::Set(d, (uint64_t{1} << 63) + (uint64_t{1} << 31));
    Bits high = hn::Set(d, (uint64_t{1} << 63) - (uint64_t{1} << 32));
    // Placing is linear in the origin's bits, so they come off as one constant.
    Bits origin_low = hn::Zero(d);
    Bits origin_high = hn::Zero(d);
#pragma GCC unroll 4
    for (size_t limb = 0; limb < kLimbs; ++limb) Place(Origin(), limb, origin_low, origin_high);
    low = hn::Sub(low, origin_low);
    high = hn::Sub(high, origin_high);
#pragma GCC unroll 4
    for (size_t limb = 0; limb < kLimbs; ++limb) {
      const Bits fixed = hn::BitCast(d, hn::MulAdd(sums[limb], scale, hn::Set(kTag, kLimbBias)));
      in_any_ = hn::Or(in_any_, fixed);
      in_all_ = hn::And(in_all_, fixed);
      Place(fixed, limb, low, high);
    }
    high = hn::Add(high, hn::ShiftRight<32>(low));
    const Bits word = hn::Or(hn::ShiftLeft<32>(high), hn::And(low, hn::Set(d, 0xFFFF'FFFF)));
    return AddFolded(d, word, hn::ShiftRight<32>(high));
  }

  // Whether every sum so far was within the limit, and within about 1/8 of an integer.
  HWY_INLINE bool Passed() const {
    const BitsTag d;
    return hn::AllTrue(d, hn::Eq(hn::And(hn::Xor(in_any_, in_all_), hn::Set(d, kGuardedBits)), hn::Zero(d)));
  }

 private:
  // Adding the origin to a sum within the limit leaves it in fixed point, under a known sign and exponent.
  // With 1/8 more, a sum that is near an integer has a fraction below 1/4.
  static constexpr double kOrigin = 3 * kLimbSumLimit;
  static constexpr double kLimbBias = kOrigin + 0.125;
  static constexpr int kFractionBits = 5;
  static constexpr uint64_t kGuardedBits = 0xFFF0'0000'0000'0000 | 3 << (kFractionBits - 2);
  static_assert(2 * kLimbSumLimit * (1 << kFractionBits) == 0x1p52);

  static HWY_INLINE Bits Origin() { return hn::BitCast(BitsTag(), hn::Set(kTag, kOrigin)); }

  // No sum moves up by more than 16 bits, so none passes 2^62.
  static HWY_INLINE void Place(Bits fixed, size_t limb, Bits& low, Bits& high) {
    const int shift = LimbShift(limb, kLimbs);
    const Bits whole = hn::ShiftRight<kFractionBits>(fixed);
    if (shift <= 16) {
      low = hn::Add(low, hn::ShiftLeftSame(whole, shift));
    } else if (shift >= 32) {
      high = hn::Add(high, hn::ShiftLeftSame(whole, shift - 32));
    } else {
      low = hn::Add(low, hn::And(hn::ShiftLeftSame(whole, shift), hn::Set(BitsTag(), 0xFFFF'FFFF)));
      high = hn::Add(high, hn::ShiftRightSame(whole, 32 - shift));
    }
  }

  // The bits that were set in the origin or any sum, and in all of them.
  Bits in_any_;
  Bits in_all_;
};

}  // namespace torusdrive::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
