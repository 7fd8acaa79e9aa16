#include "systemc/kernels/blind_rotator.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <new>
#include <stdexcept>

#include "systemc/kernels/operations.h"
#include "systemc/kernels/tests/every_level.h"
#include "systemc/kernels/tests/owning_rotator.h"
#include "systemc/kernels/tests/reference.h"

namespace torusdrive::kernels {
namespace {

using reference::RandomWords;
using reference::Residues;
using reference::Torus;
using Coefficients = std::vector<int64_t>;

constexpr int64_t kHalfTorus = int64_t{1} << 31;

constexpr Shape RingShape(uint32_t n, uint32_t N, uint32_t k, uint32_t base_log, uint32_t levels) {
  return {n, N, k, base_log, levels, 3, 7};
}

Residues MakeBkntt(const Shape& shape, const Coefficients& key) {
  const uint64_t scale = reference::Inverse(shape.N);
  Residues bkntt(key.size());
  for (size_t i = 0; i < key.size(); ++i) bkntt[i] = reference::Mul(reference::Residue(key[i]), scale);
  for (size_t start = 0; start < key.size(); start += shape.N) ForwardNtt(&bkntt[start], shape.N);
  return bkntt;
}

// The recipe in operations.h.
Torus PlainCmux(const Shape& shape, Torus accumulator, const uint64_t* ggsw, uint32_t rotation) {
  const size_t N = shape.N;
  const size_t words = accumulator.size();
  Torus term(words);
  for (size_t start = 0; start < words; start += N) RingRot(&term[start], &accumulator[start], N, rotation);
  Sub32(term.data(), term.data(), accumulator.data(), words);
  Residues digits(shape.levels * words);
  Decompose(digits.data(), term.data(), words, shape.base_log, shape.levels);
  Residues sums(words);
  Residues product(N);
  for (size_t row = 0; row < shape.GgswRows(); ++row) {
    ForwardNtt(&digits[row * N], N);
    for (size_t start = 0; start < words; start += N) {
      MulMod64(product.data(), &digits[row * N], ggsw + row * words + start, N);
      AddMod64(&sums[start], &sums[start], product.data(), N);
    }
  }
  for (size_t start = 0; start < words; start += N) InverseNtt(&sums[start], N);
  LiftToTorus(term.data(), sums.data(), words);
  Add32(accumulator.data(), accumulator.data(), term.data(), words);
  return accumulator;
}

// A rotation by N makes the difference -2 * accumulator. This gives it the same digit at every level.
uint32_t WordWithDigits(const Shape& shape, int digit) {
  uint32_t difference = 0;
  for (uint32_t level = 1; level <= shape.levels; ++level) {
    difference += static_cast<uint32_t>(digit) << (32 - level * shape.base_log);
  }
  return -(difference / 2);
}

class Rotator : public EveryLevel {
 protected:
  Coefficients RandomKey(const Shape& shape) {
    const auto words = RandomWords<int32_t>(random_, shape.BknttWords());
    return {words.begin(), words.end()};
  }

  Torus RandomAccumulator(const Shape& shape) {
    return RandomWords<uint32_t>(random_, shape.AccumulatorWords());
  }

