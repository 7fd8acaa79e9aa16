#include "systemc/kernels/limb_kernels.h"

#include "systemc/kernels/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "systemc/kernels/limb_kernels.cc"
#include <hwy/foreach_target.h>

#include "systemc/kernels/digits-inl.h"
#include "systemc/kernels/limbs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace torusdrive::kernels::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<uint64_t> kWordTag;

// The spectrum of N signed numbers, whose leaves go `stride` leaves apart in `out`. `work` has room for a
// spectrum, and may be `out` if the stride is 1.
HWY_NOINLINE void Transform(double* out, size_t stride, double* work, const int32_t* numbers, size_t N,
                            Prefetcher& shared_prefetcher) {
  const hn::Rebind<int32_t, Tag> narrow;
  const FftTwiddles& twiddles = FftTwiddles::Get();
  constexpr size_t kBlocks = Radix<3>::kSize;
  const size_t vectors = N / kVectorDoubles;
  const size_t block_vectors = vectors / kBlocks;
  const Radix<3> radix(twiddles, 1);
  Prefetcher prefetcher = shared_prefetcher;
  for (size_t position = 0; position < block_vectors; ++position) {
    Points points[kBlocks];
#pragma GCC unroll 8
    for (size_t b = 0; b < kBlocks; ++b) {
      const int32_t* at = numbers + (b * block_vectors + position) * kLanes;
      points[b] = {hn::PromoteTo(kTag, hn::Load(narrow, at)),
                   hn::PromoteTo(kTag, hn::Load(narrow, at + N / 2))};
    }
    prefetcher.Advance<kBlocks * kLanes>();
    radix.Apply<true>(points);
#pragma GCC unroll 8
    for (size_t b = 0; b < kBlocks; ++b) StorePoints(points[b], work, b * block_vectors + position);
  }
  shared_prefetcher = prefetcher;
  MiddlePasses<true>(work, block_vectors, kBlocks, kBlocks, shared_prefetcher);
  prefetcher = shared_prefetcher;
  for (size_t position = 0; position < vectors; position += kLeafVectors) {
    Points leaf[kLeafVectors];
    LoadLeaf(leaf, work, position);
    prefetcher.Advance<kLeafVectors * kLanes>();
    LeafStages<true>(leaf, twiddles, LeafNode(vectors, position));
    StoreLeaf(leaf, out, position * stride);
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
    Transform(column + limb * rows * N + row * kLeafVectors * kVectorDoubles, rows, scratch,
              reinterpret_cast<int32_t*>(numbers), N, idle);
  }
}

// The top halves of the words of sign * rotated - in. A gadget of up to 31 bits looks no lower.
template <bool kNegate>
HWY_INLINE void TopHalves(uint32_t* out, const uint64_t* rotated, const uint64_t* in, size_t count) {
  ForEachVector<uint64_t>(count, [=](auto d, size_t i) HWY_ATTR {
    const hn::Rebind<uint32_t, decltype(d)> narrow;
    const auto word = hn::LoadU(d, rotated + i);
    const auto difference = hn::Sub(kNegate ? hn::Sub(hn::Zero(d), word) : word, hn::LoadU(d, in + i));
    hn::StoreU(hn::TruncateTo(narrow, hn::ShiftRight<32>(difference)), narrow, out + i);
  });
}

void TransformDigits(double* spectra, const uint64_t* in, uint32_t rotation, double* scratch,
                     const Shape& shape, Prefetcher& prefetcher) {
  const hn::ScalableTag<uint32_t> top_tag;
  const hn::ScalableTag<int32_t> digit_tag;
  const size_t N = shape.N;
  const size_t shift = rotation % N;
  auto* tops = reinterpret_cast<uint32_t*>(scratch);
  if (rotation % (2 * N) < N) {
    TopHalves<true>(tops, in + N - shift, in, shift);
    TopHalves<false>(tops + shift, in, in + shift, N - shift);
  } else {
    TopHalves<false>(tops, in + N - shift, in, shift);
    TopHalves<true>(tops + shift, in, in + shift, N - shift);
  }

  auto* rests = reinterpret_cast<int32_t*>(scratch);
  int32_t* digits = rests + N;
  const auto base_log = static_cast<int>(shape.base_log);
  const auto bits = static_cast<int>(shape.base_log * shape.levels);
  for (size_t i = 0; i < N; i += kLanesOf<int32_t>) {
    hn::Store(RoundForDigits(top_tag, hn::Load(top_tag, tops + i), bits), digit_tag, rests + i);
  }
  for (size_t level = 1; level < shape.levels; ++level, spectra += shape.AccumulatorWords()) {
    for (size_t i = 0; i < N; i += kLanesOf<int32_t>) {
      auto rest = hn::Load(digit_tag, rests + i);
      hn::Store(TakeDigit(digit_tag, rest, base_log), digit_tag, digits + i);
      hn::Store(rest, digit_tag, rests + i);
    }
    Transform(spectra, 1, spectra, digits, N, prefetcher);
  }
  // What is left is the last digit.
  Transform(spectra, 1, spectra, rests, N, prefetcher);
}

