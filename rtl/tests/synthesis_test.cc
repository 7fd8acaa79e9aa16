// The longest path of designs whose depth is known. Expected delays are sums of the figures in Yosys's
// xilinx/cells_sim.v, in nanoseconds.
#include "rtl/synth/synthesis.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <map>
#include <tuple>

#include "rtl/sim/build_dir.h"
#include "rtl/sim/cache_entry.h"

namespace torusdrive::rtl {
namespace {

namespace fs = std::filesystem;

using testing::HasSubstr;

// Its name is the same in each run, so the estimates stay in the cache.
CoreSpec Design(const std::string& top) {
  CoreSpec spec;
  spec.top = top;
  spec.sources = {TOP "/rtl/tests/synthesis/known_depths.sv"};
  return spec;
}

TEST(Synthesis, APathGoesFromARamThroughCarryChainsDspsAndModulesThatAreMappedOnce) {
  const auto [area, path] = Synthesize(Design("chain"));
  constexpr double kBlockRam = 2.454, kCarry = 0.114, kDsp = 2.823, kLutRam = 1.039;
  EXPECT_NEAR(path.nanoseconds, kBlockRam + 3 * (16 * kCarry + kDsp) + kLutRam, 1e-6);
  EXPECT_EQ(path.from, "words (RAMB18E1)");
  EXPECT_EQ(path.to, "result_o (FDRE)");
  EXPECT_THAT(path.untimed, testing::ElementsAre("DSP48E2"));
  EXPECT_EQ(area.dsps, 4U);
  EXPECT_EQ(area.brams, 0.5);
  EXPECT_EQ(area.registers, 3U + 1U);
}

// Each test starts with an empty cache.
class ModuleCache : public testing::Test {
 protected:
  ModuleCache() { setenv("XDG_CACHE_HOME", (folder_ / "cache").c_str(), 1); }
  ~ModuleCache() override { setenv("XDG_CACHE_HOME", usual_cache_.c_str(), 1); }

  // Each call has a source file of its own, so only the cache of modules can save it any work.
  Synthesis SynthesizeMarked(const std::string& second_operator) {
    ++calls_;
    CoreSpec spec = Design("marked");
    spec.sources = {folder_ / ("marked" + std::to_string(calls_) + ".sv")};
    WriteText(spec.sources[0], std::string(calls_, '\n') + "`define SECOND_OPERATOR " + second_operator +
                                   "\n" + ReadText(TOP "/rtl/tests/synthesis/marked.sv"));
    return Synthesize(spec);
  }

  static std::map<fs::path, fs::file_time_type> Entries() {
    std::map<fs::path, fs::file_time_type> entries;
    for (const fs::directory_entry& file : fs::directory_iterator(CacheFolder() / "cores/modules")) {
      if (file.path().extension() == ".entry") entries[file.path()] = file.last_write_time();
    }
    return entries;
  }

 private:
  const fs::path usual_cache_ = CacheFolder().parent_path();
  const BuildDir folder_;
  size_t calls_ = 0;
};

TEST_F(ModuleCache, GivesTheSameFiguresAndMapsOnlyWhatIsNewOrDamaged) {
  const auto figures = [](const Synthesis& found) {
    return std::tuple(found.area.luts, found.area.registers, found.path.nanoseconds, found.path.from,
                      found.path.to);
  };
  const Synthesis cold = SynthesizeMarked("^");
  EXPECT_EQ(cold.area.luts, 2U * 8U);
  EXPECT_EQ(cold.area.registers, 8U);
  // Each of the three modules has an entry for its area and one for its paths.
  const auto entries = Entries();
  ASSERT_EQ(entries.size(), 6U);

  EXPECT_EQ(figures(SynthesizeMarked("^")), figures(cold));
  EXPECT_EQ(Entries(), entries);

  // The module `second` and the top module are mapped again, and `first` is not.
  EXPECT_GT(SynthesizeMarked("+").path.nanoseconds, cold.path.nanoseconds);
  EXPECT_EQ(Entries().size(), 10U);
  EXPECT_THAT(Entries(), testing::IsSupersetOf(entries));

  const fs::path damaged = entries.begin()->first;
  const std::string intact = ReadText(damaged);
  WriteText(damaged, intact.substr(0, intact.size() - 1));
  EXPECT_EQ(figures(SynthesizeMarked("^")), figures(cold));
  EXPECT_EQ(ReadText(damaged), intact);
}

TEST(Synthesis, AnErrorNamesItsCause) {
  const auto fails = [](const CoreSpec& spec, const std::string& cause) {
    EXPECT_THAT([&] { SynthesizeArea(spec); }, testing::ThrowsMessage<std::runtime_error>(HasSubstr(cause)));
  };
  CoreSpec spec = Design("chain");
  spec.parameters = {{"Misspelt", 1}};
  fails(spec, "it has no parameter Misspelt");

  // A model of a primitive is left out, although slang could find it beside the source.
  const BuildDir folder;
  spec = Design("top");
  spec.sources = {folder / "a $name with spaces/top.sv"};
  spec.simulation_sources = {folder / "models/model.sv", folder / "a $name with spaces/CARRY8.v"};
  WriteText(spec.simulation_sources[1], "not for synthesis");
  WriteText(spec.sources[0], "module top;\n  model u_model ();\n  CARRY8 u_carry ();\nendmodule\n");
  WriteText(spec.simulation_sources[0], "module model;\nendmodule\n");
  fails(spec, "top: " + spec.sources[0].string() + ":2: ERROR: unknown module 'model'");
}

}  // namespace
}  // namespace torusdrive::rtl