  // Checks every word against the plain operations, and those against schoolbook products: in every word
  // at the smallest N, and in a sample elsewhere.
  static void ExpectExact(const Shape& shape, const Coefficients& key, const Torus& start,
                          const Torus& rotations, uint64_t fallbacks) {
    SCOPED_TRACE(testing::Message() << "N " << shape.N << ", k " << shape.k << ", base_log "
                                    << shape.base_log);
    const Residues bkntt = MakeBkntt(shape, key);
    Torus expected = start;
    for (size_t i = 0; i < shape.n; ++i) {
      const Torus next = PlainCmux(shape, expected, &bkntt[i * shape.GgswWords()], rotations[i]);
      const Coefficients digits = reference::CmuxDigits(shape, expected, rotations[i]);
      for (size_t word = 0; word < next.size(); word += shape.N == kMinRingDegree ? 1 : shape.N / 16 + 1) {
        const auto product = reference::ProductWord(shape, digits, &key[i * shape.GgswWords()], word);
        ASSERT_EQ(next[word], expected[word] + static_cast<uint32_t>(product)) << i << ' ' << word;
      }
      expected = next;
    }
    for (const unsigned threads : {1, 2, 3, 7}) {
      ThreadPool pool(threads);
      OwningRotator<uint32_t> rotator(shape, bkntt.data(), pool);
      Torus accumulator = start;
      rotator.Run(accumulator.data(), rotations.data(), 0, shape.n);
      EXPECT_EQ(accumulator, expected) << threads << " threads";
      EXPECT_EQ(rotator.fallbacks(), fallbacks) << threads << " threads";
    }
  }

  // Runs the first 0, 1, 2... of these lanes as a batch. Lane i falls back `fallbacks[i]` times.
  static void ExpectBatchesExact(const Shape& shape, const Coefficients& key,
                                 const std::vector<Torus>& starts, const std::vector<Torus>& rotations,
                                 const std::vector<uint64_t>& fallbacks) {
    const Residues bkntt = MakeBkntt(shape, key);
    std::vector<Torus> expected = starts;
    for (size_t lane = 0; lane < starts.size(); ++lane) {
      for (size_t i = 0; i < shape.n; ++i)
        expected[lane] = PlainCmux(shape, expected[lane], &bkntt[i * shape.GgswWords()], rotations[lane][i]);
    }
    for (const unsigned threads : {1, 2, 3, 7}) {
      ThreadPool pool(threads);
      OwningRotator<uint32_t> rotator(shape, bkntt.data(), pool);
      uint64_t expected_fallbacks = 0;
      for (size_t count = 0; count <= starts.size(); ++count) {
        SCOPED_TRACE(testing::Message()
                     << "N " << shape.N << ", " << threads << " threads, " << count << " lanes");
        std::vector<Torus> accumulators = starts;
        std::vector<BlindRotator::Lane> lanes(count);
        for (size_t i = 0; i < count; ++i) lanes[i] = {accumulators[i].data(), rotations[i].data()};
        rotator.RunMany(lanes, 0, 1);
        rotator.RunMany(lanes, 1, shape.n);
        for (size_t i = 0; i < count; ++i) {
          ASSERT_EQ(accumulators[i], expected[i]) << "lane " << i;
          expected_fallbacks += fallbacks[i];
        }
        ASSERT_EQ(rotator.fallbacks(), expected_fallbacks);
      }
    }
  }

  void ExpectRandomBatchesExact(const Shape& shape, const Coefficients& key, uint64_t fallbacks) {
    std::vector<Torus> starts(kManyLanes);
    std::vector<Torus> rotations(kManyLanes);
    for (Torus& start : starts) start = RandomAccumulator(shape);
    for (Torus& mask : rotations) mask = RandomWords<uint32_t>(random_, shape.n);
    ExpectBatchesExact(shape, key, starts, rotations, std::vector<uint64_t>(kManyLanes, fallbacks));
  }

