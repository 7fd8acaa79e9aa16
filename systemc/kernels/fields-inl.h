// Two kinds of vector arithmetic modulo any prime, with one interface. Included once for each SIMD level.
//
// In and Out convert between residues and a field's own loose form, in which all else works.
#if defined(TORUSDRIVE_KERNELS_FIELDS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TORUSDRIVE_KERNELS_FIELDS_INL_H
#undef TORUSDRIVE_KERNELS_FIELDS_INL_H
#else
#define TORUSDRIVE_KERNELS_FIELDS_INL_H
#endif

#include "systemc/kernels/modular-inl.h"

HWY_BEFORE_NAMESPACE();
namespace torusdrive::kernels::HWY_NAMESPACE {

using WordTag = hn::ScalableTag<uint64_t>;
using WordVector = hn::Vec<WordTag>;
constexpr WordTag kWordTag;

// For a difference in [-m, m), its residue.
HWY_INLINE WordVector Wrapped(WordVector difference, WordVector m) {
  const auto negative = hn::BroadcastSignBit(hn::BitCast(hn::RebindToSigned<WordTag>(), difference));
  return hn::Add(difference, hn::And(hn::BitCast(kWordTag, negative), m));
}

// For q < 2^62, by Shoup's and Barrett's methods. The loose form is [0, 2q).
class IntegerField {
 public:
  static constexpr bool kHasQuotients = true;
  struct Factor {
    WordVector value, quotient;
  };

  explicit IntegerField(uint64_t q)
      : modulus_(q),
        shift_(62 - __builtin_clzll(q)),
        q_(hn::Set(kWordTag, q)),
        twice_(hn::Set(kWordTag, 2 * q)),
        reciprocal_(hn::Set(kWordTag, static_cast<uint64_t>((__uint128_t{1} << (64 + shift_)) / q))) {}

  Factor FactorOf(uint64_t w) const {
    return {hn::Set(kWordTag, w),
            hn::Set(kWordTag, static_cast<uint64_t>((__uint128_t{w} << 64) / modulus_))};
  }
  static WordVector In(WordVector word) { return word; }
  WordVector Out(WordVector x) const { return Wrapped(hn::Sub(x, q_), q_); }
  static WordVector Tight(WordVector x) { return x; }

  // x may be any word.
  HWY_INLINE WordVector Scaled(WordVector x, const Factor& w) const {
    return hn::Sub(Low(x, w.value), Low(High(x, w.quotient), q_));
  }
  // Of two words straight from In. The estimated quotient is at most 2 short.
  HWY_INLINE WordVector Product(WordVector x, WordVector y) const {
    WordVector high, low;
    MulWide(kWordTag, x, y, high, low);
    const WordVector top = hn::Or(hn::ShiftLeftSame(high, 64 - shift_), hn::ShiftRightSame(low, shift_));
    return Halved(hn::Sub(low, Low(High(top, reciprocal_), q_)));
  }
  HWY_INLINE void Forward(WordVector& x, WordVector& y, const Factor& w) const {
    const WordVector term = Scaled(y, w);
    y = Wrapped(hn::Sub(x, term), twice_);
    x = Halved(hn::Add(x, term));
  }
  HWY_INLINE void Inverse(WordVector& x, WordVector& y, const Factor& w) const {
    const WordVector difference = hn::Add(hn::Sub(x, y), twice_);
    x = Halved(hn::Add(x, y));
    y = Scaled(difference, w);
  }

 private:
  WordVector Halved(WordVector x) const { return Wrapped(hn::Sub(x, twice_), twice_); }

