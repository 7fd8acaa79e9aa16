// The passes of the floating-point FFT (see fft_twiddles.h). Included once for each SIMD level.
//
// Points are stored a vector at a time: the real parts, then the imaginary parts. Positions and lengths
// count such vectors. The inverse passes leave out the factor 1/M.
#if defined(TORUSDRIVE_KERNELS_FFT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TORUSDRIVE_KERNELS_FFT_INL_H
#undef TORUSDRIVE_KERNELS_FFT_INL_H
#else
#define TORUSDRIVE_KERNELS_FFT_INL_H
#endif

#include <cmath>
#include <cstddef>

#include "systemc/kernels/fft_twiddles.h"
#include "systemc/kernels/lanes-inl.h"
#include "systemc/kernels/prefetcher.h"

HWY_BEFORE_NAMESPACE();
namespace torusdrive::kernels::HWY_NAMESPACE {

using Tag = hn::ScalableTag<double>;
using Reals = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr size_t kLanes = kLanesOf<double>;
constexpr size_t kVectorDoubles = 2 * kLanes;

// How far ahead the products pull their operands into the first-level cache: 4 KiB.
constexpr size_t kLookAheadVectors = 512 / kVectorDoubles;

// Code for one N has constant offsets, which frees registers and saves a tenth of its time. 0 stands for any
// N.
template <size_t kN>
HWY_INLINE size_t RingDegree(const Shape& shape) {
  return kN != 0 ? kN : shape.N;
}

struct Points {
  Reals re;
  Reals im;
};

HWY_INLINE Points LoadPoints(const double* data, size_t position) {
  data += position * kVectorDoubles;
  return {hn::Load(kTag, data), hn::Load(kTag, data + kLanes)};
}

HWY_INLINE void StorePoints(const Points& points, double* data, size_t position) {
  data += position * kVectorDoubles;
  hn::Store(points.re, kTag, data);
  hn::Store(points.im, kTag, data + kLanes);
}

template <size_t kSize>
HWY_INLINE void LoadEvery(Points (&points)[kSize], const double* data, size_t first, size_t stride = 1) {
#pragma GCC unroll 8
  for (size_t i = 0; i < kSize; ++i) points[i] = LoadPoints(data, first + i * stride);
}

template <size_t kSize>
HWY_INLINE void StoreEvery(const Points (&points)[kSize], double* data, size_t first, size_t stride = 1) {
#pragma GCC unroll 8
  for (size_t i = 0; i < kSize; ++i) StorePoints(points[i], data, first + i * stride);
}

// Does nothing at the portable level, whose arithmetic is slower than its loads.
HWY_INLINE void PrefetchPoints(const double* data, size_t position) {
  for (size_t i = 0; i + kLineDoubles <= kVectorDoubles; i += kLineDoubles) {
    __builtin_prefetch(data + position * kVectorDoubles + i);
  }
}

HWY_INLINE Points Plus(const Points& a, const Points& b) {
  return {hn::Add(a.re, b.re), hn::Add(a.im, b.im)};
}

// a * b + c.
HWY_INLINE Points TimesPlus(const Points& a, const Points& b, const Points& c) {
  return {hn::NegMulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, c.re)),
          hn::MulAdd(a.im, b.re, hn::MulAdd(a.re, b.im, c.im))};
}

HWY_INLINE Points Times(const Points& a, const Points& w) {
  return {hn::NegMulAdd(a.im, w.im, hn::Mul(a.re, w.re)), hn::MulAdd(a.im, w.re, hn::Mul(a.re, w.im))};
}

// For a root of unity w.
HWY_INLINE Points Over(const Points& a, const Points& w) {
  return {hn::MulAdd(a.im, w.im, hn::Mul(a.re, w.re)), hn::NegMulAdd(a.re, w.im, hn::Mul(a.im, w.re))};
}

