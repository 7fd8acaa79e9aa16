// The driver's own promises. The Rust tests check the transforms against tfhe-ntt.
#include "rtl/sim/ntt_core.h"

#include <endian.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <random>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

namespace torusdrive::rtl {
namespace {

constexpr uint64_t kP = 0xffff'ffff'0000'0001;
constexpr unsigned kLogN = 9;
constexpr size_t kN = size_t{1} << kLogN;

std::vector<uint64_t> RandomWords(unsigned seed) {
  std::mt19937_64 random(seed);
  std::vector<uint64_t> words(2 * kN);
  for (uint64_t& word : words) word = random() % kP;
  return words;
}

NttPair PairOf(std::vector<uint64_t>& words, Direction direction = Direction::kForward) {
  return {direction, kLogN, words.data(), words.data() + kN};
}

void ExpectRoundTripScalesByN(NttCore& core, unsigned seed) {
  std::vector<uint64_t> words = RandomWords(seed);
  std::vector<uint64_t> expected = words;
  for (uint64_t& word : expected) word = static_cast<unsigned __int128>(word) * kN % kP;
  core.Run({PairOf(words)});
  core.Run({PairOf(words, Direction::kInverse)});
  EXPECT_EQ(words, expected);
}

// The bad pair comes second, to show that the good one before it is left alone.
void ExpectRefusal(const NttPair& bad, const std::string& message) {
  NttCore core;
  std::vector<uint64_t> good = RandomWords(1);
  try {
    core.Run({PairOf(good), bad});
    ADD_FAILURE() << "accepted, in spite of: " << message;
  } catch (const std::invalid_argument& error) {
    EXPECT_EQ(error.what(), "NTT pair 1: " + message);
  }
  EXPECT_EQ(good, RandomWords(1));
  ExpectRoundTripScalesByN(core, 2);
}

TEST(NttCore, HasThePapersGeometry) {
  EXPECT_EQ(NttCore::Geometry().butterflies, 32U);
  EXPECT_EQ(NttCore::Geometry().stream_words, 16U);
  EXPECT_EQ(NttCore::Geometry().min_log_n, 9U);
  EXPECT_EQ(NttCore::Geometry().max_log_n, 14U);
}

TEST(NttCore, RefusesSizesOutOfRange) {
  std::vector<uint64_t> words = RandomWords(3);
  for (const unsigned log_n : {0U, 8U, 15U, 64U}) {
    NttPair pair = PairOf(words);
    pair.log_n = log_n;
    ExpectRefusal(pair, "log2 N is " + std::to_string(log_n) + ", but the core takes 9 to 14");
  }
}

TEST(NttCore, RefusesNullBuffers) {
  std::vector<uint64_t> words = RandomWords(3);
  ExpectRefusal({Direction::kForward, kLogN, nullptr, words.data()}, "the first buffer is null");
  ExpectRefusal({Direction::kInverse, kLogN, words.data(), nullptr}, "the second buffer is null");
}

TEST(NttCore, RefusesAWordThatIsNotBelowP) {
  std::vector<uint64_t> words = RandomWords(3);
  words.back() = kP;
  ExpectRefusal(PairOf(words),
                "word 511 of the second polynomial is 18446744069414584321, "
                "which is not below p = 18446744069414584321");
}

TEST(NttCore, NoPairsGiveNoCycles) { EXPECT_TRUE(NttCore().Run({}).empty()); }

TEST(NttCore, CyclesDoNotDependOnEarlierCalls) {
  NttCore core;
  std::vector<uint64_t> a = RandomWords(1);
  std::vector<uint64_t> b = RandomWords(2);
  std::vector<uint64_t> c = RandomWords(3);
  const std::vector<NttPair> pairs{PairOf(a), PairOf(b, Direction::kInverse), PairOf(c)};
  const std::vector<uint64_t> first = core.Run(pairs);
  ASSERT_EQ(first.size(), pairs.size());
  EXPECT_EQ(core.Run(pairs), first);
  EXPECT_EQ(core.Run(pairs), first);
}

TEST(NttCore, WritesAWaveformOfItsFirstCycles) {
  const std::string path = testing::TempDir() + "ntt-core-" + std::to_string(getpid()) + ".fst";
  NttCore core({16, path, 50});
  ExpectRoundTripScalesByN(core, 1);
  // After a byte for its type, FST's header has its own length, the first time and the last time.
  uint64_t header[3] = {};
  std::ifstream(path, std::ios::binary).ignore().read(reinterpret_cast<char*>(header), sizeof header);
  std::remove(path.c_str());
  EXPECT_EQ(be64toh(header[0]), 329);
  EXPECT_EQ(be64toh(header[2]), 2 * 50 - 1);
}

TEST(NttCore, InstancesRunOnSeveralThreadsAtOnce) {
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (unsigned t = 0; t < 4; ++t) {
    threads.emplace_back([t] {
      NttCore core;
      for (unsigned i = 0; i < 20; ++i) ExpectRoundTripScalesByN(core, 100 * t + i);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST(NttCore, OutlivesTheThreadThatMadeItAndOtherInstances) {
  NttCore core;
  std::thread([&core] { core = NttCore(); }).join();
  ExpectRoundTripScalesByN(core, 1);
  NttCore().Run({});
  NttCore moved = std::move(core);
  ExpectRoundTripScalesByN(moved, 2);
}

}  // namespace
}  // namespace torusdrive::rtl
