// Operations on residue polynomials: N words modulo one prime of a tower.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "systemc/kernels/simd.h"

namespace torusdrive::kernels {

constexpr unsigned kMinResidueLogN = 9, kMaxResidueLogN = 15;
constexpr unsigned kMaxResidueBits = 62;

// Whether words below this bound are exact in the floating-point kernels.
constexpr bool IsShort(uint64_t bound) { return bound >> 50 == 0; }

// The twiddles of one prime, for N and for each smaller ring, whose root is a power of psi.
struct PrimeRing {
  // In bit-reversed order. `factors` are doubles where the transform is in floating point, and then there are
  // no `quotients`.
  struct Twiddles {
    std::vector<uint64_t> factors, quotients;
  };

  // The modulus is a prime of at most kMaxResidueBits, and psi a primitive 2N-th root of unity.
  PrimeRing(uint64_t modulus, uint64_t psi, unsigned log_n);

  uint64_t Multiply(uint64_t a, uint64_t b) const { return __uint128_t{a} * b % modulus; }
  uint64_t Power(uint64_t base, uint64_t exponent) const;
  uint64_t Invert(uint64_t a) const { return Power(a, modulus - 2); }
  // The portable level has no fused multiply-add.
  bool FloatsHold(uint64_t bound) const { return level != SimdLevel::kPortable && IsShort(bound); }

  uint64_t modulus, psi;
  unsigned log_n;
  SimdLevel level = ActiveSimdLevel();
  Twiddles forward, inverse;
};

// Words are below the modulus, unless said otherwise. Spectra are in bit-reversed order.
enum class ResidueOp {
  kForward,
  kInverse,      // It divides by N.
  kMultiply,     // a · b
  kAdd,          // a + b
  kSubtract,     // a - b
  kScale,        // a · scalar
  kRound,        // The even number in (-q, q) that is -a mod q, modulo `scalar`, which is at least q.
  kLift,         // a holds words below the odd `scalar`, and they are reduced.
  kCentredLift,  // Likewise, with those above scalar / 2 taken as negative.
  kPermute,      // The spectrum of a(X^scalar), for an odd scalar. Not in place.
  kEvenWords,    // Of 2N words. Not in place.
  kFill,         // Every word is `scalar`.
  kCopy,
};

struct ResidueTask {
  const PrimeRing* ring;
  uint64_t* out;
  const uint64_t* a = nullptr;
  const uint64_t* b = nullptr;
  uint64_t scalar = 0;
};

// N is 2^log_n, from kMinResidueLogN to the ring's own. `out` is `a`, or `b`, or overlaps neither.
void Compute(ResidueOp op, unsigned log_n, const ResidueTask& task);

// `count` is a multiple of 8.
uint64_t LargestWord(const uint64_t* words, size_t count);

}  // namespace torusdrive::kernels
