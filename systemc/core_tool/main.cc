// torusdrive-core: does the RTL's part of `torusdrive core`, `explore` and `report`, and prints a JSON
// object.
#include <CLI/CLI.hpp>
#include <charconv>
#include <iostream>

#include "rtl/sim/own_cores.h"
#include "rtl/synth/synthesis.h"
#include "systemc/boards/board.h"
#include "systemc/boards/card.h"
#include "systemc/core_tool/check.h"
#include "systemc/core_tool/export.h"

namespace torusdrive::core_tool {
namespace {

using Parameters = std::map<std::string, int64_t>;

Parameters ParametersOf(const std::vector<std::string>& changes) {
  Parameters parameters;
  for (const std::string& change : changes) {
    const size_t equals = std::min(change.find('='), change.size());
    const char* const end = change.data() + change.size();
    int32_t value = -1;
    if (equals == change.size() || std::from_chars(&change[equals + 1], end, value).ptr != end || value < 0)
      throw std::invalid_argument("--set takes NAME=NUMBER, not '" + change + "'");
    parameters[change.substr(0, equals)] = value;
  }
  return parameters;
}

// A part is any module of our RTL. A card is synthesized whole.
rtl::CoreSpec CoreOf(const std::string& name, const Parameters& changes, const std::string& action) {
  const bool part = action == "synth-part";
  rtl::CoreSpec spec;
  if (part || rtl::IsOwnCore(name)) {
    spec.top = name;
  } else if (const engine::Board board = engine::LoadBoard(name); board.is_card && action == "synth") {
    // Through the board, so that a design is refused if the card cannot be built with it.
    std::vector<std::string> lines;
    for (const auto& [parameter, value] : changes)
      lines.push_back("core.parameters." + parameter + " = " + std::to_string(value));
    return engine::CardSpec(engine::LoadBoard(name, lines));
  } else if (board.core) {
    spec = *board.core;
  } else {
    spec.top = "ntt_core";
    spec.parameters = {{"Butterflies", board.butterflies}, {"StreamWords", board.butterflies / 2}};
  }
  for (const auto& [parameter, value] : changes) {
    if (!spec.sources.empty() && spec.parameters.count(parameter) == 0)
      throw std::invalid_argument("the board's core.parameters has no " + parameter);
    spec.parameters[parameter] = value;
  }
  return spec.sources.empty() && !part ? rtl::OwnCore(spec.top, spec.parameters) : spec;
}

toml::table TableOf(const rtl::Area& area) {
  const auto count = [](uint64_t value) { return static_cast<int64_t>(value); };
  return toml::table{{"luts", count(area.luts)},
                     {"registers", count(area.registers)},
                     {"dsps", count(area.dsps)},
                     {"brams", area.brams},
                     {"urams", count(area.urams)}};
}

// Of a part, only the area is wanted.
toml::table Estimate(const rtl::CoreSpec& spec, bool part) {
  const auto announce = [&] {
    Note("synthesizing " + spec.top + "; this is done once, and may take minutes");
  };
  if (part) return TableOf(rtl::SynthesizeArea(spec, announce));
  const auto [area, path] = rtl::Synthesize(spec, announce);
  toml::table answer = TableOf(area);
  answer.insert("path_ns", path.nanoseconds);
  answer.insert("path_from", path.from);
  answer.insert("path_to", path.to);
  toml::array untimed;
  untimed.insert(untimed.end(), path.untimed.begin(), path.untimed.end());
  answer.insert("untimed_cells", std::move(untimed));
  answer.insert("yardstick_ns", rtl::Yardstick([] {
                                  Note("synthesizing the yardstick, VexRiscv; this is done once");
                                }).nanoseconds);
  return answer;
}

toml::table Describe(const std::string& name, const std::vector<std::string>& changes) {
  const engine::Board board = engine::LoadBoard(name, changes);
  engine::RequireKeySets(board);
  toml::table answer{{"text", engine::BoardText(name, changes)}, {"digest", board.digest}};
  answer.insert("users_core", board.core && !board.core->sources.empty());
  answer.insert("clock_hz", static_cast<int64_t>(board.clock_hz));
  answer.insert("design", DesignName(board));
  answer.insert("vendor_clock", board.vendor.clock);
  if (board.vendor.area) answer.insert("vendor_area", TableOf(*board.vendor.area));
  return answer;
}

int Run(int argc, char** argv) {
  std::string action, name;
  std::vector<std::string> changes;
  CheckOptions options;
  ExportOptions project;
  CLI::App app("Checks or synthesizes a board's core, or changes a board, for torusdrive.",
               "torusdrive-core");
  app.add_option("action", action)
      ->required()
      ->check(CLI::IsMember({"check", "synth", "synth-part", "board", "export"}));
  app.add_option("--board", name)->required();
  app.add_option("--set", changes)->allow_extra_args(false);
  app.add_option("--log-n", options.log_n);
  app.add_option("--seed", options.seed);
  app.add_option("--waves", options.waves);
  app.add_option("--wave-start", options.wave_start);
  app.add_option("--target", project.target);
  app.add_option("--folder", project.folder);
  app.add_option("--overwrite", project.overwrite);
  CLI11_PARSE(app, argc, argv);

  if (action == "export") {
    std::cout << toml::json_formatter(Export(name, project)) << '\n';
    return 0;
  }
  if (action == "board") {
    std::cout << toml::json_formatter(Describe(name, changes)) << '\n';
    return 0;
  }
  const rtl::CoreSpec spec = CoreOf(name, ParametersOf(changes), action);
  if (options.waves.empty()) options.waves = spec.top + ".fst";
  toml::table report = action == "check" ? Check(spec, options) : Estimate(spec, action == "synth-part");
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
    std::cout << toml::json_formatter(toml::table{{"error", error.what()}}) << '\n';
    return 1;
  }
}