  static HWY_INLINE WordVector High(WordVector a, WordVector b) {
    WordVector high, low;
    MulWide(kWordTag, a, b, high, low);
    return high;
  }
  static HWY_INLINE WordVector Low(WordVector a, WordVector b) {
#if HWY_TARGET == HWY_SCALAR
    return hn::Set(kWordTag, a.raw * b.raw);
#else
    const hn::Repartition<uint32_t, WordTag> halves;
    const auto a0 = hn::BitCast(halves, a), a1 = hn::BitCast(halves, hn::ShiftRight<32>(a));
    const auto b0 = hn::BitCast(halves, b), b1 = hn::BitCast(halves, hn::ShiftRight<32>(b));
    return hn::Add(hn::MulEven(a0, b0), hn::ShiftLeft<32>(hn::Add(hn::MulEven(a0, b1), hn::MulEven(a1, b0))));
#endif
  }

  uint64_t modulus_;
  int shift_;  // Two less than the bits of q.
  WordVector q_, twice_, reciprocal_;
};

#if HWY_TARGET == HWY_SCALAR
using FloatField = IntegerField;
#else
// For q < 2^50. The loose form is the bits of a double that holds an integer of size below 2q.
//
// It is exact: a fused multiply-add recovers what a product's rounding lost, and every other result is an
// integer below 2^53. With |x·y| ≤ q², the estimated quotient is off by under 3/4, so |Product| < 3q/4.
class FloatField {
 public:
  static constexpr bool kHasQuotients = false;
  struct Factor {
    WordVector value;
  };

  explicit FloatField(uint64_t q)
      : modulus_(q),
        q_(hn::Set(kTag, static_cast<double>(q))),
        reciprocal_(hn::Set(kTag, 1 / static_cast<double>(q))) {}

  Factor FactorOf(uint64_t w) const {
    const auto centred = static_cast<int64_t>(w > modulus_ / 2 ? w - modulus_ : w);
    return {Bits(hn::Set(kTag, static_cast<double>(centred)))};
  }
  static WordVector In(WordVector word) { return Bits(hn::Sub(Real(hn::Add(word, Bits(Shift()))), Shift())); }
  // For |x| < q. What Forward gives needs Tight first.
  WordVector Out(WordVector x) const {
    return Wrapped(hn::Sub(Bits(hn::Add(Real(x), Shift())), Bits(Shift())), hn::Set(kWordTag, modulus_));
  }

  HWY_INLINE WordVector Scaled(WordVector x, const Factor& w) const { return Product(x, w.value); }
  HWY_INLINE WordVector Product(WordVector x, WordVector y) const {
    const Reals high = hn::Mul(Real(x), Real(y));
    return Bits(hn::Add(Reduced(high), hn::MulSub(Real(x), Real(y), high)));
  }
  HWY_INLINE void Forward(WordVector& x, WordVector& y, const Factor& w) const {
    const Reals first = Reduced(Real(x)), term = Real(Scaled(y, w));
    x = Bits(hn::Add(first, term));
    y = Bits(hn::Sub(first, term));
  }
  HWY_INLINE void Inverse(WordVector& x, WordVector& y, const Factor& w) const {
    const Reals difference = hn::Sub(Real(x), Real(y));
    x = Bits(Reduced(hn::Add(Real(x), Real(y))));
    y = Scaled(Bits(difference), w);
  }
  WordVector Tight(WordVector x) const { return Bits(Reduced(Real(x))); }

 private:
  using Tag = hn::ScalableTag<double>;
  using Reals = hn::Vec<Tag>;
  static constexpr Tag kTag{};

  static Reals Real(WordVector bits) { return hn::BitCast(kTag, bits); }
  static WordVector Bits(Reals real) { return hn::BitCast(kWordTag, real); }
  // Adding it to a number below 2^51 rounds that to an integer, which is then the sum's low bits.
  static Reals Shift() { return hn::Set(kTag, 0x1.8p52); }
  HWY_INLINE Reals Reduced(Reals x) const {
    return hn::NegMulAdd(hn::Sub(hn::MulAdd(x, reciprocal_, Shift()), Shift()), q_, x);
  }

  uint64_t modulus_;
  Reals q_, reciprocal_;
};
#endif

}  // namespace torusdrive::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
