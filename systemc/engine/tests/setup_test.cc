// What needs no simulation: board files, options, the log and the allocator of addresses.
#include <gmock/gmock.h>
#include <spdlog/spdlog.h>

#include <map>
#include <random>

#include "systemc/engine/blocks/range_allocator.h"
#include "systemc/engine/board.h"
#include "systemc/engine/engine.h"
#include "systemc/engine/log.h"
#include "systemc/engine/tests/board_text.h"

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
  for (const char c : PaperBoardWith({{"lanes", "lanes = 8"}, {"busy_watts", "busy_watts = 40"}})) {
    text += c == '\n' ? "\r\n" : std::string(1, c);
  }
  const Board board = LoadBoard(TemporaryFile(text).path());
  EXPECT_EQ(board.lanes, 8U);
  EXPECT_EQ(board.busy_watts, 40);
  EXPECT_EQ(board.clock_hz, 200'000'000U);
}

TEST(BoardFile, MayLeaveOutTheVersionAndPaging) {
  const Board board = LoadBoard(
      TemporaryFile(PaperBoardWith({{"version", ""}, {"swap_bytes", ""}, {"bytes", "bytes = 100_000"}}))
          .path());
  EXPECT_EQ(board.paged_bytes, 100'000U);
  EXPECT_EQ(board.swap_bytes, 17'179'869'184U);
}

TEST(BoardFile, AnErrorNamesTheKey) {
  const char* const cases[][3] = {
      {"lanes", "lanes = 0", "module_processor.lanes is 0"},
      {"lanes", "lanes = -1", "module_processor.lanes is -1"},
      {"lanes", "lanes = 1.5", "module_processor.lanes must be an integer"},
      {"lanes", "lames = 64", "module_processor.lanes is missing; beside it are: lames"},
      {"lanes", "lanes = 64\nturbo = true", "module_processor.turbo is not a known key"},
      {"clock_hz", "clock_hz = 200_000_000\nfan = 1", "fan is not a known key"},
      {"clock_hz", "clock_hz = = 1", "line 9"},
      {"version", "version = 2\nfan = 1", "version is 2, but this torusdrive reads only version 1"},
      {"version", "version = 0", "version is 0"},
      {"version", "version = '1'", "version must be an integer"},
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
  EXPECT_THAT(error([](Options& o) { o.simd = "mmx"; }), HasSubstr("mmx"));
  EXPECT_THAT(error([](Options& o) { o.threads = 1000; }), HasSubstr("1000"));
  EXPECT_THAT(error([](Options& o) { o.board = "none"; }), HasSubstr("\"none\""));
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

TEST(RangeAllocator, NeverOverlapsAndMergesWhatComesBack) {
  RangeAllocator allocator(100, 1000);
  std::map<Address, uint64_t> taken;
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
    Address end = 100;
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
