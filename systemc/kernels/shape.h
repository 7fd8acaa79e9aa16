// The dimensions of a key set, and the layouts that follow from them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace torusdrive::kernels {

// p = 2^64 - 2^32 + 1, the modulus of the NTT.
inline constexpr uint64_t kModulus = 0xFFFF'FFFF'0000'0001;

inline constexpr uint32_t kMinRingDegree = 512;
inline constexpr uint32_t kMaxRingDegree = 16384;
inline constexpr uint32_t kMaxRingMasks = 4;
inline constexpr uint32_t kMaxLweDimension = 4096;

// The most bootstraps that can share one pass over a key.
inline constexpr size_t kMaxLanes = 8;

// Sizes are in words, and mean something only for a supported shape.
struct Shape {
  uint32_t n;         // Mask words of a TLWE sample, and CMuxes of a blind rotation.
  uint32_t N;         // Coefficients of a polynomial.
  uint32_t k;         // Mask polynomials of a TRLWE sample.
  uint32_t base_log;  // The bootstrapping gadget.
  uint32_t levels;
  uint32_t ks_base_log;  // The key-switching gadget.
  uint32_t ks_levels;

  // u32[n + 1]: the mask, then the body.
  constexpr size_t SampleWords() const { return size_t{n} + 1; }
  // u32[kN + 1]: a sample between extraction and key switching.
  constexpr size_t ExtractedWords() const { return size_t{k} * N + 1; }
  // u32[k + 1][N]: an accumulator or a test vector.
  constexpr size_t AccumulatorWords() const { return (size_t{k} + 1) * N; }
  // The digit polynomials of one CMux, which are the rows of its GGSW.
  constexpr size_t GgswRows() const { return levels * (size_t{k} + 1); }
  // u64[levels][k + 1][k + 1][N], least significant level first. Each polynomial is
  // NTT(centred coefficients mod p) / N.
  constexpr size_t GgswWords() const { return GgswRows() * AccumulatorWords(); }
  // u64[n][GgswWords()].
  constexpr size_t BknttWords() const { return n * GgswWords(); }
  // u32[kN][ks_levels][n + 1], least significant level first.
  constexpr size_t KskWords() const { return size_t{k} * N * ks_levels * SampleWords(); }
};

inline constexpr Shape kPaperShape{800, 16384, 1, 6, 5, 3, 7};

// Names the field and the value that rule `shape` out, or is empty if the kernels support it.
// Safe for any field values.
std::optional<std::string> WhyUnsupported(const Shape& shape);

}  // namespace torusdrive::kernels
