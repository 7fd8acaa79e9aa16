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
inline constexpr uint32_t kMaxDigitBits = 31;

// The most bootstraps that can share one pass over a key.
inline constexpr size_t kMaxLanes = 8;

// FHEW's STD128: the ring's modulus Q and gadget, log2 of the samples' modulus q, and the base B_r in which a
// mask word has two digits.
inline constexpr uint32_t kFhewModulus = 134'215'681;
inline constexpr uint32_t kFhewBaseLog = 7;
inline constexpr uint32_t kFhewLevels = 4;
inline constexpr uint32_t kFhewMaskBits = 9;
inline constexpr uint32_t kFhewMaskBase = 23;
// Its N, and a primitive 2N-th root of unity.
inline constexpr uint32_t kFhewRingDegree = 1024;
inline constexpr uint32_t kFhewPsi = 4'073'518;

// What a step of the blind rotation is.
enum class Rotation : uint8_t { kCmux, kUnit, kFhew };

// Sizes are in words, and mean something only for a supported shape.
struct Shape {
  uint32_t n;         // Mask words of a TLWE sample.
  uint32_t N;         // Coefficients of a polynomial.
  uint32_t k;         // Mask polynomials of a TRLWE sample.
  uint32_t base_log;  // The bootstrapping gadget.
  uint32_t levels;
  uint32_t ks_base_log;  // The key-switching gadget.
  uint32_t ks_levels;
  uint32_t torus_bits = 32;       // The width of a `word`: 32 or 64.
  uint32_t circuit_base_log = 0;  // A selector's gadget. These four are 0 without circuit bootstrapping.
  uint32_t circuit_levels = 0;
  uint32_t private_base_log = 0;  // The private key switch's gadget.
  uint32_t private_levels = 0;
  Rotation rotation = Rotation::kCmux;
  bool unrolled = false;  // Whether UNIT's step takes two mask words.

  constexpr size_t WordBytes() const { return torus_bits / 8; }
  constexpr bool IsFhew() const { return rotation == Rotation::kFhew; }
  constexpr bool HasCircuitBootstrap() const { return circuit_levels != 0; }
  // This shape with the circuit gadget for the bootstrapping one, so that its GGSW is a selector.
  constexpr Shape ForSelectors() const {
    Shape shape = *this;
    shape.base_log = circuit_base_log;
    shape.levels = circuit_levels;
    return shape;
  }

  // word[n + 1]: the mask, then the body.
  constexpr size_t SampleWords() const { return size_t{n} + 1; }
  // word[kN + 1]: a sample between extraction and key switching.
  constexpr size_t ExtractedWords() const { return size_t{k} * N + 1; }
  // A sample in a register. The 64-bit torus switches keys first, so it keeps the longer kind.
  constexpr size_t RegisterWords() const { return torus_bits == 64 ? ExtractedWords() : SampleWords(); }
  // word[k + 1][N]: an accumulator or a test vector.
  constexpr size_t AccumulatorWords() const { return (size_t{k} + 1) * N; }
  // The digit polynomials of one CMux, which are the rows of its GGSW.
  constexpr size_t GgswRows() const { return levels * (size_t{k} + 1); }
  // u64[levels][k + 1][k + 1][N], least significant level first. Each polynomial is
  // NTT(coefficients) / N, with 32-bit coefficients centred and 64-bit ones scaled to p.
  constexpr size_t GgswWords() const { return GgswRows() * AccumulatorWords(); }
  // Of a blind rotation.
  constexpr size_t Steps() const { return IsFhew() ? size_t{2} * n : unrolled ? n / 2 : n; }
  // The GGSWs that one step multiplies by.
  constexpr size_t Terms() const { return unrolled ? 3 : 1; }
  // u64[Steps()][Terms()][GgswWords()], or for FHEW u32[Steps()][kFhewMaskBase][GgswWords()].
  constexpr size_t BknttWords() const { return KeyOffset(Steps(), 0); }
  constexpr size_t KeyWordBytes() const { return IsFhew() ? sizeof(uint32_t) : sizeof(uint64_t); }
  // Where in it the GGSWs of a step with this rotation start.
  constexpr size_t KeyOffset(size_t step, uint32_t by) const {
    return (IsFhew() ? step * kFhewMaskBase + by : step * Terms()) * GgswWords();
  }
  // word[kN][ks_levels][n + 1], least significant level first.
  constexpr size_t KskWords() const { return size_t{k} * N * ks_levels * SampleWords(); }
  // u64[circuit_levels][k + 1][k + 1][N]: a GGSW with the circuit gadget.
  constexpr size_t SelectorWords() const { return ForSelectors().GgswWords(); }
  // u64[k + 1][kN + 1][private_levels][k + 1][N]: PrvKSKNTT, least significant level first.
  constexpr size_t PrivateKeyWords() const {
    return (size_t{k} + 1) * ExtractedWords() * private_levels * AccumulatorWords();
  }
};

inline constexpr Shape kPaperShape{800, 16384, 1, 6, 5, 3, 7};
// tfhe-rs's default parameters, and those with the gadgets that look-ups need.
inline constexpr Shape kTfheRsShape{918, 2048, 1, 23, 1, 4, 4, 64};
inline constexpr Shape kLookupShape{918, 2048, 1, 15, 2, 4, 4, 64, 7, 2, 15, 2};

// Names the field and the value that rule `shape` out, or is empty if the kernels support it.
// Safe for any field values.
std::optional<std::string> WhyUnsupported(const Shape& shape);

}  // namespace torusdrive::kernels
