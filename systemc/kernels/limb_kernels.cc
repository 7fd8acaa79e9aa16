#include "systemc/kernels/limb_kernels.h"

#include "systemc/kernels/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "systemc/kernels/limb_kernels.cc"
#include <hwy/foreach_target.h>

#include "systemc/kernels/digits-inl.h"
#include "systemc/kernels/limb_fft-inl.h"
#include "systemc/kernels/limbs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace torusdrive::kernels::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<uint64_t> kWordTag;

HWY_INLINE size_t QuarterVectors(size_t N) { return N / kVectorDoubles / kQuarters; }

// The spectrum of N signed numbers.
template <size_t kN>
HWY_NOINLINE void Transform(double* out, const int32_t* numbers, const Shape& shape,
                            Prefetcher& shared_prefetcher) {
  const size_t N = RingDegree<kN>(shape);
  const hn::Rebind<int32_t, Tag> narrow;
  const FftTwiddles& twiddles = FftTwiddles::Get();
  const size_t quarter = QuarterVectors(N);
  const auto radix = Radix<2>::At(twiddles, 1);
  Prefetcher prefetcher = shared_prefetcher;
  for (size_t position = 0; position < quarter; ++position) {
    Points points[kQuarters];
#pragma GCC unroll 4
    for (size_t q = 0; q < kQuarters; ++q) {
      const int32_t* at = numbers + (q * quarter + position) * kLanes;
      points[q] = {hn::PromoteTo(kTag, hn::Load(narrow, at)),
                   hn::PromoteTo(kTag, hn::Load(narrow, at + N / 2))};
    }
    prefetcher.Advance<kQuarters * kLanes>();
    radix.Apply<true>(points);
    StoreEvery(points, out, position, quarter);
  }
  shared_prefetcher = prefetcher;
  MiddlePasses<true, kLanes>(out, quarter, kQuarters, kQuarters, shared_prefetcher);
  prefetcher = shared_prefetcher;
  const size_t vectors = kQuarters * quarter;
  for (size_t position = 0; position < vectors; position += kLanes) {
    Tile tile;
    LoadEvery(tile, out, position);
    prefetcher.Advance<kLanes * kLanes>();
    ForwardTile(tile, twiddles, (vectors + position) / kLanes);
    StoreEvery(tile, out, position);
  }
  shared_prefetcher = prefetcher;
}

template <size_t kLimbs>
void TransformKey(double* column, size_t row, uint64_t* residues, double* scratch, const Shape& shape) {
  const hn::RebindToSigned<decltype(kWordTag)> wide;
  const hn::Rebind<uint32_t, Tag> narrow;
  const size_t N = shape.N;
  const size_t rows = shape.GgswRows();
  auto* numbers = reinterpret_cast<uint32_t*>(scratch + N);
  Prefetcher idle;
  for (size_t limb = 0; limb < kLimbs; ++limb) {
    const int bits = LimbShift(limb + 1, kLimbs) - LimbShift(limb, kLimbs);
    for (size_t i = 0; i < N; i += kLanes) {
      const auto word = hn::Load(kWordTag, residues + i);
      const auto rest = hn::BitCast(wide, limb == 0 ? Centre(kWordTag, word) : word);
      const auto low = hn::ShiftRightSame(hn::ShiftLeftSame(rest, 64 - bits), 64 - bits);
      const auto above = hn::Sub(hn::ShiftRightSame(rest, bits), hn::BroadcastSignBit(low));
      hn::Store(hn::TruncateTo(narrow, hn::BitCast(kWordTag, limb + 1 == kLimbs ? rest : low)), narrow,
                numbers + i);
      hn::Store(hn::BitCast(kWordTag, above), kWordTag, residues + i);
    }
    Transform<0>(scratch, reinterpret_cast<int32_t*>(numbers), shape, idle);
    const size_t quarter = QuarterVectors(N);
    for (size_t position = 0; position < kQuarters * quarter; position += kLanes) {
      Tile tile;
      LoadEvery(tile, scratch, position);
      const size_t place = (position / quarter * kLimbs + limb) * quarter + position % quarter;
      StoreEvery(tile, column, place * rows + row * kLanes);
    }
  }
}

