// Shapes, SIMD levels, the thread pool and buffers.
#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <fstream>
#include <new>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "systemc/kernels/huge_buffer.h"
#include "systemc/kernels/simd.h"
#include "systemc/kernels/thread_pool.h"
#include "systemc/protocol/shape.h"

namespace torusdrive::kernels {
namespace {

TEST(Shape, PaperKeysHaveThePapersSizes) {
  EXPECT_EQ(WhyUnsupported(kPaperShape).view(), "");
  EXPECT_EQ(kPaperShape.BknttWords() * 8, 2'097'152'000U);
  EXPECT_EQ(kPaperShape.KskWords() * 4, 367'460'352U);
  EXPECT_EQ(kPaperShape.SampleWords() * 4, 3204U);
}

TEST(Shape, SixtyFourBitKeysHaveTheProtocolsSizes) {
  EXPECT_EQ(WhyUnsupported(kTfheRsShape).view(), "");
  EXPECT_EQ(WhyUnsupported(kLookupShape).view(), "");
  EXPECT_EQ(kTfheRsShape.RegisterWords() * kTfheRsShape.WordBytes(), 2049U * 8);
  EXPECT_EQ(kTfheRsShape.PrivateKeyWords(), 0U);
  EXPECT_EQ(kLookupShape.PrivateKeyWords(), 2U * 2049 * 2 * 2 * 2048);
  EXPECT_EQ(kLookupShape.SelectorWords(), 2U * 2 * 2 * 2048);
}

TEST(Shape, ReasonNamesTheFieldAndItsValue) {
  const std::pair<Shape, std::string> cases[] = {
      {{0, 1024, 1, 6, 5, 3, 7}, "n = 0"},
      {{4097, 1024, 1, 6, 5, 3, 7}, "n = 4097"},
      {{64, 256, 1, 6, 5, 3, 7}, "N = 256"},
      {{64, 1536, 1, 6, 5, 3, 7}, "N = 1536"},
      {{64, 32768, 1, 6, 5, 3, 7}, "N = 32768"},
      {{64, 1024, 0, 6, 5, 3, 7}, "k = 0"},
      {{64, 1024, 5, 6, 5, 3, 7}, "k = 5"},
      {{64, 1024, 1, 0, 5, 3, 7}, "base_log = 0"},
      {{64, 1024, 1, 8, 4, 3, 7}, "base_log = 8 and levels = 4"},
      {{64, 1024, 1, 0x8000'0001, 2, 3, 7}, "base_log = 2147483649"},
      {{64, 1024, 1, 6, 5, 3, 0}, "ks_base_log = 3 and ks_levels = 0"},
      // 2^11 terms of 2^21 * 2^31 make 2^63, just over p/2.
      {{64, 1024, 1, 22, 1, 3, 7}, "base_log = 22 is too large"},
      {{64, 1024, 1, 6, 5, 3, 7, 48}, "torus_bits = 48"},
      {{64, 1024, 1, 16, 4, 3, 7, 64}, "base_log = 16 and levels = 4"},
      {{64, 1024, 1, 32, 1, 3, 7, 64}, "base_log = 32"},
      {{64, 1024, 1, 6, 5, 3, 7, 32, 7, 2, 15, 2}, "torus_bits = 32 has no circuit"},
      {{64, 1024, 1, 6, 5, 3, 7, 64, 7, 0, 15, 2}, "circuit_base_log = 7 and circuit_levels = 0"},
      {{64, 1024, 1, 6, 5, 3, 7, 64, 7, 2, 0, 0}, "private_base_log = 0"},
  };
  for (const auto& [shape, start] : cases) {
    EXPECT_EQ(WhyUnsupported(shape).view().substr(0, start.size()), start);
  }
  EXPECT_EQ(WhyUnsupported({64, 1024, 1, 21, 1, 3, 7}).view(), "");
}

TEST(Simd, NamesParseBack) {
  for (const char* name : {"avx512", "avx2", "portable"})
    EXPECT_EQ(SimdLevelName(ParseSimdLevel(name)), name);
  EXPECT_THROW(ParseSimdLevel("sse4"), std::invalid_argument);
}

TEST(Simd, ForcingALevelThatTheCpuLacksIsRefusedAndChangesNothing) {
  const SimdLevel fastest = SupportedSimdLevels().front();
  EXPECT_EQ(ActiveSimdLevel(), fastest);
  ForceSimdLevel(SimdLevel::kPortable);
  hwy::SetSupportedTargetsForTest(HWY_SCALAR);
  EXPECT_EQ(SupportedSimdLevels(), std::vector<SimdLevel>{SimdLevel::kPortable});
  EXPECT_THROW(ForceSimdLevel(SimdLevel::kAvx2), std::invalid_argument);
  EXPECT_EQ(ActiveSimdLevel(), SimdLevel::kPortable);
  hwy::SetSupportedTargetsForTest(0);
  ForceSimdLevel(fastest);
}

TEST(ThreadPool, RunsEachTaskOnceEvenWithSeveralCallers) {
  for (const unsigned threads : {1, 2, 5}) {
    ThreadPool pool(threads);
    const auto call = [&pool] {
      for (unsigned job = 0; job < 2000; ++job) {
        std::vector<int> runs(job % 150);
        pool.Run(runs.size(), [&](unsigned task) { ++runs[task]; });
        ASSERT_EQ(runs, std::vector<int>(runs.size(), 1));
      }
    };
    std::thread other(call);
    call();
    other.join();
  }
}

bool IsAsleep(pid_t thread) {
  std::ifstream stat("/proc/self/task/" + std::to_string(thread) + "/stat");
  std::string line;
  std::getline(stat, line);
  return line.find(") S ") != std::string::npos;
}

// A worker that never sleeps, or never wakes, ends this test by the suite's time limit.
TEST(ThreadPool, WorkerSleepsWhenIdleAndWakesForTheNextJob) {
  ThreadPool pool(2);
  const pid_t caller = gettid();
  for (int job = 0; job < 3; ++job) {
    std::atomic<int> started{0};
    pid_t worker = 0;
    pool.Run(2, [&](unsigned) {
      if (gettid() != caller) worker = gettid();
      for (++started; started < 2;) std::this_thread::yield();
    });
    ASSERT_NE(worker, 0);
    while (!IsAsleep(worker)) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

TEST(ThreadPool, ExceptionReachesTheCallerAfterAllTasksEnd) {
  ThreadPool pool(3);
  std::atomic<int> runs{0};
  const auto failing = [&](unsigned) {
    ++runs;
    throw std::bad_alloc();
  };
  EXPECT_THROW(pool.Run(8, failing), std::bad_alloc);
  EXPECT_EQ(runs, 8);
  pool.Run(8, [&](unsigned) { ++runs; });
  EXPECT_EQ(runs, 16);
}

TEST(ThreadPool, CountsPastTheLimitsAreRefused) {
  EXPECT_THROW(ThreadPool(0), std::invalid_argument);
  EXPECT_THROW(ThreadPool(ThreadPool::kMaxThreads + 1), std::invalid_argument);
}

TEST(HugeBuffer, StartsZeroedAndMovesWithItsContents) {
  HugeBuffer first(100);
  EXPECT_EQ(first.As<char>()[99], 0);
  first.As<char>()[99] = 7;
  HugeBuffer second(1);
  second = std::move(first);
  EXPECT_EQ(second.bytes(), 100U);
  EXPECT_EQ(second.As<char>()[99], 7);
}

TEST(HugeBuffer, ImpossibleSizeIsAnException) { EXPECT_THROW(HugeBuffer(~size_t{0} / 2), std::bad_alloc); }

}  // namespace
}  // namespace torusdrive::kernels
