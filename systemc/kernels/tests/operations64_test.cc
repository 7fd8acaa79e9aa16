// The operations on the 64-bit torus.
#include <algorithm>
#include <stdexcept>
#include <utility>

#include "systemc/kernels/operations.h"
#include "systemc/kernels/tests/every_level.h"
#include "systemc/kernels/tests/reference.h"

namespace torusdrive::kernels {
namespace {

using Words = std::vector<uint64_t>;

constexpr Shape PrivateShape(uint32_t k, uint32_t base_log, uint32_t levels) {
  return {1, 512, k, 23, 1, 4, 4, 64, 7, 2, base_log, levels};
}

class Operations64 : public EveryLevel {
 protected:
  Words AnyWords(size_t count) { return reference::AnyWords(random_, count); }

  // Checks every 37th word, an odd step that visits every lane of a vector.
  static void ExpectPrivateSwitchExact(const Shape& shape, const Words& key,
                                       const std::vector<Words>& samples) {
    const size_t words = shape.AccumulatorWords();
    std::vector<Words> outs(samples.size(), Words((shape.k + 1) * words, 1));
    std::vector<KeySwitchLane64> lanes(samples.size());
    for (size_t i = 0; i < lanes.size(); ++i) lanes[i] = {outs[i].data(), samples[i].data()};
    ThreadPool pool(samples.size());
    PrivateKeySwitch(lanes, key.data(), shape, pool);
    for (size_t lane = 0; lane < lanes.size(); ++lane) {
      std::vector<int64_t> digits;
      for (const uint64_t word : samples[lane]) {
        const auto more = reference::Digits(word, shape.private_base_log, shape.private_levels);
        digits.insert(digits.end(), more.begin(), more.end());
      }
      for (size_t i = 0; i < outs[lane].size(); i += 37) {
        __int128_t sum = 0;
        for (size_t row = 0; row < digits.size(); ++row) {
          sum -= __int128_t{digits[row]} * key[(i / words * digits.size() + row) * words + i % words];
        }
        ASSERT_EQ(outs[lane][i], static_cast<uint64_t>((sum % kModulus + kModulus) % kModulus))
            << shape.private_base_log << ' ' << lane << ' ' << i;
      }
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, Operations64, testing::ValuesIn(SupportedSimdLevels()), LevelTestName);

TEST_P(Operations64, ArithmeticWrapsAndTheSwitchFromPRoundsLikeADivision) {
  Words a = AnyWords(2003);
  for (const uint64_t high : {0U, 1U, 0x7FFF'FFFFU, 0xFFFF'FFFEU, 0xFFFF'FFFFU}) {
    for (uint64_t low = 0x7FFF'FFFE; low <= 0x8000'0002; ++low) a.push_back(high << 32 | low);
  }
  const Words b = AnyWords(a.size());
  Words sums = a, differences = a, scaled = a, lifted = a;
  Add(sums.data(), sums.data(), b.data(), a.size());
  Sub(differences.data(), differences.data(), b.data(), a.size());
  IntMult(scaled.data(), scaled.data(), -0x1'2345'6789, a.size());
  LiftToTorus(lifted.data(), lifted.data(), a.size());
  for (size_t i = 0; i < a.size(); ++i) {
    ASSERT_EQ(sums[i], a[i] + b[i]);
    ASSERT_EQ(differences[i], a[i] - b[i]);
    ASSERT_EQ(scaled[i], -(a[i] * 0x1'2345'6789));
    ASSERT_EQ(lifted[i], reference::Lift64(a[i])) << a[i];
  }
}

TEST_P(Operations64, DecomposeMatchesTheReferenceForEveryGadget) {
  Words words = AnyWords(101);
  for (uint64_t high = 1; high != 0; high *= 2) {
    for (uint64_t low = high; low != 0; low /= 2)
      words.push_back(random_() % 2 == 0 ? high - low : low - high);
    words.insert(words.end(), {high, (uint64_t{1} << 63) - high, (uint64_t{1} << 63) + high});
  }
  for (uint32_t base_log = 1; base_log <= kMaxDigitBits; ++base_log) {
    for (const uint32_t levels : {1U, 2U, 63 / base_log}) {
      Words digits(levels * words.size());
      Decompose(digits.data(), words.data(), words.size(), base_log, levels);
      for (size_t i = 0; i < words.size(); ++i) {
        size_t at = i;
        for (const int64_t digit : reference::Digits(words[i], base_log, levels)) {
          ASSERT_EQ(digits[at], reference::Residue(digit)) << words[i] << ' ' << base_log << ' ' << levels;
          at += words.size();
        }
      }
    }
  }
}

TEST_P(Operations64, RotatingACoefficientToTheFrontExtractsTheSameSample) {
  const Shape shape{1, 512, 2, 23, 1, 4, 4, 64};
  const Words accumulator = AnyWords(shape.AccumulatorWords());
  for (const uint32_t coefficient : {0, 1, 128, 511}) {
    const Words moved = reference::Rotate(accumulator, shape.N, 2 * shape.N - coefficient);
    Words rotated(shape.N);
    RingRot(rotated.data(), accumulator.data(), shape.N, 2 * shape.N - coefficient);
    EXPECT_EQ(rotated, Words(moved.begin(), moved.begin() + shape.N));
    Words sample(shape.ExtractedWords());
    SampleExtract(sample.data(), accumulator.data(), shape, coefficient);
    for (size_t i = 0; i < sample.size(); ++i) {
      const size_t degree = i % shape.N;
      ASSERT_EQ(sample[i], degree == 0 ? moved[i] : -moved[i + shape.N - 2 * degree])
          << coefficient << ' ' << i;
    }
  }
}

TEST(ModulusSwitch64, BodyTakesHalfOfTheMasksErrorsAndLosesHalfAStep) {
  // At N = 1024 a step is 2^53. The body's rounding then shows each unit that it gained or lost.
  constexpr uint64_t kStep = uint64_t{1} << 53;
  const std::pair<Words, std::vector<uint32_t>> cases[] = {
      {{5 * kStep}, {5}},
      {{5 * kStep - 1}, {4}},
      {{kStep / 2, 5 * kStep - kStep / 4}, {1, 5}},  // An error of half a step.
      {{kStep / 2, 5 * kStep - kStep / 4 - 1}, {1, 4}},
      {{1, 5 * kStep}, {0, 5}},                    // Half of -1 rounds to 0,
      {{1, kStep + 1, 5 * kStep}, {0, 1, 4}},      // but two such halves count,
      {{-1ULL, -1ULL, 5 * kStep - 1}, {0, 0, 5}},  // whatever their sign.
      {{-2ULL, 1, 5 * kStep - 1}, {0, 0, 5}},      // 2/2 + 0, though the errors add up to 1.
      {{0, -1ULL}, {0, 2047}},
  };
  for (const auto& [sample, expected] : cases) {
    std::vector<uint32_t> rotations(sample.size());
    ModulusSwitch(rotations.data(), sample.data(), sample.size(), 1024);
    EXPECT_EQ(rotations, expected) << testing::PrintToString(sample);
  }
}

TEST_P(Operations64, EachLaneOfAKeySwitchMatchesTheReference) {
  for (const Shape& shape : {Shape{37, 512, 1, 23, 1, 4, 4, 64}, Shape{1, 512, 2, 23, 1, 1, 63, 64},
                             Shape{16, 512, 1, 23, 1, 31, 2, 64}}) {
    const Words ksk = AnyWords(shape.KskWords());
    for (const unsigned count : {1, 2, 3, 8}) {
      std::vector<Words> extracted(count), outs(count, AnyWords(shape.SampleWords()));
      std::vector<KeySwitchLane64> lanes;
      for (Words& sample : extracted) {
        sample = AnyWords(shape.ExtractedWords());
        lanes.push_back({outs[lanes.size()].data(), sample.data()});
      }
      ThreadPool pool(count);
      KeySwitchMany(lanes, ksk.data(), shape, pool);
      for (size_t i = 0; i < count; ++i) {
        ASSERT_EQ(outs[i], reference::KeySwitch(shape, extracted[i], ksk)) << shape.n << ' ' << i;
      }
    }
  }
}

TEST_P(Operations64, PrivateKeySwitchMatchesTheReferenceForAnyKeyBytes) {
  const Words key = AnyWords(PrivateShape(2, 23, 1).PrivateKeyWords());
  for (const auto& [shape, count] :
       {std::pair{PrivateShape(1, 15, 2), 4}, {PrivateShape(2, 23, 1), 1}, {PrivateShape(1, 31, 2), 9}}) {
    std::vector<Words> samples(count);
    for (Words& sample : samples) sample = AnyWords(shape.ExtractedWords());
    ExpectPrivateSwitchExact(shape, key, samples);
  }
}

TEST_P(Operations64, PrivateKeySwitchHoldsTheLargestSums) {
  for (const uint32_t base_log : {23, 29, 31}) {
    const Shape shape = PrivateShape(1, base_log, 1);
    const uint64_t half = uint64_t{1} << 63;
    for (const uint64_t word : {uint64_t{0}, ~uint64_t{0}}) {
      ExpectPrivateSwitchExact(
          shape, Words(shape.PrivateKeyWords(), word),
          {Words(shape.ExtractedWords(), half), Words(shape.ExtractedWords(), half - 1)});
    }
  }
}

TEST(Operations64Errors, ShapesOfTheOtherWidthAndBadArgumentsAreRefused) {
  ThreadPool pool(1);
  EXPECT_THROW(Decompose<uint64_t>(nullptr, nullptr, 1, 16, 4), std::invalid_argument);
  EXPECT_THROW(Decompose<uint64_t>(nullptr, nullptr, 1, 32, 1), std::invalid_argument);
  EXPECT_THROW(SampleExtract<uint64_t>(nullptr, nullptr, kPaperShape), std::invalid_argument);
  EXPECT_THROW(SampleExtract<uint64_t>(nullptr, nullptr, kTfheRsShape, 2048), std::invalid_argument);
  EXPECT_THROW(KeySwitch<uint32_t>(nullptr, nullptr, nullptr, kTfheRsShape, pool), std::invalid_argument);
  EXPECT_THROW(PrivateKeySwitch({}, nullptr, kTfheRsShape, pool), std::invalid_argument);
}

}  // namespace
}  // namespace torusdrive::kernels