// Rounds the words of rotated - in, or of -rotated - in, to their top `bits` bits, of which there are
// under 32.
template <bool kNegate>
HWY_INLINE void RoundDifferences(int32_t* out, const uint64_t* rotated, const uint64_t* in, size_t count,
                                 int bits) {
  ForEachVector<uint64_t>(count, [=](auto d, size_t i) HWY_ATTR {
    const hn::Rebind<uint32_t, decltype(d)> narrow;
    const auto word = hn::LoadU(d, rotated + i);
    const auto difference = hn::Sub(kNegate ? hn::Sub(hn::Zero(d), word) : word, hn::LoadU(d, in + i));
    hn::StoreU(hn::TruncateTo(narrow, hn::BitCast(d, RoundForDigits(d, difference, bits))), narrow,
               reinterpret_cast<uint32_t*>(out) + i);
  });
}

template <size_t kN>
void TransformDigits(double* spectra, const uint64_t* in, uint32_t rotation, double* scratch,
                     const Shape& shape, Prefetcher& prefetcher) {
  const hn::ScalableTag<int32_t> digit_tag;
  const size_t N = shape.N;
  const size_t shift = rotation % N;
  const auto base_log = static_cast<int>(shape.base_log);
  const auto bits = static_cast<int>(shape.base_log * shape.levels);
  // Highway's loads and stores may alias any type.
  auto* rests = reinterpret_cast<int32_t*>(scratch);
  int32_t* digits = rests + N;
  if (rotation % (2 * N) < N) {
    RoundDifferences<true>(rests, in + N - shift, in, shift, bits);
    RoundDifferences<false>(rests + shift, in, in + shift, N - shift, bits);
  } else {
    RoundDifferences<false>(rests, in + N - shift, in, shift, bits);
    RoundDifferences<true>(rests + shift, in, in + shift, N - shift, bits);
  }
  for (size_t level = 1; level < shape.levels; ++level, spectra += shape.AccumulatorWords()) {
    for (size_t i = 0; i < N; i += kLanesOf<int32_t>) {
      auto rest = hn::Load(digit_tag, rests + i);
      hn::Store(TakeDigit(digit_tag, rest, base_log), digit_tag, digits + i);
      hn::Store(rest, digit_tag, rests + i);
    }
    Transform<kN>(spectra, digits, shape, prefetcher);
  }
  // What is left is the last digit.
  Transform<kN>(spectra, rests, shape, prefetcher);
}

// For one quarter and one limb: adds up the rows' products, and inverts them but for the last two stages.
template <size_t kN>
HWY_NOINLINE void MultiplyAndInvert(double* out, const double* spectra, const double* key, const Shape& shape,
                                    Prefetcher& shared_prefetcher) {
  const LimbTwiddles& tables = LimbTwiddles::Get();
  const size_t N = RingDegree<kN>(shape);
  const size_t quarter = QuarterVectors(N);
  const size_t rows = shape.GgswRows();
  Prefetcher prefetcher = shared_prefetcher;
  for (size_t position = 0; position < quarter; position += kLanes) {
    Tile tile;
#pragma GCC unroll 8
    for (Points& sum : tile) sum = {hn::Zero(kTag), hn::Zero(kTag)};
    for (size_t row = 0; row < rows; ++row, key += kLanes * kVectorDoubles) {
      const double* digits = spectra + row * N + position * kVectorDoubles;
#pragma GCC unroll 8
      for (size_t i = 0; i < kLanes; ++i) {
        PrefetchPoints(key, i + kLookAheadVectors);
        tile[i] = TimesPlus(LoadPoints(digits, i), LoadPoints(key, i), tile[i]);
      }
      prefetcher.Advance<kLanes * kLanes>();
    }
#pragma GCC unroll 8
    for (Points& sum : tile) sum = {sum.im, sum.re};
    InverseTile(tile, tables);
    StoreEvery(tile, out, position);
  }
  JoinTiles(out, quarter, tables, prefetcher);
  shared_prefetcher = prefetcher;
}

