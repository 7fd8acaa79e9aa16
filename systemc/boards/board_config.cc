// What the firmware and hosts are told of a board.
#include <algorithm>
#include <cmath>

#include "systemc/boards/board.h"

namespace torusdrive::engine {
namespace {

wire::Capabilities CapabilitiesOf(const Board& board) {
  wire::Capabilities page{};
  SetText(page.magic, wire::kCapabilitiesMagic, 0);
  page.version = wire::kVersion;
  page.family_count = static_cast<uint8_t>(board.families.size());
  page.features = wire::kFeatureIntercept | wire::kFeatureLoad | wire::kFeatureExecute |
                  wire::kFeatureRelease | wire::kFeatureMetadata | wire::kFeaturePrices |
                  wire::kFeatureChecksums;
  if (board.Scans()) {
    page.features |= wire::kFeatureScan;
    page.max_scan_extents = board.max_scan_extents;
  }
  if (board.rings.moduli > 0) page.features |= wire::kFeatureRingPrices;
  if (board.swap_bytes > 0) page.features |= wire::kFeaturePaging;
  page.swap_bytes = board.swap_bytes;
  page.clock_hz = board.clock_hz;
  page.memory_bytes = board.main_memory_bytes;
  for (size_t opcode = 0; opcode < board.instructions.size(); ++opcode) {
    if (board.instructions[opcode]) page.instructions[opcode / 8] |= 1U << opcode % 8;
  }
  page.max_extent_bytes = board.max_extent_bytes;
  page.max_list_extents = board.max_list_extents;
  page.max_program_bytes = board.max_program_bytes;
  page.stack_depth = board.stack_depth;
  page.max_registers = board.max_registers;
  SetText(page.board, board.name, 0);
  page.flags = board.is_paper ? wire::kFlagPaperBoard : 0;
  if (board.vendor.clock) page.flags |= wire::kFlagVendorClock;
  if (board.vendor.power) page.flags |= wire::kFlagVendorPower;
  page.board_digest = board.digest;
  page.ring_moduli = board.rings.moduli;
  page.ring_modulus_bits = board.rings.modulus_bits;
  page.ring_least_log_size = board.rings.least_log_n;
  page.ring_most_log_size = board.rings.most_log_n;
  page.batch = board.batch;
  page.butterflies = board.butterflies;
  page.busy_milliwatts = std::lround(board.busy_watts * 1000);
  page.idle_milliwatts = std::lround(board.idle_watts * 1000);
  std::copy(board.families.begin(), board.families.end(), page.families.begin());
  return page;
}

}  // namespace

hal::Config ConfigOf(const Board& board) {
  hal::Config config{};
  config.capabilities = CapabilitiesOf(board);
  config.paged_bytes = board.paged_bytes;
  config.queue_depth = board.queue_depth;
  config.rounds_residues = board.CoreHas(rtl::CoreOperation::kRound);
  config.overlaps = board.is_card;
  config.link_prices = {
      board.LatencyCycles(board.ssd, board.main_memory), board.TransferRate(board.ssd, board.main_memory),
      board.LatencyCycles(board.host, board.main_memory), board.TransferRate(board.host, board.main_memory)};
  SetText(config.misfit, board.misfit);
  return config;
}

}  // namespace torusdrive::engine
