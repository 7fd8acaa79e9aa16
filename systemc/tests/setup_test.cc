// What needs no simulation: board files, options, the log and the allocator of addresses.
#include <gmock/gmock.h>
#include <spdlog/spdlog.h>

#include <map>
#include <random>

#include "systemc/boards/board.h"
#include "systemc/firmware/numbering.h"
#include "systemc/firmware/range_allocator.h"
#include "systemc/platform/cores/verilated_core.h"
#include "systemc/platform/engine.h"
#include "systemc/platform/log.h"
#include "systemc/tests/board_text.h"

namespace torusdrive::engine::test {
namespace {

using testing::HasSubstr;

template <typename Work>
std::string ErrorOf(const Work& work) {
  try {
    work();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "no error";
}

std::string ErrorOfBoard(const std::string& text) {
  return ErrorOf([&] { LoadBoard(TemporaryFile(text).path()); });
}

TEST(BoardFile, MayHaveAByteOrderMarkAndCrlf) {
  std::string text = "\xEF\xBB\xBF";
  for (const char c : PaperBoardWith({{"mulmod64", "mulmod64 = 8"}, {"busy_watts", "busy_watts = 50"}})) {
    text += c == '\n' ? "\r\n" : std::string(1, c);
  }
  const Board board = LoadBoard(TemporaryFile(text).path());
  EXPECT_EQ(board.lanes[0], 8U);
  EXPECT_EQ(board.busy_watts, 50);
  EXPECT_EQ(board.clock_hz, 200'000'000U);
}

TEST(BoardFile, MayLeaveOutIdlePowerAndPaging) {
  const Board board = LoadBoard(
      TemporaryFile(PaperBoardWith({{"idle_watts", ""}, {"swap_bytes", ""}, {"bytes", "bytes = 100_000"}}))
          .path());
  EXPECT_EQ(board.paged_bytes, 100'000U);
  EXPECT_EQ(board.swap_bytes, 17'179'869'184U);
}

TEST(BoardFile, OfVersion1StillOpens) {
  const Board board = LoadBoard(OLD_BOARDS "1.toml");
  EXPECT_EQ(board.butterflies, 32U);
  EXPECT_THAT(board.lanes, testing::Each(64U));
  EXPECT_EQ(board.operation_cycles, 40U);
  EXPECT_NEAR(11.0 * static_cast<double>(board.CyclesOf(hal::Work::kDecode)), 4350 + 3 * 6764, 11);
  EXPECT_EQ(board.families.size(), 2U);
}

TEST(BoardFile, OfVersion2IsStillThePapersWithoutOurExtensions) {
  const Board board = LoadBoard(OLD_BOARDS "2.toml");
  EXPECT_TRUE(board.is_paper);
  EXPECT_EQ(board.instructions, 0xFF);
  ASSERT_EQ(board.families.size(), 2U);
  for (const wire::KeySetFamily& family : board.families) EXPECT_EQ(family.most.torus_bits, 32);
}

TEST(BoardFile, IsThePapersWhileOnlyItsNameAndLayoutDiffer) {
  const auto board = [](const char* key, const char* line) {
    return LoadBoard(TemporaryFile(PaperBoardWith({{key, line}})).path());
  };
  EXPECT_TRUE(board("name", "name = 'mine'").is_paper);
  const TemporaryFile third(ModelledBoardWith({{"version", "version = 3"}, {R"(  "blindrotate",)", ""}}));
  EXPECT_TRUE(LoadBoard(third.path()).is_paper);
  EXPECT_TRUE(board("clock_hz", "\nclock_hz=200000000 # The same.").is_paper);
  EXPECT_FALSE(board("clock_hz", "clock_hz = 200000001").is_paper);
  EXPECT_NE(board("decomp", "decomp = 32").digest, board("rotate", "rotate = 32").digest);
}

TEST(BoardFile, AnErrorNamesTheKey) {
  const char* const cases[][3] = {
      {"decomp", "decomp = 0", "module_processor.lanes.decomp is 0"},
      {"decomp", "decomp = -1", "module_processor.lanes.decomp is -1"},
      {"decomp", "decomp = 1.5", "module_processor.lanes.decomp must be an integer"},
      {"rotate", "rotale = 64", "module_processor.lanes.rotate is missing; beside it are: rotale"},
      {"decomp", "decomp = 64\nturbo = true", "module_processor.lanes.turbo is not a known key"},
      {"butterflies", "butterflies = 48",
       "module_processor.butterflies is 48, but must be one of 16, 32, 64"},
      {"cycles_per_beat", "cycles_per_beat = 0.5",
       "module_processor.cycles_per_beat must be a number from 1"},
      {"cycles_per_beat", "cycles_per_beat = inf", "module_processor.cycles_per_beat"},
      {"cmux_lanes", "cmux_lanes = 6", "cmux_lanes is 6, but must be 0, or a power of two"},
      {"levels", "levels = [1, 2]\nblind_rotation = 'ap'", "key_sets[0].blind_rotation takes only"},
      {"butterflies", "butterflies = 32\nqueue_depth = 4", "module_processor.queue_depth needs version = 5"},
      {"count", "count = 0", "data_movers.count is 0"},
      {"overlap", "overlap = 1", "data_movers.overlap must be true or false"},
      {"step_cycles", "step_cycles = 1\noperand_cycles = 1",
       "central_processor.operand_cycles is not a known key"},
      {"idle_watts", "idle_watts = 60", "idle_watts must be a number from 0"},
      {"clock_hz", "clock_hz = 200_000_000\nfan = 1", "fan is not a known key"},
      {"clock_hz", "clock_hz = = 1", "line 10"},
      {"version", "version = 6\nfan = 1", "version is 6, but this torusdrive reads only up to version 5"},
      {"version", "version = 0", "version is 0"},
      {"version", "version = '1'", "version must be an integer from 1 to 2147483647, without quotes"},
      {"swap_bytes", "swap_bytes = -4096", "ssd.swap_bytes is -4096"},
      {"swap_bytes", "swap_bytes = 5000", "ssd.swap_bytes is 5000, but must be a multiple of 4096"},
      {"swap_bytes", "swap_byte = 0", "ssd.swap_byte is not a known key"},
      {"bytes", "bytes = 65536\npaged_bytes = 4096", "main_memory.paged_bytes is 4096"},
      {"bytes", "bytes = 65536\npaged_bytes = 69632", "must be from 8192 to 65536"},
      {"name", "name = 7", "name must be"},
      {"busy_watts", "busy_watts = nan", "busy_watts"},
      {"instructions", "instructions = ['return', 'jump']", "\"jump\""},
      {"instructions", "instructions = ['move']", "must list \"return\""},
      {"max_extent_bytes", "max_extent_bytes = 300_000", "multiple of 4096"},
      {"log_polynomial_size", "log_polynomial_size = [9, 15]", "key_sets[0].log_polynomial_size is 15"},
      {"levels", "levels = [5, 4]", "key_sets[0].levels is 4"},
      {"torus_bits", "torus_bits = 48", "key_sets[2].torus_bits must be 32 or 64"},
      {"levels", "levels = [1, 2]\ncircuit_levels = [0, 1]", "key_sets[0].torus_bits must be 64"},
      {"private_levels", "", "key_sets[2].private_levels is missing"},
      {"circuit_levels", "circuit_levels = [0, 63]", "but key_sets[2].* need"},
      {"max_scan_extents", "max_scan_extents = 262_145", "limits.max_scan_extents is 262145"},
      {"levels", "levels = 5", "[least, most]"},
      {"levels", "levels = [1, 31]", "cache.bytes is 6291456"},
  };
  for (const auto& [key, line, error] : cases) {
    EXPECT_THAT(ErrorOfBoard(PaperBoardWith({{key, line}})), HasSubstr(error));
  }
}

TEST(BoardFile, MustBeASmallShallowRegularFile) {
  EXPECT_THAT(ErrorOf([] { LoadBoard("papre"); }), HasSubstr("board \"papre\": No such file"));
  EXPECT_THAT(ErrorOf([] { LoadBoard(std::filesystem::temp_directory_path()); }),
              HasSubstr("not a regular file"));
  EXPECT_THAT(ErrorOfBoard({"\xFF\xFE#\0", 4}), HasSubstr("save it as UTF-8"));
  EXPECT_THAT(ErrorOfBoard(""), HasSubstr("name is missing"));
  EXPECT_THAT(ErrorOfBoard(std::string(70'000, '\n')), HasSubstr("larger than 65536"));
  EXPECT_THAT(ErrorOfBoard("a = " + std::string(900, '[')), HasSubstr("line 1"));
  std::string dotted;
  for (int i = 0; i < 30'000; ++i) dotted += "a.";
  EXPECT_THAT(ErrorOfBoard(dotted + "a = 1"), HasSubstr("nest too deeply"));
}

TEST(Options, AnErrorNamesTheOption) {
  const auto error = [](void (*change)(Options&)) {
    Options options;
    options.namespace_blocks = 1024;
    change(options);
    return ErrorOf([&] { const Engine engine(sc_core::sc_gen_unique_name("engine"), options); });
  };
  EXPECT_THAT(error([](Options& o) { o.fidelity = wire::Fidelity::kHardware; }), HasSubstr("fidelity is 0"));
  EXPECT_THAT(error([](Options& o) { o.namespace_blocks = 1; }), HasSubstr("has 1 blocks"));
  EXPECT_THAT(error([](Options& o) { o = {"paper", wire::Fidelity::kNative, "", 1, 2, 0, "", 0, "waves"}; }),
              HasSubstr("no waveform"));
  EXPECT_THAT(error([](Options& o) { o.simd = "mmx"; }), HasSubstr("mmx"));
  EXPECT_THAT(error([](Options& o) { o.threads = 2000; }), HasSubstr("2000"));
  EXPECT_THAT(error([](Options& o) { o.board = "none"; }), HasSubstr("\"none\""));
}

TEST(VerilatedCore, RefusesRtlThatTakesOtherCyclesThanInCalibration) {
  const Board board = LoadBoard("paper", {"module_processor.cmux_lanes = 0"});
  const Board other =
      LoadBoard("paper", {"module_processor.cmux_lanes = 0", "module_processor.butterflies = 16"});
  const Shape shape{1, 512, 1, 8, 2, 4, 3};
  const std::vector<uint64_t> key(shape.BknttWords());
  const auto error = [&](const Board& calibrated) {
    kernels::ThreadPool pool(1);
    Driver driver(calibrated, {});
    Calibration calibration(calibrated, driver);
    std::vector<uint32_t> accumulator(shape.AccumulatorWords()), rotations{1, 0};
    wire::Counters tally{};
    return ErrorOf([&] {
      MakeVerilatedCore(board, {}, driver, calibration, pool)
          ->Rotate({shape, key.data(), 0}, {{accumulator.data(), rotations.data()}}, 0, 1,
                   {tally, [] {}, [](size_t) {}});
    });
  };
  EXPECT_EQ(error(board), "no error");
  EXPECT_THAT(error(other), HasSubstr("cycles must not depend on the data"));
}

TEST(Ring, MultipliesAsWellWithout128BitIntegers) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 2000; ++round) {
    const Ring ring{9, random() >> random() % 62 | 3, 0};
    const uint64_t a = random(), b = random();
    ASSERT_EQ(ring.MultiplyByDoubling(a, b), static_cast<uint64_t>(__uint128_t{a} * b % ring.modulus));
  }
}

TEST(Log, FollowsTheProgramsLevel) {
  testing::internal::CaptureStderr();
  spdlog::set_level(spdlog::level::err);
  LogWarning("first");
  LogCritical("second");
  spdlog::set_level(spdlog::level::warn);
  LogWarning("third");
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::AllOf(testing::Not(HasSubstr("first")), HasSubstr("second"), HasSubstr("third")));
}

TEST(Numbering, TellsApartIdsThatShareTheirLowBitsAndSamplesFromTables) {
  firmware::Numbering numbering(512);
  for (int pass = 0; pass < 2; ++pass) {
    for (uint32_t i = 0; i < 512; ++i) ASSERT_EQ(numbering.NumberOf(i / 2 << 24, i % 2 != 0), i);
  }
  EXPECT_EQ(numbering.size(), 512U);
}

TEST(RangeAllocator, TakesTheFirstOfTheSmallestGapsThatFit) {
  constexpr uint64_t kSize = 300;
  firmware::RangeAllocator allocator(0, kSize);
  std::vector<bool> used(kSize);
  std::vector<std::pair<uint64_t, uint64_t>> taken;
  std::mt19937 random(1);
  for (int step = 0; step < 20'000; ++step) {
    if (!taken.empty() && random() % 2 == 0) {
      std::swap(taken[random() % taken.size()], taken.back());
      const auto [address, bytes] = taken.back();
      taken.pop_back();
      allocator.Give(address, bytes);
      for (uint64_t i = 0; i < bytes; ++i) used[address + i] = false;
      continue;
    }
    const uint64_t bytes = random() % 9 + 1;
    std::optional<uint64_t> best;
    for (uint64_t start = 0, end = 0, least = UINT64_MAX; start < kSize; start = ++end) {
      while (end < kSize && !used[end]) ++end;
      if (end - start < bytes || end - start >= least) continue;
      best = start;
      least = end - start;
    }
    ASSERT_EQ(allocator.Take(bytes), best);
    if (!best) continue;
    taken.emplace_back(*best, bytes);
    for (uint64_t i = 0; i < bytes; ++i) used[*best + i] = true;
  }
}

TEST(RangeAllocator, NeverOverlapsAndMergesWhatComesBack) {
  firmware::RangeAllocator allocator(100, 1000);
  std::map<uint64_t, uint64_t> taken;
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    const uint64_t bytes = random() % 60 + 1;
    if (const auto address = allocator.Take(bytes)) {
      ASSERT_TRUE(taken.emplace(*address, bytes).second);
    } else {
      const auto victim = std::next(taken.begin(), static_cast<ptrdiff_t>(random() % taken.size()));
      allocator.Give(victim->first, victim->second);
      taken.erase(victim);
    }
    uint64_t end = 100;
    for (const auto& [address, size] : taken) {
      ASSERT_GE(address, end);
      end = address + size;
    }
    ASSERT_LE(end, 1100U);
  }
  for (const auto& [address, size] : taken) allocator.Give(address, size);
  EXPECT_EQ(allocator.Take(1000), 100U);
}

}  // namespace
}  // namespace torusdrive::engine::test

int sc_main(int argc, char* argv[]) {
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
