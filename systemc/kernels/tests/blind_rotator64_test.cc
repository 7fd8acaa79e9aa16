// Both kinds of CMux on the 64-bit torus.
#include <stdexcept>

#include "systemc/kernels/blind_rotator.h"
#include "systemc/kernels/integer_cmux.h"
#include "systemc/kernels/operations.h"
#include "systemc/kernels/tests/every_level.h"
#include "systemc/kernels/tests/owning_rotator.h"
#include "systemc/kernels/tests/reference.h"

namespace torusdrive::kernels {
namespace {

using Words = std::vector<uint64_t>;
using Rotations = std::vector<uint32_t>;

constexpr Shape RingShape(uint32_t n, uint32_t N, uint32_t k, uint32_t base_log, uint32_t levels) {
  return {n, N, k, base_log, levels, 4, 4, 64};
}

// From coefficients modulo p.
Words MakeBkntt(const Shape& shape, Words key) {
  const uint64_t scale = reference::Inverse(shape.N);
  for (uint64_t& word : key) word = reference::Mul(word, scale);
  for (size_t start = 0; start < key.size(); start += shape.N) ForwardNtt(&key[start], shape.N);
  return key;
}

// The integer path's CMux, checked against schoolbook products in every `step`th word.
Words CheckedCmux(const Shape& shape, const uint64_t* key, const uint64_t* ggsw, const Words& a,
                  const Words& b, size_t step) {
  ThreadPool pool(1);
  Words out(a.size());
  IntegerCmux<uint64_t>(shape, pool).Select(out.data(), ggsw, a.data(), b.data());
  const std::vector<int64_t> digits = reference::CmuxDigits(shape, a, b);
  for (size_t i = 0; i < a.size() && !testing::Test::HasFailure(); i += step) {
    EXPECT_EQ(out[i], a[i] + reference::Lift64(reference::ProductWord(shape, digits, key, i))) << i;
  }
  return out;
}

class Rotator64 : public EveryLevel {
 protected:
  struct Lane {
    Words accumulator;
    Rotations rotations;
  };

  Words RandomWords(size_t count) { return reference::RandomWords<uint64_t>(random_, count); }

  std::vector<Lane> RandomLanes(const Shape& shape, size_t count) {
    std::vector<Lane> lanes(count);
    for (Lane& lane : lanes) {
      lane = {RandomWords(shape.AccumulatorWords()), reference::RandomWords<uint32_t>(random_, shape.n)};
    }
    return lanes;
  }

  // A rotation by N makes the difference -2 * accumulator, so this lane has the same digit everywhere.
  static Lane LaneWithDigit(const Shape& shape, uint64_t digit) {
    return {Words(shape.AccumulatorWords(), -(digit << (63 - shape.base_log))), Rotations(shape.n, shape.N)};
  }

  static void ExpectExact(const Shape& shape, const Words& key, const std::vector<Lane>& starts,
                          uint64_t fallbacks) {
    SCOPED_TRACE(testing::Message() << "N " << shape.N << ", k " << shape.k << ", gadget " << shape.base_log
                                    << " x " << shape.levels << ", " << starts.size() << " lanes");
    const Words bkntt = MakeBkntt(shape, key);
    std::vector<Lane> ends = starts;
    for (auto& [words, rotations] : ends) {
      for (size_t i = 0; i < shape.n; ++i) {
        const size_t at = i * shape.GgswWords();
        words = CheckedCmux(shape, &key[at], &bkntt[at], words,
                            reference::Rotate(words, shape.N, rotations[i]), shape.N / 8 + 1);
      }
    }
    for (const unsigned threads : {1, 2, 3, 7}) {
      ThreadPool pool(threads);
      OwningRotator<uint64_t> rotator(shape, bkntt.data(), pool);
      std::vector<Lane> states = starts;
      std::vector<BlindRotator64::Lane> lanes(states.size());
      for (size_t i = 0; i < lanes.size(); ++i)
        lanes[i] = {states[i].accumulator.data(), states[i].rotations.data()};
      rotator.RunMany(lanes, 0, 1);
      rotator.RunMany(lanes, 1, shape.n);
      for (size_t i = 0; i < lanes.size(); ++i) {
        ASSERT_EQ(states[i].accumulator, ends[i].accumulator) << threads << " threads, lane " << i;
      }
      EXPECT_EQ(rotator.fallbacks(), fallbacks) << threads << " threads";
    }
  }

