#include "systemc/kernels/residues.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace torusdrive::kernels {
namespace {

using Words = std::vector<uint64_t>;
using Op = ResidueOp;

// 1 modulo 2^16: the least, the two on either side of the floating-point kernels' limit, and the largest.
constexpr uint64_t kPrimes[] = {65537, 1125899904679937, 1125899908022273, 4611686018427322369};

uint64_t Mod(__int128_t value, uint64_t q) { return (value % q + q) % q; }

uint64_t Power(uint64_t base, uint64_t exponent, uint64_t q) {
  if (exponent == 0) return 1;
  const uint64_t half = Power(Mod(__int128_t{base} * base, q), exponent / 2, q);
  return exponent % 2 == 0 ? half : Mod(__int128_t{half} * base, q);
}

PrimeRing RingOf(uint64_t q, unsigned log_n) {
  uint64_t generator = 2;
  while (Power(generator, q / 2, q) == 1) ++generator;
  return {q, Power(generator, q >> (log_n + 1), q), log_n};
}

// Half of them are at the ends or the middle of their range.
Words Draw(std::mt19937_64& random, size_t count, uint64_t q) {
  const uint64_t edges[] = {0, 1, q / 2, q / 2 + 1, q - 2, q - 1};
  Words words(count);
  for (uint64_t& word : words) word = random() % 2 == 0 ? edges[random() % 6] : random() % q;
  return words;
}

Words Apply(Op op, const PrimeRing& ring, const Words& a, uint64_t scalar = 0, const Words& b = {}) {
  Words out(a.size());
  Compute(op, __builtin_ctzl(a.size()), {&ring, out.data(), a.data(), b.data(), scalar});
  return out;
}

template <typename Check>
void AtEveryLevelAndPrime(const Check& check) {
  std::mt19937_64 random(8);
  for (const SimdLevel level : SupportedSimdLevels()) {
    ForceSimdLevel(level);
    for (const uint64_t q : kPrimes) {
      SCOPED_TRACE(testing::Message() << SimdLevelName(level) << ", q = " << q);
      check(q, random);
    }
  }
  ForceSimdLevel(SupportedSimdLevels()[0]);
}

TEST(Residues, ASpectrumHoldsThePolynomialsValuesInEveryRingOfTheTable) {
  AtEveryLevelAndPrime([](uint64_t q, std::mt19937_64& random) {
    const PrimeRing ring = RingOf(q, kMaxResidueLogN);
    for (const unsigned log_n : {9, 10, 15}) {
      const size_t size = size_t{1} << log_n;
      for (const Words& words : {Draw(random, size, q), Words(size, q - 1), Words(size, q / 2)}) {
        const Words spectrum = Apply(Op::kForward, ring, words);
        for (int probe = 0; probe < 4; ++probe) {
          const size_t index = random() % size;
          size_t reversed = 0;
          for (unsigned bit = 0; bit < log_n; ++bit) reversed = 2 * reversed + (index >> bit & 1);
          const uint64_t point = Power(ring.psi, (2 * reversed + 1) << (kMaxResidueLogN - log_n), q);
          uint64_t value = 0;
          for (size_t i = size; i-- > 0;) value = Mod(__int128_t{value} * point + words[i], q);
          ASSERT_EQ(spectrum[index], value);
        }
        ASSERT_EQ(Apply(Op::kInverse, ring, spectrum), words);
        ASSERT_EQ(Apply(Op::kForward, ring, Apply(Op::kInverse, ring, words)), words);
      }
    }
  });
}

TEST(Residues, WordsEqualWideArithmetic) {
  AtEveryLevelAndPrime([](uint64_t q, std::mt19937_64& random) {
    const PrimeRing ring = RingOf(q, 12);
    const Words a = Draw(random, 4096, q), b = Draw(random, 4096, q);
    const auto expect = [&](Op op, const Words& from, uint64_t scalar, uint64_t modulus, const auto& word) {
      const Words out = Apply(op, ring, from, scalar, b);
      for (size_t i = 0; i < out.size(); ++i)
        ASSERT_EQ(out[i], Mod(word(__int128_t{from[i]}, b[i]), modulus)) << static_cast<int>(op);
    };
    expect(Op::kMultiply, a, 0, q, [](auto x, auto y) { return x * y; });
    expect(Op::kAdd, a, 0, q, [](auto x, auto y) { return x + y; });
    expect(Op::kSubtract, a, 0, q, [](auto x, auto y) { return x - y; });
    for (const uint64_t w : Draw(random, 12, q))
      expect(Op::kScale, a, w, q, [w](auto x, auto) { return x * w; });
    for (const uint64_t other : kPrimes) {
      const Words wide = Draw(random, 4096, other);
      expect(Op::kLift, wide, other, q, [](auto x, auto) { return x; });
      expect(Op::kCentredLift, wide, other, q,
             [other](auto x, auto) { return 2 * x > other ? x - other : x; });
      if (other < q) continue;
      expect(Op::kRound, a, other, other, [q](auto x, auto) { return (x * (q - 1) + q) % (2 * q) - q; });
    }
  });
}

TEST(Residues, APermutedSpectrumIsThatOfThePolynomialAtAPower) {
  std::mt19937_64 random(9);
  const PrimeRing ring = RingOf(65537, 10);
  const Words words = Draw(random, 512, 65537);
  for (const size_t power : {1, 3, 5, 511, 513, 1023}) {
    Words moved(512);
    for (size_t i = 0; i < 512; ++i)
      moved[i * power % 512] = i * power % 1024 < 512 ? words[i] : Mod(-__int128_t{words[i]}, 65537);
    EXPECT_EQ(Apply(Op::kPermute, ring, Apply(Op::kForward, ring, words), power),
              Apply(Op::kForward, ring, moved));
  }
}

}  // namespace
}  // namespace torusdrive::kernels