// Forward: (a + wb, a - wb). Inverse: (a + b, (a - b) / w).
template <bool kForward>
HWY_INLINE void Butterfly(Points& a, Points& b, const Points& w) {
  if constexpr (kForward) {
    const Points sum = TimesPlus(b, w, a);
    const Reals two = hn::Set(kTag, 2.0);
    b = {hn::MulSub(two, a.re, sum.re), hn::MulSub(two, a.im, sum.im)};
    a = sum;
  } else {
    const Points gap{hn::Sub(a.re, b.re), hn::Sub(a.im, b.im)};
    a = Plus(a, b);
    b = Over(gap, w);
  }
}

// The butterfly for w = 1, times i if kTimesI, and times (1 + i) / sqrt(2) if kEighth.
template <bool kForward, bool kTimesI, bool kEighth>
HWY_INLINE void PlainButterfly(Points& a, Points& b) {
  const Reals half = hn::Set(kTag, M_SQRT1_2);
  const Points old = a;
  if constexpr (!kForward) {
    a = Plus(a, b);
    b = kTimesI ? Points{hn::Sub(old.im, b.im), hn::Sub(b.re, old.re)}
                : Points{hn::Sub(old.re, b.re), hn::Sub(old.im, b.im)};
    if (kEighth) b = {hn::Mul(half, hn::Add(b.re, b.im)), hn::Mul(half, hn::Sub(b.im, b.re))};
  } else if constexpr (kEighth) {
    const Reals gap = hn::Sub(b.re, b.im), sum = hn::Add(b.re, b.im);
    const Reals real = kTimesI ? sum : gap, imaginary = kTimesI ? gap : sum;
    const Reals more = hn::MulAdd(half, real, old.re), less = hn::NegMulAdd(half, real, old.re);
    a = {kTimesI ? less : more, hn::MulAdd(half, imaginary, old.im)};
    b = {kTimesI ? more : less, hn::NegMulAdd(half, imaginary, old.im)};
  } else {
    a = kTimesI ? Points{hn::Sub(a.re, b.im), hn::Add(a.im, b.re)} : Plus(a, b);
    b = kTimesI ? Points{hn::Add(old.re, b.im), hn::Sub(old.im, b.re)}
                : Points{hn::Sub(old.re, b.re), hn::Sub(old.im, b.im)};
  }
}

// The stages from kNode down, in a tree of up to three stages whose node 1 has w = 1. They take kSize
// vectors.
template <bool kForward, size_t kSize, size_t kNode = 1>
HWY_INLINE void PlainStages(Points* points) {
  if constexpr (kSize > 1) {
    const auto stage = [&]() HWY_ATTR {
#pragma GCC unroll 4
      for (size_t i = 0; i < kSize / 2; ++i)
        PlainButterfly<kForward, (kNode > 1 && kNode % 2 == 1), (kNode >= 6)>(points[i],
                                                                              points[i + kSize / 2]);
    };
    if (kForward) stage();
    PlainStages<kForward, kSize / 2, 2 * kNode>(points);
    PlainStages<kForward, kSize / 2, 2 * kNode + 1>(points + kSize / 2);
    if (!kForward) stage();
  }
}

HWY_INLINE Points Broadcast(const RootPowers& roots, size_t index, size_t power = 4) {
  return {hn::Set(kTag, roots.re[power][index]), hn::Set(kTag, roots.im[power][index])};
}

// Up to three stages below one node, on 2^kStages vectors in registers. Each vector is multiplied once, and
// the rest is mostly additions, for which recent processors have units beside their multipliers.
template <int kStages>
class Radix {
 public:
  static constexpr size_t kSize = size_t{1} << kStages;

  // For one root, or with kEachLane for as many as a vector has lanes.
  template <bool kEachLane = false>
  static HWY_INLINE Radix At(const RootPowers& roots, size_t index) {
    Radix radix;
#pragma GCC unroll 8
    for (size_t i = 1; i < kSize; ++i) {
      const size_t power = i * 8 / kSize;
      radix.w_[i] =
          kEachLane ? Points{hn::Load(kTag, roots.re[power] + index), hn::Load(kTag, roots.im[power] + index)}
                    : Broadcast(roots, index, power);
    }
    return radix;
  }

