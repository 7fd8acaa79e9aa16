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

// Forward: (a + wb, a - wb). Inverse: (a + b, (a - b) / w). With kTimesI, the twiddle is i * w instead.
template <bool kForward, bool kTimesI = false>
HWY_INLINE void Butterfly(Points& a, Points& b, const Points& w) {
  if constexpr (kForward) {
    const Points sum = kTimesI ? Points{hn::NegMulAdd(b.im, w.re, hn::NegMulAdd(b.re, w.im, a.re)),
                                        hn::NegMulAdd(b.im, w.im, hn::MulAdd(b.re, w.re, a.im))}
                               : TimesPlus(b, w, a);
    const Reals two = hn::Set(kTag, 2.0);
    b = {hn::MulSub(two, a.re, sum.re), hn::MulSub(two, a.im, sum.im)};
    a = sum;
  } else {
    const Points gap = kTimesI ? Points{hn::Sub(a.im, b.im), hn::Sub(b.re, a.re)}
                               : Points{hn::Sub(a.re, b.re), hn::Sub(a.im, b.im)};
    a = Plus(a, b);
    b = {hn::MulAdd(gap.im, w.im, hn::Mul(gap.re, w.re)), hn::NegMulAdd(gap.re, w.im, hn::Mul(gap.im, w.re))};
  }
}

// The forward butterfly for w = 1.
template <bool kTimesI>
HWY_INLINE void PlainButterfly(Points& a, Points& b) {
  const Points old = a;
  a = kTimesI ? Points{hn::Sub(a.re, b.im), hn::Add(a.im, b.re)} : Plus(a, b);
  b = kTimesI ? Points{hn::Add(old.re, b.im), hn::Sub(old.im, b.re)}
              : Points{hn::Sub(old.re, b.re), hn::Sub(old.im, b.im)};
}

HWY_INLINE Points Broadcast(const FftTwiddles& twiddles, size_t node) {
  return {hn::Set(kTag, twiddles.re[node]), hn::Set(kTag, twiddles.im[node])};
}

// Up to three stages below one node, on 2^kStages vectors in registers.
template <int kStages>
class Radix {
 public:
  static constexpr size_t kSize = size_t{1} << kStages;

  HWY_INLINE Radix(const FftTwiddles& twiddles, size_t node) {
    w_[0] = Broadcast(twiddles, node);
    if constexpr (kStages > 1) w_[1] = Broadcast(twiddles, 2 * node);
    if constexpr (kStages > 2) {
      w_[2] = Broadcast(twiddles, 4 * node);
      w_[3] = Broadcast(twiddles, 4 * node + 2);
    }
  }

  // twiddle(0) to twiddle(3) stand for those of the nodes above, and may differ between lanes.
  template <typename Twiddle>
  explicit HWY_INLINE Radix(Twiddle twiddle) {
#pragma GCC unroll 4
    for (size_t i = 0; i < kSize / 2; ++i) w_[i] = twiddle(i);
  }

  // kFromOne takes the first three twiddles to be 1. kNode numbers the subtree's own nodes from 1.
  template <bool kForward, bool kFromOne = false, size_t kNode = 1, size_t kHalf = kSize / 2>
  HWY_INLINE void Apply(Points* points) const {
    if constexpr (kHalf > 0) {
      if (kForward) Stage<true, kFromOne, kNode, kHalf>(points);
      Apply<kForward, kFromOne, 2 * kNode, kHalf / 2>(points);
      Apply<kForward, kFromOne, 2 * kNode + 1, kHalf / 2>(points + kHalf);
      if (!kForward) Stage<false, kFromOne, kNode, kHalf>(points);
    }
  }

 private:
  template <bool kForward, bool kFromOne, size_t kNode, size_t kHalf>
  HWY_INLINE void Stage(Points* points) const {
    constexpr bool kTimesI = kNode > 1 && kNode % 2 == 1;
#pragma GCC unroll 4
    for (size_t i = 0; i < kHalf; ++i) {
      if constexpr (kForward && kFromOne && kNode / 2 < 3) {
        PlainButterfly<kTimesI>(points[i], points[i + kHalf]);
      } else {
        Butterfly<kForward, kTimesI>(points[i], points[i + kHalf], w_[kNode / 2]);
      }
    }
  }

  Points w_[kSize / 2];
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
    const Radix<kStages> radix(twiddles, node + run);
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
      const Points w = {LoadRepeated<kDistance>(kTag, twiddles.re + first),
                        LoadRepeated<kDistance>(kTag, twiddles.im + first)};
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
