#include "systemc/kernels/operations.h"

#include <stdexcept>
#include <utility>

#include "systemc/kernels/tests/every_level.h"
#include "systemc/kernels/tests/reference.h"

namespace torusdrive::kernels {
namespace {

using reference::RandomWords;
using reference::Residues;
using reference::Torus;

class Operations : public EveryLevel {
 protected:
  Residues AnyWords(size_t count) { return reference::AnyWords(random_, count); }
};

INSTANTIATE_TEST_SUITE_P(, Operations, testing::ValuesIn(SupportedSimdLevels()), LevelTestName);

TEST_P(Operations, ForwardNttEvaluatesAtTheOddPowersOfPsiInBitReversedOrder) {
  for (size_t N = kMinRingDegree; N <= kMaxRingDegree; N *= 2) {
    const Residues polynomial = AnyWords(N);
    Residues values = polynomial;
    ForwardNtt(values.data(), N);
    // An odd step visits every lane.
    for (size_t i = 0; i < N; i += N == kMinRingDegree ? 1 : N / 64 + 1) {
      ASSERT_EQ(values[i], reference::Evaluate(polynomial, reference::NttPoint(N, i))) << N << ' ' << i;
    }
  }
}

TEST_P(Operations, InverseNttInterpolatesAnyWords) {
  Residues words = AnyWords(kMinRingDegree);
  const Residues expected = reference::Interpolate(words.data(), words.size());
  InverseNtt(words.data(), words.size());
  EXPECT_EQ(words, expected);
}

TEST_P(Operations, BothNttsInTurnMultiplyByN) {
  for (size_t N = kMinRingDegree; N <= kMaxRingDegree; N *= 2) {
    // Starting at word 1 takes the alignment away.
    const Residues original = AnyWords(N + 1);
    Residues words = original;
    ForwardNtt(&words[1], N);
    InverseNtt(&words[1], N);
    for (size_t i = 1; i <= N; ++i) ASSERT_EQ(words[i], reference::Mul(original[i], N)) << N << ' ' << i;
  }
}

TEST_P(Operations, ArithmeticModuloPTakesAnyWords) {
  for (const size_t count : {1, 7, 20003}) {
    const Residues a = AnyWords(count);
    const Residues b = AnyWords(count);
    Residues products = a;
    Residues sums = b;
    Torus lifted(count);
    MulMod64(products.data(), products.data(), b.data(), count);
    AddMod64(sums.data(), a.data(), sums.data(), count);
    LiftToTorus(lifted.data(), a.data(), count);
    for (size_t i = 0; i < count; ++i) {
      ASSERT_EQ(products[i], reference::Mul(a[i], b[i])) << a[i] << ' ' << b[i];
      ASSERT_EQ(sums[i], reference::Add(a[i], b[i])) << a[i] << ' ' << b[i];
      ASSERT_EQ(lifted[i], reference::Lift(a[i])) << a[i];
    }
  }
}

TEST_P(Operations, TorusArithmeticWrapsAndStopsAtTheCount) {
  for (const size_t count : {0, 1, 16, 801}) {
    const Torus a = RandomWords<uint32_t>(random_, count + 1);
    const Torus b = RandomWords<uint32_t>(random_, count + 1);
    Torus sums = a;
    Torus differences = a;
    Torus scaled = a;
    Add32(sums.data(), sums.data(), b.data(), count);
    Sub32(differences.data(), differences.data(), b.data(), count);
    IntMult32(scaled.data(), scaled.data(), -3U, count);
    for (size_t i = 0; i <= count; ++i) {
      ASSERT_EQ(sums[i], i < count ? a[i] + b[i] : a[i]);
      ASSERT_EQ(differences[i], i < count ? a[i] - b[i] : a[i]);
      ASSERT_EQ(scaled[i], i < count ? -(a[i] + a[i] + a[i]) : a[i]);
    }
  }
}

TEST_P(Operations, DecomposeBreaksTiesAsTfheRsDoes) {
  const std::pair<uint32_t, std::vector<int64_t>> cases[] = {
      {0x8000'0000, {0, 8}},    // Half of the torus, reached without rounding up, is positive,
      {0x7F80'0000, {0, -8}},   // and reached by rounding up, negative.
      {0x1800'0000, {8, 1}},    // Half of the base stays where the next digit is below half,
      {0x9800'0000, {-8, -6}},  // and carries elsewhere.
      {0xFF80'0000, {0, 0}},
  };
  for (const auto& [word, expected] : cases) {
    Residues digits(2);
    Decompose(digits.data(), &word, 1, 4, 2);
    EXPECT_EQ(digits, (Residues{reference::Residue(expected[0]), reference::Residue(expected[1])})) << word;
  }
}

TEST_P(Operations, DecomposeMatchesTheReferenceForEveryGadget) {
  // Ties need long runs of equal bits, which uniform words hardly ever have.
  Torus words = RandomWords<uint32_t>(random_, 501);
  for (int high = 0; high < 32; ++high) {
    for (int low = 0; low <= high; ++low) {
      words.insert(words.end(),
                   {(1U << high) + (1U << low), (1U << high) - (1U << low), (1U << low) - (1U << high)});
    }
  }
  for (uint32_t base_log = 1; base_log <= 31; ++base_log) {
    for (uint32_t levels = 1; base_log * levels <= 31; ++levels) {
      Residues digits(levels * words.size());
      Decompose(digits.data(), words.data(), words.size(), base_log, levels);
      for (size_t i = 0; i < words.size(); ++i) {
        const std::vector<int64_t> expected = reference::Digits(words[i], base_log, levels);
        for (size_t level = 0; level < levels; ++level) {
          ASSERT_EQ(digits[level * words.size() + i], reference::Residue(expected[level]))
              << words[i] << ' ' << base_log << ' ' << levels;
        }
      }
    }
  }
}

TEST_P(Operations, RingRotMultipliesByEveryMonomial) {
  const size_t N = kMinRingDegree;
  const Torus in = RandomWords<uint32_t>(random_, N);
  Torus out(N);
  for (uint32_t exponent = 0; exponent <= 2 * N + 1; ++exponent) {
    RingRot(out.data(), in.data(), N, exponent);
    ASSERT_EQ(out, reference::Rotate(in, N, exponent)) << exponent;
  }
}

TEST_P(Operations, VectorRotIsCyclic) {
  const Torus in = {1, 2, 3, 4, 5};
  Torus out(in.size());
  VectorRot(out.data(), in.data(), in.size(), 7);
  EXPECT_EQ(out, (Torus{4, 5, 1, 2, 3}));
  VectorRot(out.data(), in.data(), in.size(), 0);
  EXPECT_EQ(out, in);
  VectorRot(out.data(), in.data(), 0, 1);
  EXPECT_EQ(out, in);
}

TEST_P(Operations, ModulusSwitchRoundsHalvesUpAndWraps) {
  // At N = 1024 a step is 2^21.
  Torus words = {0, 0x000F'FFFF, 0x0010'0000, 0x8000'0000, 0xFFEF'FFFF, 0xFFF0'0000};
  ModulusSwitch(words.data(), words.data(), words.size(), 1024);
  EXPECT_EQ(words, (Torus{0, 0, 1, 1024, 2047, 0}));
}

TEST_P(Operations, SampleExtractKeepsThePhaseOfTheConstantCoefficient) {
  const Shape shape{1, 512, 3, 6, 5, 3, 7};
  const Torus accumulator = RandomWords<uint32_t>(random_, shape.AccumulatorWords());
  const Torus secret = RandomWords<uint32_t>(random_, shape.ExtractedWords() - 1);
  Torus sample(shape.ExtractedWords());
  SampleExtract(sample.data(), accumulator.data(), shape);

  uint32_t sample_phase = sample.back();
  for (size_t i = 0; i < secret.size(); ++i) sample_phase -= sample[i] * secret[i];
  uint32_t ring_phase = accumulator[secret.size()];
  for (size_t degree = 0; degree < shape.N; ++degree) {
    const Torus rotated = reference::Rotate(accumulator, shape.N, degree);
    for (size_t start = 0; start < secret.size(); start += shape.N)
      ring_phase -= rotated[start] * secret[start + degree];
  }
  EXPECT_EQ(sample_phase, ring_phase);
}

TEST_P(Operations, KeySwitchMatchesTheReferenceOnAnyNumberOfThreads) {
  for (const Shape& shape :
       {Shape{100, 1024, 1, 6, 5, 3, 7}, Shape{1, 512, 3, 6, 5, 1, 31}, Shape{31, 512, 1, 6, 5, 31, 1}}) {
    const Torus extracted = RandomWords<uint32_t>(random_, shape.ExtractedWords());
    const Torus ksk = RandomWords<uint32_t>(random_, shape.KskWords());
    const Torus expected = reference::KeySwitch(shape, extracted, ksk);
    for (const unsigned threads : {1, 2, 3, 17}) {
      ThreadPool pool(threads);
      Torus out = RandomWords<uint32_t>(random_, shape.SampleWords());
      KeySwitch(out.data(), extracted.data(), ksk.data(), shape, pool);
      ASSERT_EQ(out, expected) << shape.n << ' ' << threads;
    }
  }
}

TEST_P(Operations, EachLaneOfABatchedKeySwitchMatchesTheReference) {
  const Shape shape{37, 512, 1, 6, 5, 3, 7};
  const Torus ksk = RandomWords<uint32_t>(random_, shape.KskWords());
  std::vector<Torus> extracted(37);
  for (Torus& sample : extracted) sample = RandomWords<uint32_t>(random_, shape.ExtractedWords());
  extracted[1] = Torus(shape.ExtractedWords());
  for (const unsigned threads : {1, 2, 17}) {
    ThreadPool pool(threads);
    for (const size_t count : {size_t{0}, size_t{3}, size_t{8}, extracted.size()}) {
      std::vector<Torus> outs(count, RandomWords<uint32_t>(random_, shape.SampleWords()));
      std::vector<KeySwitchLane> lanes(count);
      for (size_t i = 0; i < count; ++i) lanes[i] = {outs[i].data(), extracted[i].data()};
      KeySwitchMany(lanes, ksk.data(), shape, pool);
      for (size_t i = 0; i < count; ++i) {
        ASSERT_EQ(outs[i], reference::KeySwitch(shape, extracted[i], ksk)) << threads << ' ' << i;
      }
    }
  }
}

TEST_P(Operations, BadSizesAreRefusedBeforeAnyBufferIsTouched) {
  ThreadPool pool(1);
  EXPECT_THROW(ForwardNtt(nullptr, 256), std::invalid_argument);
  EXPECT_THROW(InverseNtt(nullptr, 32768), std::invalid_argument);
  EXPECT_THROW(RingRot<uint32_t>(nullptr, nullptr, 0, 1), std::invalid_argument);
  EXPECT_THROW(ModulusSwitch(nullptr, Torus().data(), 1, 1000), std::invalid_argument);
  EXPECT_THROW(Decompose<uint32_t>(nullptr, nullptr, 1, 8, 4), std::invalid_argument);
  EXPECT_THROW(SampleExtract<uint32_t>(nullptr, nullptr, Shape{}), std::invalid_argument);
  EXPECT_THROW(KeySwitch<uint32_t>(nullptr, nullptr, nullptr, Shape{}, pool), std::invalid_argument);
}

}  // namespace
}  // namespace torusdrive::kernels