  void ExpectExactWithRandomKey(const Shape& shape, uint64_t fallbacks) {
    const Coefficients key = RandomKey(shape);
    const Torus start = RandomAccumulator(shape);
    ExpectExact(shape, key, start, RandomWords<uint32_t>(random_, shape.n), fallbacks);
  }
};

INSTANTIATE_TEST_SUITE_P(, Rotator, testing::ValuesIn(SupportedSimdLevels()), LevelTestName);

TEST_P(Rotator, FftIsExactAtEveryRingDegree) {
  for (uint32_t N = kMinRingDegree; N <= kMaxRingDegree; N *= 2)
    ExpectExactWithRandomKey(RingShape(3, N, 1, 6, 5), 0);
}

TEST_P(Rotator, FftIsExactForOtherGadgetsAndMaskCounts) {
  for (const Shape& shape :
       {RingShape(2, 512, 1, 11, 1), RingShape(1, 512, 1, 1, 31), RingShape(2, 1024, 1, 10, 2),
        RingShape(2, 2048, 2, 7, 3), RingShape(2, 4096, 3, 8, 2), RingShape(2, 1024, 4, 4, 7)}) {
    ExpectExactWithRandomKey(shape, 0);
  }
}

TEST_P(Rotator, GadgetsTooWideForDoublesTakeTheIntegerPath) {
  ExpectExactWithRandomKey(RingShape(2, 512, 1, 22, 1), 2);
  ExpectExactWithRandomKey(RingShape(2, 2048, 2, 15, 2), 2);
}

TEST_P(Rotator, RotationsAtTheEdgesOfTheRingAreExact) {
  const Torus rotations = {0, 1, 1023, 1024, 1025, 2047, 2048};
  const Shape shape = RingShape(rotations.size(), 1024, 1, 8, 3);
  const Coefficients key = RandomKey(shape);
  ExpectExact(shape, key, RandomAccumulator(shape), rotations, 0);
}

TEST_P(Rotator, WorstCaseKeyFallsBackAndStaysExact) {
  // Every term has the same sign and nearly the largest size, so sums pass 2^53.
  const Shape shape = RingShape(1, 16384, 1, 6, 5);
  Coefficients key = RandomKey(shape);
  for (int64_t& coefficient : key) coefficient = kHalfTorus - (coefficient & 0xFF);
  ExpectExact(shape, key, Torus(shape.AccumulatorWords(), WordWithDigits(shape, 31)), {shape.N}, 1);
}

TEST_P(Rotator, LargestSupportedSumsStayExact) {
  const Shape shape = RingShape(1, 512, 2, 22, 1);
  const Torus start(shape.AccumulatorWords(), WordWithDigits(shape, 1 << 21));
  ExpectExact(shape, Coefficients(shape.BknttWords(), -kHalfTorus), start, {shape.N}, 1);
}

TEST_P(Rotator, MagnitudeGuardFiresWhereRoundingLooksClean) {
  // Only the constant coefficients are large, just over 2^48, and they are rounded about as well as any.
  const Shape shape = RingShape(1, 512, 1, 10, 1);
  Coefficients key(shape.BknttWords());
  Torus start(shape.AccumulatorWords());
  for (size_t i = 0; i < start.size(); ++i) {
    const int sign = random_() % 2 == 0 ? 1 : -1;
    start[i] = WordWithDigits(shape, sign * 257);
    const size_t degree = i % shape.N;
    key[i / shape.N * shape.AccumulatorWords() + (shape.N - degree) % shape.N] =
        (degree == 0 ? sign : -sign) * kHalfTorus / 2;
  }
  ExpectExact(shape, key, start, {shape.N}, 1);
}

TEST_P(Rotator, RoundingGuardFiresWhereLargeTermsCancel) {
  // The mask's rows and the body's each sum to about 2^52, with opposite signs.
  const Shape shape = RingShape(1, 16384, 1, 6, 5);
  Coefficients key = RandomKey(shape);
  for (size_t i = 0; i < key.size(); ++i) {
    key[i] = (kHalfTorus - (key[i] & 0xFF)) * (i / shape.AccumulatorWords() % 2 == 0 ? 1 : -1);
  }
  ExpectExact(shape, key, Torus(shape.AccumulatorWords(), WordWithDigits(shape, 31)), {shape.N}, 1);
}

TEST_P(Rotator, OnlyGgswsWithACoefficientPast32BitsFallBack) {
  const Shape shape = RingShape(5, 1024, 1, 8, 2);
  Coefficients key = RandomKey(shape);
  key[0] = kHalfTorus;
  key[1] = -kHalfTorus;
  key[shape.GgswWords()] = kHalfTorus + 1;
  key[4 * shape.GgswWords() - 1] = -kHalfTorus - 1;
  ExpectExact(shape, key, RandomAccumulator(shape), {5, 77, 1500, 9, 2000}, 2);
}

TEST_P(Rotator, AnyKeyBytesGiveTheCentredProductModuloP) {
  const Shape shape = RingShape(1, 512, 1, 8, 2);
  Residues bkntt = RandomWords<uint64_t>(random_, shape.BknttWords());
  for (size_t i = 0; i < bkntt.size(); i += 3) bkntt[i] |= kModulus;
  Residues key;
  for (size_t start = 0; start < bkntt.size(); start += shape.N) {
    const Residues polynomial = reference::Interpolate(&bkntt[start], shape.N);
    key.insert(key.end(), polynomial.begin(), polynomial.end());
  }
  const uint32_t rotation = 700;
  Torus accumulator = RandomAccumulator(shape);
  Torus expected = accumulator;
  const Coefficients digits = reference::CmuxDigits(shape, accumulator, rotation);
  for (size_t word = 0; word < expected.size(); ++word) {
    const __int128_t product = reference::ProductWord(shape, digits, key.data(), word);
    expected[word] += reference::Lift((product % kModulus + kModulus) % kModulus);
  }

  ThreadPool pool(2);
  OwningRotator<uint32_t> rotator(shape, bkntt.data(), pool);
  rotator.Run(accumulator.data(), &rotation, 0, 1);
  EXPECT_EQ(accumulator, expected);
  EXPECT_EQ(rotator.fallbacks(), 1U);
}

TEST_P(Rotator, RangesInTurnEqualTheWholeEvenIfTheSimdLevelChanges) {
  const Shape shape = RingShape(6, 1024, 1, 8, 3);
  const Residues bkntt = MakeBkntt(shape, RandomKey(shape));
  const Torus rotations = RandomWords<uint32_t>(random_, shape.n);
  Torus accumulator = RandomAccumulator(shape);
  Torus expected = accumulator;
  for (size_t i = 0; i < shape.n; ++i)
    expected = PlainCmux(shape, expected, &bkntt[i * shape.GgswWords()], rotations[i]);

  ThreadPool pool(2);
  OwningRotator<uint32_t> rotator(shape, bkntt.data(), pool);
  rotator.Run(accumulator.data(), rotations.data(), 0, 1);
  ForceSimdLevel(SimdLevel::kPortable);
  rotator.Run(accumulator.data(), rotations.data(), 1, 1);
  rotator.Run(accumulator.data(), rotations.data(), 1, 3);
  rotator.Run(accumulator.data(), rotations.data(), 3, 6);
  EXPECT_EQ(accumulator, expected);
  EXPECT_EQ(rotator.fallbacks(), 0U);
}

TEST_P(Rotator, EachLaneOfABatchIsExact) {
  // The first is too small to cut up, and the others can be cut into more parts than they have columns.
  for (const Shape& shape :
       {RingShape(3, 512, 1, 8, 2), RingShape(3, 4096, 1, 6, 5), RingShape(2, 4096, 2, 7, 3)}) {
    ExpectRandomBatchesExact(shape, RandomKey(shape), 0);
  }
}

TEST_P(Rotator, EveryLaneFallsBackWhereTheKeyRulesOutDoubles) {
  const Shape wide = RingShape(2, 512, 1, 22, 1);
  ExpectRandomBatchesExact(wide, RandomKey(wide), 2);
  const Shape shape = RingShape(3, 1024, 1, 8, 2);
  Coefficients key = RandomKey(shape);
  key[shape.GgswWords()] = kHalfTorus + 1;
  ExpectRandomBatchesExact(shape, key, 1);
}

TEST_P(Rotator, OnlyTheLanesThatTripAGuardFallBack) {
  // Only the bodies' column is crafted, so the masks pass the guards, and must be undone all the same.
  const Shape shape = RingShape(1, 4096, 1, 6, 5);
  Coefficients key = RandomKey(shape);
  for (size_t i = 0; i < key.size(); ++i) {
    if (i / shape.N % 2 == 1) key[i] = kHalfTorus - (key[i] & 0xFF);
  }
  const Torus worst(shape.AccumulatorWords(), WordWithDigits(shape, 31));
  const std::vector<Torus> starts = {worst, RandomAccumulator(shape), worst, worst, RandomAccumulator(shape)};
  ExpectBatchesExact(shape, key, starts, std::vector<Torus>(starts.size(), {shape.N}), {1, 0, 1, 1, 0});
}

TEST_P(Rotator, ThreadsGetEvenSharesOfWholeLanes) {
  const Shape shape = RingShape(3, 512, 1, 8, 2);
  const Residues bkntt = MakeBkntt(shape, RandomKey(shape));
  const Torus rotations = RandomWords<uint32_t>(random_, shape.n);
  ThreadPool pool(5);
  for (const size_t count : {5, 20, 23}) {
    OwningRotator<uint32_t> rotator(shape, bkntt.data(), pool);
    std::vector<Torus> accumulators(count, RandomAccumulator(shape));
    std::vector<BlindRotator::Lane> lanes(count);
    for (size_t i = 0; i < count; ++i) lanes[i] = {accumulators[i].data(), rotations.data()};
    rotator.RunMany(lanes, 0, shape.n);
    EXPECT_EQ(rotator.serial_cmuxes(), (count + 4) / 5 * shape.n);
  }
}

TEST_P(Rotator, KnowsACopyOfItsOwnKeyFromAnother) {
  const Shape shape = RingShape(2, 1024, 1, 8, 2);
  const Residues bkntt = MakeBkntt(shape, RandomKey(shape)), other = MakeBkntt(shape, RandomKey(shape));
  ThreadPool pool(2);
  const KeyCopy made(shape, bkntt.data(), pool);
  EXPECT_TRUE(StartsAsKeyCopy(made.copy.As<void>(), shape, bkntt.data()));
  EXPECT_FALSE(StartsAsKeyCopy(made.copy.As<void>(), shape, other.data()));
  ForceSimdLevel(SimdLevel::kPortable);
  EXPECT_EQ(StartsAsKeyCopy(made.copy.As<void>(), shape, bkntt.data()), GetParam() == SimdLevel::kPortable);
}

TEST(RotatorErrors, BadShapesAndRangesAreRefused) {
  const Shape shape = RingShape(2, 512, 1, 8, 2);
  const Residues bkntt(shape.BknttWords());
  ThreadPool pool(1);
  EXPECT_THROW(BlindRotator(Shape{}, bkntt.data(), nullptr, pool), std::invalid_argument);
  OwningRotator<uint32_t> rotator(shape, bkntt.data(), pool);
  EXPECT_THROW(rotator.Run(nullptr, nullptr, 0, 3), std::invalid_argument);
  EXPECT_THROW(rotator.Run(nullptr, nullptr, 2, 1), std::invalid_argument);
  EXPECT_THROW(rotator.RunMany({}, 0, 3), std::invalid_argument);
}

TEST(RotatorErrors, NoMemoryForTheCopyOfTheKeyIsAnException) {
  ThreadPool pool(1);
  rlimit original{};
  ASSERT_EQ(getrlimit(RLIMIT_AS, &original), 0);
  // ASan has mapped terabytes already, and ends the process if it cannot map the small buffers too.
  rlim_t pages = 0;
  ASSERT_TRUE(std::ifstream("/proc/self/statm") >> pages);
  const rlim_t limit = pages * sysconf(_SC_PAGESIZE) + KeyCopyBytes(kPaperShape) / 2;
  const rlimit lowered{std::min(original.rlim_cur, limit), original.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &lowered), 0);
  EXPECT_THROW(KeyCopy(kPaperShape, nullptr, pool), std::bad_alloc);
  ASSERT_EQ(setrlimit(RLIMIT_AS, &original), 0);
}

}  // namespace
}  // namespace torusdrive::kernels
