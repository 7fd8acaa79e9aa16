// The dimensions of a key set, and the layouts that follow from them.
#pragma once

#include <algorithm>
#include <cstdint>

#include "systemc/protocol/text.h"
#include "systemc/protocol/wire.h"

namespace torusdrive {

// p = 2^64 - 2^32 + 1, the modulus of the NTT.
inline constexpr uint64_t kModulus = wire::kNttModulus;

inline constexpr uint32_t kMinRingDegree = 512;
inline constexpr uint32_t kMaxRingDegree = 16384;
inline constexpr uint32_t kMaxRingMasks = 4;
inline constexpr uint32_t kMaxLweDimension = 4096;
inline constexpr uint32_t kMaxDigitBits = 31;
// A pack is a ring sample with this many mask polynomials, and at most this many mask words.
inline constexpr uint32_t kPackMasks = 4;
inline constexpr uint32_t kMaxPackMaskWords = 2048;

// FHEW's STD128: the ring's modulus Q and gadget, log2 of the samples' modulus q, and the base B_r in which a
// mask word has two digits.
inline constexpr uint32_t kFhewModulus = wire::kFhewModulus;
inline constexpr uint32_t kFhewBaseLog = 7;
inline constexpr uint32_t kFhewLevels = 4;
inline constexpr uint32_t kFhewMaskBits = 9;
inline constexpr uint32_t kFhewMaskBase = 23;
// Its N, and a primitive 2N-th root of unity.
inline constexpr uint32_t kFhewRingDegree = 1024;
inline constexpr uint32_t kFhewPsi = 4'073'518;

// What a step of the blind rotation is.
enum class Rotation : uint8_t { kCmux, kUnit, kFhew };

// Sizes mean something only for a supported shape.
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

  constexpr uint64_t WordBytes() const { return torus_bits / 8; }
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
  constexpr uint64_t SampleWords() const { return uint64_t{n} + 1; }
  // word[kN + 1]: a sample between extraction and key switching.
  constexpr uint64_t ExtractedWords() const { return uint64_t{k} * N + 1; }
  // A sample in a register. The 64-bit torus switches keys first, so it keeps the longer kind.
  constexpr uint64_t RegisterWords() const { return torus_bits == 64 ? ExtractedWords() : SampleWords(); }
  // word[k + 1][N]: an accumulator or a test vector.
  constexpr uint64_t AccumulatorWords() const { return (uint64_t{k} + 1) * N; }
  // The digit polynomials of one CMux, which are the rows of its GGSW.
  constexpr uint64_t GgswRows() const { return levels * (uint64_t{k} + 1); }
  // u64[levels][k + 1][k + 1][N], least significant level first. Each polynomial is
  // NTT(coefficients) / N, with 32-bit coefficients centred and 64-bit ones scaled to p.
  constexpr uint64_t GgswWords() const { return GgswRows() * AccumulatorWords(); }
  // Of a blind rotation.
  constexpr uint64_t Steps() const { return IsFhew() ? uint64_t{2} * n : unrolled ? n / 2 : n; }
  // The GGSWs that one step multiplies by.
  constexpr uint64_t Terms() const { return unrolled ? 3 : 1; }
  // u64[Steps()][Terms()][GgswWords()], or for FHEW u32[Steps()][kFhewMaskBase][GgswWords()].
  constexpr uint64_t BknttWords() const { return KeyOffset(Steps(), 0); }
  constexpr uint64_t KeyWordBytes() const { return IsFhew() ? sizeof(uint32_t) : sizeof(uint64_t); }
  // Where in it the GGSWs of a step with this rotation start.
  constexpr uint64_t KeyOffset(uint64_t step, uint32_t by) const {
    return (IsFhew() ? step * kFhewMaskBase + by : step * Terms()) * GgswWords();
  }
  // word[kN][ks_levels][n + 1], least significant level first.
  constexpr uint64_t KskWords() const { return uint64_t{k} * N * ks_levels * SampleWords(); }
  // u64[circuit_levels][k + 1][k + 1][N]: a GGSW with the circuit gadget.
  constexpr uint64_t SelectorWords() const { return ForSelectors().GgswWords(); }
  // u64[k + 1][kN + 1][private_levels][k + 1][N]: PrvKSKNTT, least significant level first.
  constexpr uint64_t PrivateKeyWords() const {
    return (uint64_t{k} + 1) * ExtractedWords() * private_levels * AccumulatorWords();
  }