// Where the scratch has a quarter of one limb's sums. The gaps keep them out of each other's cache sets.
template <size_t kLimbs>
HWY_INLINE size_t SumsPlace(size_t q, size_t limb, size_t N) {
  return (q * kLimbs + limb) * (N + kLimbGapDoubles) / kQuarters;
}

HWY_INLINE void AddResidues(uint64_t* words, hn::Vec<decltype(kWordTag)> residues) {
  hn::StoreU(hn::Add(hn::LoadU(kWordTag, words), ScaleToTorus(kWordTag, residues)), kWordTag, words);
}

// Ends the inverse transforms, and adds their coefficients to the polynomial.
template <size_t kLimbs, size_t kN>
HWY_NOINLINE bool AddSums(uint64_t* polynomial, const double* scratch, const Shape& shape,
                          Prefetcher& shared_prefetcher) {
  const size_t N = RingDegree<kN>(shape);
  const LimbTwiddles& tables = LimbTwiddles::Get();
  const size_t quarter = QuarterVectors(N);
  LimbJoiner<kLimbs> joiner;
  Prefetcher prefetcher = shared_prefetcher;
  for (size_t position = 0; position < quarter; ++position) {
    const Radix<2> radix = Joining<2>(tables, quarter, position);
    Points points[kLimbs][kQuarters];
#pragma GCC unroll 4
    for (size_t limb = 0; limb < kLimbs; ++limb) {
#pragma GCC unroll 4
      for (size_t q = 0; q < kQuarters; ++q) {
        PrefetchPoints(scratch + SumsPlace<kLimbs>(q, limb, N), position + 1);
        points[limb][q] = LoadPoints(scratch + SumsPlace<kLimbs>(q, limb, N), position);
      }
      Join(radix, points[limb]);
    }
#pragma GCC unroll 4
    for (size_t q = 0; q < kQuarters; ++q) {
      prefetcher.Advance<kQuarters * kLanes * 2>();
      const size_t i = (q * quarter + position) * kLanes;
      const Reals tangent = hn::Load(kTag, tables.tangent + N / 2 + i);
      const Reals scale = hn::Load(kTag, tables.scale + N / 2 + i);
      Reals lower[kLimbs];
      Reals upper[kLimbs];
#pragma GCC unroll 4
      for (size_t limb = 0; limb < kLimbs; ++limb) {
        const Points& point = points[limb][q];
        lower[limb] = hn::MulAdd(point.re, tangent, point.im);
        upper[limb] = hn::NegMulAdd(point.im, tangent, point.re);
      }
      AddResidues(polynomial + i, joiner.Join(lower, scale));
      AddResidues(polynomial + N / 2 + i, joiner.Join(upper, scale));
    }
  }
  shared_prefetcher = prefetcher;
  return joiner.Passed();
}

template <size_t kLimbs, size_t kN>
bool AddColumn(uint64_t* polynomial, const double* spectra, const double* column, double* scratch,
               const Shape& shape, Prefetcher& prefetcher) {
  const size_t N = shape.N;
  for (size_t q = 0; q < kQuarters; ++q) {
    for (size_t limb = 0; limb < kLimbs; ++limb, column += shape.GgswRows() * N / kQuarters) {
      MultiplyAndInvert<kN>(scratch + SumsPlace<kLimbs>(q, limb, N), spectra + q * N / kQuarters, column,
                            shape, prefetcher);
    }
  }
  return AddSums<kLimbs, kN>(polynomial, scratch, shape, prefetcher);
}

template <size_t kN>
LimbKernels KernelsFor(size_t limbs) {
  if (limbs == 3) return {TransformKey<3>, TransformDigits<kN>, AddColumn<3, kN>};
  return {TransformKey<4>, TransformDigits<kN>, AddColumn<4, kN>};
}

LimbKernels Kernels(size_t limbs, size_t N) {
  return N == kTfheRsShape.N ? KernelsFor<kTfheRsShape.N>(limbs) : KernelsFor<0>(limbs);
}

}  // namespace
}  // namespace torusdrive::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace torusdrive::kernels {

LimbKernels LimbKernelsAt(SimdLevel level, size_t limbs, size_t N) {
  return KERNEL_AT(level, Kernels)(limbs, N);
}

}  // namespace torusdrive::kernels
#endif
