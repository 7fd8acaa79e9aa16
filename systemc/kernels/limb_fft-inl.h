// The transforms of the 64-bit CMux (see fft_twiddles.h). Included once for each SIMD level.
//
// Most of its transforms are inverse ones, so they too are made of forward butterflies, which take fewer
// operations. With real and imaginary parts exchanged, the inverse is a cyclic transform by
// decimation in time, and then a twist of each coefficient.
//
// A spectrum is kQuarters runs of tiles. A tile is kLanes vectors, transposed, so that no butterfly is
// between the lanes of one vector.
#if defined(TORUSDRIVE_KERNELS_LIMB_FFT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TORUSDRIVE_KERNELS_LIMB_FFT_INL_H
#undef TORUSDRIVE_KERNELS_LIMB_FFT_INL_H
#else
#define TORUSDRIVE_KERNELS_LIMB_FFT_INL_H
#endif

#include <cstddef>
#include <cstdint>
#include <utility>

#include "systemc/kernels/fft-inl.h"

HWY_BEFORE_NAMESPACE();
namespace torusdrive::kernels::HWY_NAMESPACE {

constexpr size_t kQuarters = 4;
constexpr int kTileStages = __builtin_ctzll(kLanes);
using Tile = Points[kLanes];

// For up to 3 bits.
constexpr size_t Reversed(size_t index, int bits) {
  return ((index & 1) << 2 | (index & 2) | index >> 2) >> (3 - bits);
}

template <size_t kDistance = kLanes / 2>
HWY_INLINE void Transpose(Tile& tile) {
  if constexpr (kDistance > 0) {
#pragma GCC unroll 8
    for (size_t i = 0; i < kLanes; ++i) {
      if ((i & kDistance) != 0) continue;
      Exchange<kDistance>(kTag, tile[i].re, tile[i + kDistance].re);
      Exchange<kDistance>(kTag, tile[i].im, tile[i + kDistance].im);
    }
    Transpose<kDistance / 2>(tile);
  }
}

// All the stages below `node`, whose kLanes vectors are in `tile`.
HWY_INLINE void ForwardTile([[maybe_unused]] Tile& tile, [[maybe_unused]] const FftTwiddles& twiddles,
                            [[maybe_unused]] size_t node) {
#if HWY_TARGET != HWY_SCALAR
  Radix<kTileStages>::At(twiddles, node).Apply<true>(tile);
  Transpose(tile);
  Radix<kTileStages>::At<true>(twiddles, node * kLanes).Apply<true>(tile);
#endif
}

// The stages that join 2^kStages transforms of `length` vectors each, at their vector `position`.
template <int kStages>
HWY_INLINE Radix<kStages> Joining(const LimbTwiddles& tables, size_t length, size_t position) {
  return Radix<kStages>::template At<true>(tables.cyclic, (length + position) * kLanes);
}

// Decimation in time is a forward transform on points in bit-reversed order.
template <int kStages>
HWY_INLINE void Reverse(Points* points) {
#pragma GCC unroll 8
  for (size_t i = 0; i < Radix<kStages>::kSize; ++i) {
    if (i < Reversed(i, kStages)) std::swap(points[i], points[Reversed(i, kStages)]);
  }
}

template <int kStages>
HWY_INLINE void Join(const Radix<kStages>& radix, Points* points) {
  Reverse<kStages>(points);
  radix.template Apply<true>(points);
  Reverse<kStages>(points);
}

// From a tile of a spectrum to one transform of kLanes vectors.
HWY_INLINE void InverseTile([[maybe_unused]] Tile& tile, [[maybe_unused]] const LimbTwiddles& tables) {
#if HWY_TARGET != HWY_SCALAR
  Reverse<kTileStages>(tile);
  PlainStages<true, kLanes>(tile);
  Reverse<kTileStages>(tile);
  Transpose(tile);
  Join(Joining<kTileStages>(tables, 1, 0), tile);
#endif
}

template <int kStages>
HWY_INLINE void JoinPass(double* data, size_t vectors, size_t length, const LimbTwiddles& tables,
                         Prefetcher& prefetcher) {
  constexpr size_t kSize = Radix<kStages>::kSize;
  for (size_t position = 0; position < length; ++position) {
    const Radix<kStages> radix = Joining<kStages>(tables, length, position);
    for (size_t first = position; first < vectors; first += kSize * length) {
      Points points[kSize];
      LoadEvery(points, data, first, length);
      prefetcher.Advance<kSize * kLanes>();
      Join(radix, points);
      StoreEvery(points, data, first, length);
    }
  }
}

// From transforms of kLanes vectors to one of all the `vectors`.
HWY_INLINE void JoinTiles(double* data, size_t vectors, const LimbTwiddles& tables, Prefetcher& prefetcher) {
  for (size_t length = kLanes; length < vectors;) {
    const int stages = NextStages(vectors / length);
    if (stages == 1) JoinPass<1>(data, vectors, length, tables, prefetcher);
    if (stages == 2) JoinPass<2>(data, vectors, length, tables, prefetcher);
    if (stages == 3) JoinPass<3>(data, vectors, length, tables, prefetcher);
    length <<= stages;
  }
}

}  // namespace torusdrive::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
