// The negacyclic transform in any field of fields-inl.h. Included once for each SIMD level.
#if defined(TORUSDRIVE_KERNELS_RESIDUE_NTT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TORUSDRIVE_KERNELS_RESIDUE_NTT_INL_H
#undef TORUSDRIVE_KERNELS_RESIDUE_NTT_INL_H
#else
#define TORUSDRIVE_KERNELS_RESIDUE_NTT_INL_H
#endif

#include "systemc/kernels/fields-inl.h"
#include "systemc/kernels/residues.h"

HWY_BEFORE_NAMESPACE();
namespace torusdrive::kernels::HWY_NAMESPACE {

// The butterflies that span `distance` words use twiddles N / (2·distance) and up, one for each run of them.
template <typename Field, bool kForward>
class ResidueNtt {
 public:
  ResidueNtt(const PrimeRing& ring, size_t size)
      : ring_(ring),
        field_(ring.modulus),
        factors_((kForward ? ring.forward : ring.inverse).factors.data()),
        quotients_((kForward ? ring.forward : ring.inverse).quotients.data()),
        size_(size) {}

  HWY_INLINE void Run(uint64_t* out, const uint64_t* in) const {
    kForward ? Forward(out, in) : Inverse(out, in);
  }

 private:
  using Factor = typename Field::Factor;
  static constexpr size_t kWidth = kLanesOf<uint64_t>;

  HWY_INLINE void Forward(uint64_t* out, const uint64_t* in) const {
    for (size_t i = 0; i < size_; i += kWidth) Store(Field::In(Load(in + i)), out + i);
    size_t distance = size_ / 2;
    for (; distance >= 2 * kWidth; distance /= 4) TwoLayers(out, distance / 2);
    if (distance == kWidth) Layer(out, distance);
    for (size_t i = 0; i < size_; i += 2 * kWidth) {
      WordVector x = Load(out + i), y = Load(out + i + kWidth);
      WithinVectors<kWidth / 2>(x, y, i);
      Store(field_.Out(field_.Tight(x)), out + i);
      Store(field_.Out(field_.Tight(y)), out + i + kWidth);
    }
  }

  HWY_INLINE void Inverse(uint64_t* out, const uint64_t* in) const {
    for (size_t i = 0; i < size_; i += 2 * kWidth) {
      WordVector x = Field::In(Load(in + i)), y = Field::In(Load(in + i + kWidth));
      WithinVectors<kWidth / 2>(x, y, i);
      Store(x, out + i);
      Store(y, out + i + kWidth);
    }
    size_t distance = kWidth;
    for (; 2 * distance < size_; distance *= 4) TwoLayers(out, distance);
    if (distance < size_) Layer(out, distance);
    const Factor scale = field_.FactorOf(ring_.modulus - (ring_.modulus - 1) / size_);
    for (size_t i = 0; i < size_; i += kWidth)
      Store(field_.Out(field_.Scaled(Load(out + i), scale)), out + i);
  }

  HWY_INLINE void Layer(uint64_t* words, size_t distance) const {
    for (size_t start = 0, index = size_ / (2 * distance); start < size_; start += 2 * distance, ++index) {
      const Factor w = Twiddle(index);
      for (uint64_t* at = words + start; at < words + start + distance; at += kWidth) {
        WordVector x = Load(at), y = Load(at + distance);
        Butterfly(x, y, w);
        Store(x, at);
        Store(y, at + distance);
      }
    }
  }

  // Those of `distance` and of twice that, in one pass over memory.
  HWY_INLINE void TwoLayers(uint64_t* words, size_t distance) const {
    for (size_t start = 0, index = size_ / (4 * distance); start < size_; start += 4 * distance, ++index) {
      const Factor wide = Twiddle(index), first = Twiddle(2 * index), second = Twiddle(2 * index + 1);
      for (uint64_t* at = words + start; at < words + start + distance; at += kWidth) {
        WordVector a = Load(at), b = Load(at + distance), c = Load(at + 2 * distance),
                   d = Load(at + 3 * distance);
        if (kForward) Butterfly(a, c, wide), Butterfly(b, d, wide);
        Butterfly(a, b, first), Butterfly(c, d, second);
        if (!kForward) Butterfly(a, c, wide), Butterfly(b, d, wide);
        Store(a, at), Store(b, at + distance), Store(c, at + 2 * distance), Store(d, at + 3 * distance);
      }
    }
  }

  // The layers of kDistance and below, on the two vectors at word `start`.
  template <size_t kDistance>
  HWY_INLINE void WithinVectors([[maybe_unused]] WordVector& x, [[maybe_unused]] WordVector& y,
                                [[maybe_unused]] size_t start) const {
    if constexpr (kDistance > 0) {
      const size_t index = (size_ + start) / (2 * kDistance);
      Factor w;
      w.value = LoadRepeated<kDistance>(kWordTag, factors_ + index);
      if constexpr (Field::kHasQuotients) w.quotient = LoadRepeated<kDistance>(kWordTag, quotients_ + index);
      Exchange<kDistance>(kWordTag, x, y);
      if (kForward) Butterfly(x, y, w);
      WithinVectors<kDistance / 2>(x, y, start);
      if (!kForward) Butterfly(x, y, w);
      Exchange<kDistance>(kWordTag, x, y);
    }
  }

  HWY_INLINE void Butterfly(WordVector& x, WordVector& y, const Factor& w) const {
    kForward ? field_.Forward(x, y, w) : field_.Inverse(x, y, w);
  }

  HWY_INLINE Factor Twiddle(size_t index) const {
    Factor w;
    w.value = hn::Set(kWordTag, factors_[index]);
    if constexpr (Field::kHasQuotients) w.quotient = hn::Set(kWordTag, quotients_[index]);
    return w;
  }

  static HWY_INLINE WordVector Load(const uint64_t* from) { return hn::LoadU(kWordTag, from); }
  static HWY_INLINE void Store(WordVector words, uint64_t* to) { hn::StoreU(words, kWordTag, to); }

  const PrimeRing& ring_;
  Field field_;
  const uint64_t *factors_, *quotients_;
  size_t size_;
};

}  // namespace torusdrive::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