  void ExpectExactWithRandomKey(const Shape& shape, size_t copies, size_t lanes = 1) {
    EXPECT_EQ(KeyCopyBytes(shape), copies * shape.BknttWords() * 8) << shape.N << ' ' << shape.base_log;
    const Words key = RandomWords(shape.BknttWords());
    ExpectExact(shape, key, RandomLanes(shape, lanes), copies == 0 ? lanes * shape.n : 0);
  }
};

INSTANTIATE_TEST_SUITE_P(, Rotator64, testing::ValuesIn(SupportedSimdLevels()), LevelTestName);

TEST_P(Rotator64, SelectorsOfAnyBytesGiveTheSchoolbookProductInEveryWord) {
  const Shape shape = Shape{1, 512, 1, 15, 2, 4, 4, 64, 7, 2, 15, 2}.ForSelectors();
  const Words selector = reference::AnyWords(random_, shape.GgswWords());
  Words key;
  for (size_t start = 0; start < selector.size(); start += shape.N) {
    const Words polynomial = reference::Interpolate(&selector[start], shape.N);
    key.insert(key.end(), polynomial.begin(), polynomial.end());
  }
  Words a = reference::AnyWords(random_, shape.AccumulatorWords());
  Words b = reference::AnyWords(random_, shape.AccumulatorWords());
  const Words expected = CheckedCmux(shape, key.data(), selector.data(), a, b, 1);

  ThreadPool pool(3);
  IntegerCmux<uint64_t> cmux(shape, pool);
  cmux.Select(b.data(), selector.data(), a.data(), b.data());
  EXPECT_EQ(b, expected);
  b = a;
  const uint32_t rotation = 77;
  cmux.Rotate(a.data(), selector.data(), rotation);
  OwningRotator<uint64_t>(shape, selector.data(), pool).Run(b.data(), &rotation, 0, 1);
  EXPECT_EQ(a, b);
}

TEST_P(Rotator64, FftIsExactAtEveryRingDegree) {
  for (uint32_t N = kMinRingDegree; N <= kMaxRingDegree; N *= 2) {
    ExpectExactWithRandomKey(RingShape(2, N, 1, 23, 1), 4);
    ExpectExactWithRandomKey(RingShape(2, N, 1, 15, 2), 3);
  }
}

TEST_P(Rotator64, FftIsExactForOtherGadgetsAndMaskCounts) {
  ExpectExactWithRandomKey(RingShape(1, 512, 1, 1, 31), 3);
  ExpectExactWithRandomKey(RingShape(2, 512, 4, 23, 1), 4);
  ExpectExactWithRandomKey(RingShape(2, 2048, 2, 10, 3), 3);
  ExpectExactWithRandomKey(RingShape(2, 2048, 4, 18, 1), 4);
  // The widest digits that each number of limbs takes.
  ExpectExactWithRandomKey(RingShape(2, 1024, 1, 19, 1), 3);
  ExpectExactWithRandomKey(RingShape(2, 1024, 1, 25, 1), 4);
}

TEST_P(Rotator64, GadgetsTooWideForDoublesTakeTheIntegerPath) {
  ExpectExactWithRandomKey(RingShape(2, 1024, 1, 26, 1), 0, 3);
  ExpectExactWithRandomKey(RingShape(1, 16384, 4, 31, 2), 0);
  ExpectExactWithRandomKey(RingShape(2, 512, 2, 7, 9), 0);
}

TEST_P(Rotator64, EachLaneOfABatchIsExact) {
  for (const size_t lanes : std::initializer_list<size_t>{0, 1, 2, 3, 4, 5, 8, kManyLanes}) {
    ExpectExactWithRandomKey(RingShape(2, 2048, 1 + lanes % 2, 23, 1), 4, lanes);
  }
}

TEST_P(Rotator64, EdgeWordsAndRotationsAreExact) {
  const Rotations rotations = {1, 0, 7, 2047, 2048, 2049, 4095, 4096};
  for (const Shape& shape : {RingShape(1, 2048, 1, 23, 1), RingShape(1, 2048, 1, 15, 2)}) {
    std::vector<Lane> lanes(rotations.size());
    for (size_t i = 0; i < lanes.size(); ++i) {
      lanes[i] = {reference::AnyWords(random_, shape.AccumulatorWords()), {rotations[i]}};
    }
    ExpectExact(shape, reference::AnyWords(random_, shape.BknttWords()), lanes, 0);
  }
}

TEST_P(Rotator64, ProductsAtTheEdgesOfTheModulusAreExact) {
  // With one digit that is not 0, the products are the key's own words, times that digit.
  for (const Shape& shape : {RingShape(1, 512, 1, 23, 1), RingShape(1, 512, 1, 15, 1)}) {
    std::vector<Lane> lanes;
    for (const int64_t digit : {1, -1, 2, 1 << (shape.base_log - 1)}) {
      lanes.push_back(LaneWithDigit(shape, 0));
      lanes.back().accumulator[0] = LaneWithDigit(shape, digit).accumulator[0];
    }
    ExpectExact(shape, reference::AnyWords(random_, shape.BknttWords()), lanes, 0);
  }
}

TEST_P(Rotator64, OnlyTheLanesWithTooLargeASumInSomeLimbFallBack) {
  // Only the bodies' column is crafted, so the masks pass the guards, and must be undone all the same.
  const Shape shape = RingShape(1, 2048, 1, 23, 1);
  for (const int shift : {0, 16, 32, 48}) {
    Words key = RandomWords(shape.BknttWords());
    for (size_t i = 0; i < key.size(); ++i) {
      if (i / shape.N % 2 == 1) key[i] = (0x7FFF - (key[i] & 0xF)) << shift;
    }
    std::vector<Lane> lanes = RandomLanes(shape, 3);
    // The sums reach just over 2^46 and nearly 2^49, which both still round well.
    lanes[0] = LaneWithDigit(shape, 0x8'1000);
    lanes[2] = LaneWithDigit(shape, 1 << 22);
    ExpectExact(shape, key, lanes, 2);
    ExpectExact(shape, key, {LaneWithDigit(shape, 0x7'F000)}, 0);
  }
}

TEST_P(Rotator64, RoundingGuardFiresWhereLargeTermsCancel) {
  // The mask's row and the body's each sum to about 2^51, with opposite signs.
  const Shape shape = RingShape(1, 16384, 1, 23, 1);
  Words key = RandomWords(shape.BknttWords());
  for (size_t i = 0; i < key.size(); ++i) {
    const auto size = static_cast<int64_t>(0x7FFF - (key[i] & 0xF));
    key[i] = reference::Residue(i < shape.AccumulatorWords() ? size : -size);
  }
  ExpectExact(shape, key, {LaneWithDigit(shape, (1 << 22) - 1)}, 1);
}

TEST(Rotator64Errors, ShapesOfTheOtherWidthAreRefused) {
  ThreadPool pool(1);
  EXPECT_THROW(BlindRotator64(kPaperShape, nullptr, nullptr, pool), std::invalid_argument);
  EXPECT_THROW(BlindRotator(kTfheRsShape, nullptr, nullptr, pool), std::invalid_argument);
  EXPECT_THROW(IntegerCmux<uint64_t>(kTfheRsShape.ForSelectors(), pool), std::invalid_argument);
}

}  // namespace
}  // namespace torusdrive::kernels