// The coefficients of the sum of each row's spectrum times that of one limb, times N/2. Never inlined: an
// undo must see the same roundings as the addition.
HWY_NOINLINE void MultiplyAndInvert(double* out, const double* spectra, const double* key, const Shape& shape,
                                    Prefetcher& shared_prefetcher) {
  const FftTwiddles& twiddles = FftTwiddles::Get();
  const size_t vectors = shape.N / kVectorDoubles;
  const size_t rows = shape.GgswRows();
  Prefetcher prefetcher = shared_prefetcher;
  for (size_t position = 0; position < vectors; position += kLeafVectors) {
    Points leaf[kLeafVectors];
#pragma GCC unroll 4
    for (Points& sum : leaf) sum = {hn::Zero(kTag), hn::Zero(kTag)};
    for (size_t row = 0; row < rows; ++row, key += kLeafVectors * kVectorDoubles) {
#pragma GCC unroll 4
      for (size_t i = 0; i < kLeafVectors; ++i) {
        leaf[i] = TimesPlus(LoadPoints(spectra, row * vectors + position + i), LoadPoints(key, i), leaf[i]);
      }
    }
    prefetcher.Advance<kLeafVectors * kLanes>();
    LeafStages<false>(leaf, twiddles, LeafNode(vectors, position));
    StoreLeaf(leaf, out, position);
  }
  shared_prefetcher = prefetcher;
  MiddlePasses<false>(out, vectors, 1, 1, shared_prefetcher);
}

template <size_t kLimbs, bool kUndo>
bool AddJoined(uint64_t* polynomial, const double* sums, size_t N, Prefetcher& shared_prefetcher) {
  LimbJoiner<kLimbs> joiner(N);
  Prefetcher prefetcher = shared_prefetcher;
  for (size_t i = 0; i < N / 2; i += kLanes) {
    prefetcher.Advance<kLimbs * kLanes>();
#pragma GCC unroll 2
    for (size_t part = 0; part < 2; ++part) {
      Reals limbs[kLimbs];
#pragma GCC unroll 4
      for (size_t limb = 0; limb < kLimbs; ++limb)
        limbs[limb] = hn::Load(kTag, sums + limb * N + 2 * i + part * kLanes);
      uint64_t* at = polynomial + part * N / 2 + i;
      const auto term = ScaleToTorus(kWordTag, joiner.Join(limbs));
      const auto old = hn::LoadU(kWordTag, at);
      hn::StoreU(kUndo ? hn::Sub(old, term) : hn::Add(old, term), kWordTag, at);
    }
  }
  shared_prefetcher = prefetcher;
  return joiner.Passed();
}

template <size_t kLimbs>
bool AddColumn(uint64_t* polynomial, const double* spectra, const double* column, bool undo, double* scratch,
               const Shape& shape, Prefetcher& prefetcher) {
  const size_t N = shape.N;
  for (size_t limb = 0; limb < kLimbs; ++limb) {
    MultiplyAndInvert(scratch + limb * N, spectra, column + limb * shape.GgswRows() * N, shape, prefetcher);
  }
  return (undo ? AddJoined<kLimbs, true> : AddJoined<kLimbs, false>)(polynomial, scratch, N, prefetcher);
}

LimbKernels Kernels(size_t limbs) {
  if (limbs == 3) return {TransformKey<3>, TransformDigits, AddColumn<3>};
  return {TransformKey<4>, TransformDigits, AddColumn<4>};
}

}  // namespace
}  // namespace torusdrive::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace torusdrive::kernels {

LimbKernels LimbKernelsAt(SimdLevel level, size_t limbs) { return KERNEL_AT(level, Kernels)(limbs); }

}  // namespace torusdrive::kernels
#endif