  template <bool kForward>
  HWY_INLINE void Apply(Points* points) const {
    constexpr size_t kHalf = kSize / 2;
    if constexpr (kForward) {
#pragma GCC unroll 4
      for (size_t i = 0; i < kHalf; ++i) {
        if (i > 0) points[i] = Times(points[i], w_[i]);
        Butterfly<true>(points[i], points[i + kHalf], w_[i + kHalf]);
      }
      PlainStages<true, kHalf, 2>(points);
      PlainStages<true, kHalf, 3>(points + kHalf);
    } else {
      PlainStages<false, kSize>(points);
#pragma GCC unroll 8
      for (size_t i = 1; i < kSize; ++i) points[i] = Over(points[i], w_[i]);
    }
  }

 private:
  Points w_[kSize];  // The first is 1, and is not used.
};

// kStages stages, in place, on each of `count` adjacent runs of `length` vectors. The first is at `node`.
template <bool kForward, int kStages>
HWY_NOINLINE void Pass(double* data, size_t length, size_t node, size_t count,
                       Prefetcher& shared_prefetcher) {
  constexpr size_t kSize = Radix<kStages>::kSize;
  const FftTwiddles& twiddles = FftTwiddles::Get();
  const size_t stride = length / kSize;
  Prefetcher prefetcher = shared_prefetcher;
  for (size_t run = 0; run < count; ++run) {
    const auto radix = Radix<kStages>::At(twiddles, node + run);
    for (size_t first = run * length; first < run * length + stride; ++first) {
      Points points[kSize];
      LoadEvery(points, data, first, stride);
      prefetcher.Advance<kSize * kLanes>();
      radix.template Apply<kForward>(points);
      StoreEvery(points, data, first, stride);
    }
  }
  shared_prefetcher = prefetcher;
}

// How many stages the next pass takes, if the runs have yet to change by this factor.
HWY_INLINE int NextStages(size_t factor) { return factor == 16 ? 2 : HWY_MIN(__builtin_ctzll(factor), 3); }

// All the stages between runs of `length` vectors and runs of kShortest.
template <bool kForward, size_t kShortest = 2>
void MiddlePasses(double* data, size_t length, size_t node, size_t count, Prefetcher& prefetcher) {
  if (length == kShortest) return;
  const int stages = NextStages(length / kShortest);
  const auto pass = stages == 3 ? Pass<kForward, 3> : stages == 2 ? Pass<kForward, 2> : Pass<kForward, 1>;
  if (kForward) pass(data, length, node, count, prefetcher);
  MiddlePasses<kForward, kShortest>(data, length >> stages, node << stages, count << stages, prefetcher);
  if (!kForward) pass(data, length, node, count, prefetcher);
}

// The leaf stages work on two runs of two vectors at once, to have independent work in flight.
constexpr size_t kLeafVectors = 4;

// All the stages below `node` and `node` + 1. The spectrum's lanes stay exchanged, since a product does not
// care about their order.
template <bool kForward, size_t kDistance = kLanes>
HWY_INLINE void LeafStages(Points (&points)[kLeafVectors], const FftTwiddles& twiddles, size_t node) {
  if constexpr (!kForward && kDistance > 1) LeafStages<false, kDistance / 2>(points, twiddles, node);
#pragma GCC unroll 2
  for (size_t run = 0; run < kLeafVectors / 2; ++run) {
    Points& a = points[2 * run];
    Points& b = points[2 * run + 1];
    if constexpr (kDistance == kLanes) {
      Butterfly<kForward>(a, b, Broadcast(twiddles, node + run));
    } else {
      const size_t first = (node + run) * (kLanes / kDistance);
      const Points w = {LoadRepeated<kDistance>(kTag, twiddles.re[4] + first),
                        LoadRepeated<kDistance>(kTag, twiddles.im[4] + first)};
      if (!kForward) Butterfly<false>(a, b, w);
      Exchange<kDistance>(kTag, a.re, b.re);
      Exchange<kDistance>(kTag, a.im, b.im);
      if (kForward) Butterfly<true>(a, b, w);
    }
  }
  if constexpr (kForward && kDistance > 1) LeafStages<true, kDistance / 2>(points, twiddles, node);
}

}  // namespace torusdrive::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