  // The 64-bit torus, on which the key switch comes first.
  constexpr bool IsWide() const { return torus_bits == 64; }
  constexpr unsigned LogN() const { return __builtin_ctz(N); }

  // Of a sample in a register.
  constexpr uint64_t SampleBytes() const { return RegisterWords() * WordBytes(); }
  // Of an accumulator or a test vector.
  constexpr uint64_t RingBytes() const { return AccumulatorWords() * WordBytes(); }
  // What one step reads of the BKNTT.
  constexpr uint64_t StepKeyBytes() const { return Terms() * GgswWords() * KeyWordBytes(); }
  constexpr uint64_t SelectorBytes() const { return SelectorWords() * sizeof(uint64_t); }
  // What one private key switch makes.
  constexpr uint64_t SelectorLevelBytes() const { return (k + 1) * RingBytes(); }

  // Whether this can be the shape of the compression keys. Then n is the mask words of a pack, and the
  // key-switching gadget is the packing key's. The next three sizes are only for such a shape.
  constexpr bool CanCompress() const {
    return IsWide() && !HasCircuitBootstrap() && (n & (n - 1)) == 0 && n >= kPackMasks &&
           n <= std::min(k * N, kMaxPackMaskWords);
  }
  // The samples in a full pack, which is the size of its polynomials.
  constexpr uint64_t PackSamples() const { return n / kPackMasks; }
  constexpr uint64_t PackWords() const { return n + PackSamples(); }
  // A stored word has the bits of a rotation.
  constexpr uint64_t PackBytes() const { return (PackWords() * (LogN() + 1) + 63) / 64 * sizeof(uint64_t); }
  // By data id, from 1 to 5. It is 0 for a key that this shape does not have.
  constexpr uint64_t KeyBytes(uint32_t id) const {
    if (id >= wire::kUnpackNttId && !CanCompress()) return 0;
    if (id == wire::kPackKskId) return uint64_t{k} * N * ks_levels * PackWords() * WordBytes();
    if (id == wire::kKskId) return KskWords() * WordBytes();
    return (id == wire::kPrvKskNttId ? PrivateKeyWords() : BknttWords()) * KeyWordBytes();
  }
  // The coefficients between the samples that a circuit bootstrap extracts.
  constexpr uint64_t ExtractionStride(uint64_t selectors) const {
    uint64_t stride = N;
    while (stride * selectors * circuit_levels > N) stride /= 2;
    return stride;
  }

  // Of a look-up's table.
  constexpr uint64_t TablePolynomials(uint64_t bits) const {
    return std::max<uint64_t>(1, (uint64_t{1} << bits) / N);
  }
  constexpr uint64_t TableBytes(uint64_t bits) const { return TablePolynomials(bits) * N * sizeof(uint64_t); }
};

// The key set's log_polynomial_size is below 32.
Shape ShapeOf(const wire::KeySet& set);

inline constexpr Shape kPaperShape{800, 16384, 1, 6, 5, 3, 7};
// tfhe-rs's default parameters, and those with the gadgets that look-ups need.
inline constexpr Shape kTfheRsShape{918, 2048, 1, 23, 1, 4, 4, 64};
inline constexpr Shape kLookupShape{918, 2048, 1, 15, 2, 4, 4, 64, 7, 2, 15, 2};

// Whether its costs are those that the platform paper timed.
bool IsThePapers(const Shape& shape);

// Each names the field and the value that no engine can compute with, or is empty. They are safe for any
// values.
Text WhyUnsupported(const Shape& shape);
Text WhyBadRingDegree(uint64_t N);
// The prefix starts the names of the gadget's fields.
Text WhyBadGadget(const char* prefix, uint32_t base_log, uint32_t levels, uint32_t torus_bits);

}  // namespace torusdrive
