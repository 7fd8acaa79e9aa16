#include "systemc/boards/card.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "rtl/sim/build_dir.h"
#include "rtl/sim/kit.h"
#include "systemc/boards/board_table.h"

namespace torusdrive::engine {
namespace {

using board_file::Refuse;

const rtl::CoreSpec& CoreOfCard(const Board& board) {
  if (!board.is_card)
    Refuse("the board \"{}\" is not a card; use the board `card`, or a file with base = \"card\"",
           board.name);
  const auto is = [&](const char* top) {
    return board.core && board.core->top == top && board.core->sources.empty();
  };
  if (!is("stream_core") &&
      !(is("cmux_core") && board.core->parameters.at("Lanes") == 4 && board.core->torus_bits == 64))
    Refuse("a card's core must be stream_core, or cmux_core with 4 lanes and the 64-bit torus");
  return *board.core;
}

// Each port has a fixed place in the core's beat, and its bursts must be long enough to keep it busy.
void CheckPorts(const rtl::CoreSpec& core, unsigned ports) {
  if (core.batch == 0) {
    if (ports != 4) Refuse("data_movers.count must be 4 on a card with cmux_core");
    return;
  }
  if (ports != 2 && ports != 4 && ports != 8) Refuse("data_movers.count must be 2, 4 or 8 on a card");
  const int64_t width = core.parameters.at("Width");
  if (ports > 2 && (width < int64_t{8} * ports || width > int64_t{32} * ports))
    Refuse("data_movers.count is {}, which needs a Width of {} to {}; a count of 2 suits any Width", ports,
           8 * ports, 32 * ports);
}

}  // namespace

void CheckCard(const Board& board) {
  const rtl::CoreSpec& core = CoreOfCard(board);
  CheckPorts(core, board.movers);
  for (const wire::InstructionKind& kind : wire::kInstructions) {
    if (kind.opcode > wire::Instruction::kEnd && board.Lists(kind.opcode))
      Refuse("instructions lists \"{}\", which a card does not run", kind.name);
  }
  if (board.batch != std::max(core.batch, 1U))
    Refuse("module_processor.batch must be {}, since a card's batch is that of its core",
           std::max(core.batch, 1U));
  if (board.queue_depth > card::kQueueDepth)
    Refuse("module_processor.queue_depth must be at most {} on a card", card::kQueueDepth);
  if (board.swap_bytes != 0) Refuse("ssd.swap_bytes must be 0, since a card does not page");
  if (board.main_memory_bytes > card::kLargeArenaBytes)
    Refuse("main_memory.bytes must be at most {} on a card", card::kLargeArenaBytes);
  for (const wire::KeySetFamily& family : board.families) {
    if (family.most.glwe_dimension != 1 || family.most.circuit_levels != 0)
      Refuse("key_sets must have glwe_dimension = [1, 1] and no circuit bootstrapping on a card");
    if (family.most.lwe_dimension > card::kMaxLweDimension ||
        family.most.ks_base_log > card::kMaxKeySwitchBaseLog) {
      Refuse("key_sets must have an lwe_dimension of at most {} and a ks_base_log of at most {} on a card",
             card::kMaxLweDimension, card::kMaxKeySwitchBaseLog);
    }
  }
}

card::Profile ProfileOf(const Board& board) {
  CoreOfCard(board);
  card::Profile profile{ConfigOf(board), {}, false};
  hal::Config& config = profile.config;
  config.capabilities.board_digest = 0;
  // The soft core's time over an instruction depends on those before it, by more than a price may be off.
  config.capabilities.features &= ~wire::kFeaturePrices;
  config.namespace_blocks = card::kMostNamespaceBlocks;
  config.arena_bytes = card::kLargeArenaBytes;
  config.slots = 1;
  std::random_device random;
  std::generate(profile.uuid.begin(), profile.uuid.end(), [&] { return static_cast<uint8_t>(random()); });
  return profile;
}

Roms RomsOf(const card::Profile& profile) {
  const std::filesystem::path kit = rtl::Kit("card");
  Roms roms;
  for (size_t i = 0; i < roms.size(); ++i) {
    const std::filesystem::path file = (kit / kRomFiles[i]).replace_extension("bin");
    const std::string code = rtl::ReadText(file);
    if (code.empty() || code.size() > card::kProfileStart)
      Refuse("{} is not a firmware of the card", file.string());
    roms[i].assign(code.begin(), code.end());
    roms[i].resize(card::kRomBytes);
    std::memcpy(&roms[i][card::kProfileStart], &profile, sizeof(profile));
  }
  return roms;
}

std::string RomText(const std::vector<uint8_t>& rom) {
  constexpr ptrdiff_t kLineBytes = 32;
  std::string text;
  for (auto line = rom.begin(); line != rom.end(); line += kLineBytes)
    text += fmt::format("{:02x}\n", fmt::join(std::make_reverse_iterator(line + kLineBytes),
                                              std::make_reverse_iterator(line), ""));
  return text;
}

rtl::CoreSpec CardSpec(const Board& board) {
  const rtl::CoreSpec& core = CoreOfCard(board);
  const std::filesystem::path kit = rtl::Kit("card"), package = kit / "rtl/card_pkg.sv";
  rtl::CoreSpec spec;
  spec.top = "card_top";
  spec.data_folder = kit / "filler";
  // A Width of 0 chooses cmux_core. Each core ignores the other's parameters.
  spec.parameters = {{"Butterflies", 0}, {"Width", 0}, {"Batch", 1}, {"Radix", 0}, {"MaxLevels", 0}};
  for (auto& [name, value] : spec.parameters) {
    if (core.parameters.count(name) != 0) value = core.parameters.at(name);
  }
  spec.parameters["MaxLogN"] = core.max_log_n;
  spec.parameters["Ports"] = board.movers;
  spec.sources = {package, kit / "VexRiscv.v"};
  for (const auto& file : std::filesystem::directory_iterator(kit / "rtl")) {
    if (file.path().extension() == ".sv" && file != package) spec.sources.push_back(file);
  }
  std::sort(spec.sources.begin() + 1, spec.sources.end());
  return spec;
}

}  // namespace torusdrive::engine
