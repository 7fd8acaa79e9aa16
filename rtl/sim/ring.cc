#include "rtl/sim/ring.h"

#include <stdexcept>
#include <string>

namespace torusdrive::rtl {
namespace {

constexpr unsigned kMaxLogN = 15;
// For N = 2^kMaxLogN. Its square is the platform paper's psi.
constexpr uint64_t kGoldilocksRoot = 15893793146607301539ULL;

}  // namespace

uint64_t Ring::Power(uint64_t base, uint64_t exponent) const {
  uint64_t power = 1;
  for (; exponent != 0; exponent >>= 1, base = Multiply(base, base)) {
    if (exponent % 2 != 0) power = Multiply(power, base);
  }
  return power;
}

size_t Ring::Reversed(size_t index) const {
  index = (index & 0x5555) << 1 | (index >> 1 & 0x5555);
  index = (index & 0x3333) << 2 | (index >> 2 & 0x3333);
  index = (index & 0x0F0F) << 4 | (index >> 4 & 0x0F0F);
  return __builtin_bswap16(index) >> (16 - log_n);
}

bool IsNttPrime(uint64_t modulus, unsigned log_n) {
  if (log_n > kMaxLogN || modulus < 3 || modulus % (uint64_t{2} << log_n) != 1) return false;
  // With these bases, the Miller-Rabin test is exact below 2^64.
  const Ring ring{log_n, modulus, 0};
  const int twos = __builtin_ctzll(modulus - 1);
  for (const uint64_t base : {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37}) {
    uint64_t power = ring.Power(base, (modulus - 1) >> twos);
    bool passes = base == modulus || power == 1;
    for (int i = 0; i < twos; ++i, power = ring.Multiply(power, power)) passes |= power == modulus - 1;
    if (!passes) return false;
  }
  return true;
}

Ring RingOf(uint64_t modulus, unsigned log_n) {
  if (!IsNttPrime(modulus, log_n)) {
    throw std::invalid_argument(std::to_string(modulus) +
                                " is not a prime that is 1 modulo 2N, for log2 N = " + std::to_string(log_n) +
                                " of at most " + std::to_string(kMaxLogN));
  }
  Ring ring{log_n, modulus, 0};
  if (modulus == kGoldilocks) ring.psi = ring.Power(kGoldilocksRoot, uint64_t{1} << (kMaxLogN - log_n));
  for (uint64_t base = 2; ring.Power(ring.psi, ring.size()) != modulus - 1; ++base)
    ring.psi = ring.Power(base, (modulus - 1) >> (log_n + 1));
  return ring;
}

}  // namespace torusdrive::rtl
