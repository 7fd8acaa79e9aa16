// Polynomials modulo X^N + 1 and a prime q, and the arithmetic of their words.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace torusdrive::rtl {

using Polynomial = std::vector<uint64_t>;

constexpr uint64_t kGoldilocks = 0xffff'ffff'0000'0001;

struct Ring {
  unsigned log_n;
  uint64_t modulus;
  uint64_t psi;  // A primitive 2N-th root of unity.

  size_t size() const { return size_t{1} << log_n; }
  unsigned bits() const { return 64 - __builtin_clzll(modulus); }

  uint64_t Add(uint64_t a, uint64_t b) const { return Subtract(a, modulus - b); }
  uint64_t Subtract(uint64_t a, uint64_t b) const { return a < b ? a - b + modulus : a - b; }
  uint64_t Multiply(uint64_t a, uint64_t b) const {
    return static_cast<uint64_t>(static_cast<unsigned __int128>(a) * b % modulus);
  }
  uint64_t Power(uint64_t base, uint64_t exponent) const;
  uint64_t Invert(uint64_t a) const { return Power(a, modulus - 2); }

  size_t Reversed(size_t index) const;
};

// Whether the number is a prime, and 1 modulo 2N.
bool IsNttPrime(uint64_t modulus, unsigned log_n);

// With the platform paper's psi if q is 2^64 - 2^32 + 1. Throws std::invalid_argument unless IsNttPrime.
Ring RingOf(uint64_t modulus, unsigned log_n);

}  // namespace torusdrive::rtl
