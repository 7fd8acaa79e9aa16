// torusdrive-core: does the work of `torusdrive core`, and prints one JSON object.
#include <CLI/CLI.hpp>
#include <charconv>
#include <iostream>

#include "rtl/sim/own_cores.h"
#include "rtl/synth/area.h"
#include "systemc/core_tool/check.h"
#include "systemc/engine/board.h"

namespace torusdrive::core_tool {
namespace {

rtl::CoreSpec CoreOf(const std::string& name, const std::vector<std::string>& changes) {
  rtl::CoreSpec spec;
  if (rtl::IsOwnCore(name)) {
    spec.top = name;
  } else if (const engine::Board board = engine::LoadBoard(name); board.core) {
    spec = *board.core;
  } else {
    spec.top = "ntt_core";
    spec.parameters = {{"Butterflies", board.butterflies}, {"StreamWords", board.butterflies / 2}};
  }
  for (const std::string& change : changes) {
    const size_t equals = std::min(change.find('='), change.size());
    const std::string parameter = change.substr(0, equals);
    const char* const end = change.data() + change.size();
    int32_t value = -1;
    if (equals == change.size() || std::from_chars(&change[equals + 1], end, value).ptr != end || value < 0)
      throw std::invalid_argument("--set takes NAME=NUMBER, not '" + change + "'");
    if (!spec.sources.empty() && spec.parameters.count(parameter) == 0)
      throw std::invalid_argument("the board's core.parameters has no " + parameter);
    spec.parameters[parameter] = value;
  }
  return spec.sources.empty() ? rtl::OwnCore(spec.top, spec.parameters) : spec;
}

toml::table Estimate(const rtl::CoreSpec& spec) {
  const rtl::Area area = rtl::Synthesize(
      spec, [&] { Note("synthesizing " + spec.top + "; this is done once, and may take minutes"); });
  const auto count = [](uint64_t value) { return static_cast<int64_t>(value); };
  return toml::table{{"luts", count(area.luts)},
                     {"registers", count(area.registers)},
                     {"dsps", count(area.dsps)},
                     {"brams", area.brams},
                     {"urams", count(area.urams)}};
}

int Run(int argc, char** argv) {
  std::string action, name;
  std::vector<std::string> changes;
  CheckOptions options;
  CLI::App app("Checks or synthesizes a board's core, for `torusdrive core`.", "torusdrive-core");
  app.add_option("action", action)->required()->check(CLI::IsMember({"check", "synth"}));
  app.add_option("--board", name)->required();
  app.add_option("--set", changes)->allow_extra_args(false);
  app.add_option("--log-n", options.log_n);
  app.add_option("--seed", options.seed);
  app.add_option("--waves", options.waves);
  CLI11_PARSE(app, argc, argv);

  const rtl::CoreSpec spec = CoreOf(name, changes);
  if (options.waves.empty()) options.waves = spec.top + ".fst";
  toml::table report = action == "check" ? Check(spec, options) : Estimate(spec);
  toml::table parameters;
  for (const auto& [parameter, value] : spec.parameters) parameters.insert(parameter, value);
  report.insert("top", spec.top);
  report.insert("parameters", std::move(parameters));
  std::cout << toml::json_formatter(report) << '\n';
  return 0;
}

}  // namespace
}  // namespace torusdrive::core_tool

// Reading a board brings in the engine, and with it SystemC's library, which will not link without this.
extern "C" int sc_main(int, char**) { return 1; }

int main(int argc, char** argv) {
  try {
    return torusdrive::core_tool::Run(argc, argv);
  } catch (const std::exception& error) {
    torusdrive::core_tool::Note(error.what());
    return 1;
  }
}
