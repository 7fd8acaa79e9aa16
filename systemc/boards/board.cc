#include "systemc/boards/board.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <sstream>
#include <stdexcept>

#include "rtl/sim/core_files.h"
#include "rtl/sim/ntt_core.h"
#include "rtl/sim/own_cores.h"
#include "systemc/boards/board_core.h"
#include "systemc/boards/board_document.h"
#include "systemc/boards/board_family.h"
#include "systemc/boards/board_table.h"
#include "systemc/boards/card.h"

namespace torusdrive::engine {
namespace {

using board_file::Refuse;
using board_file::Table;

constexpr uint64_t kMaxBytesPerSecond = 1'000'000'000'000'000;
constexpr uint64_t kDefaultSwapBytes = uint64_t{16} << 30;
constexpr uint32_t kMaxScanExtents = kMaxTransferBytes / sizeof(wire::Extent);
constexpr uint64_t kMinClockHz = 1'000'000, kMaxClockHz = 10'000'000'000;
constexpr double kMinWatts = 0.001, kMaxWatts = 100'000;
constexpr uint64_t kMaxCells = 1'000'000'000;
constexpr uint64_t kMaxLanes = 1 << 16;
constexpr uint32_t kMaxBatch = 1024, kMaxQueueDepth = 4096, kCardStages = 4;
constexpr uint64_t kMaxStepCycles = 1'000'000'000;

void ReadIdentity(Table& top, Board& board) {
  board.name = top.Get("name").value_or(std::string());
  const auto printable = [](char c) { return c >= ' ' && c <= '~'; };
  if (board.name.empty() || board.name.size() > sizeof(wire::Capabilities::board) ||
      !std::all_of(board.name.begin(), board.name.end(), printable)) {
    Refuse("name must be 1 to {} printable ASCII characters, which is all that the capabilities page holds",
           sizeof(wire::Capabilities::board));
  }
  top.Read("clock_hz", board.clock_hz, kMinClockHz, kMaxClockHz);
  top.ReadReal("busy_watts", board.busy_watts, kMinWatts, kMaxWatts);
  if (top.Has("idle_watts")) top.ReadReal("idle_watts", board.idle_watts, 0, board.busy_watts);
  for (const toml::node& entry : top.List("instructions", 1, board.instructions.size())) {
    const std::string name = entry.value_or(std::string());
    const wire::InstructionKind* kind = wire::FindInstruction(name);
    if (kind == nullptr) Refuse("instructions lists \"{:.40}\", which is not an instruction", name);
    board.instructions.set(static_cast<size_t>(kind->opcode));
  }
  if (!board.Lists(wire::Instruction::kReturn)) {
    Refuse("instructions must list \"return\"");
  }
}

// Its figures take the place of the assumed ones.
void ReadVendor(Table table, Board& board) {
  Vendor& vendor = board.vendor;
  vendor.clock = table.Has("clock_hz");
  if (vendor.clock) table.Read("clock_hz", board.clock_hz, kMinClockHz, kMaxClockHz);
  vendor.power = table.Has("busy_watts") || table.Has("idle_watts");
  if (vendor.power) {
    table.ReadReal("busy_watts", board.busy_watts, kMinWatts, kMaxWatts);
    board.idle_watts = 0;
    if (table.Has("idle_watts")) table.ReadReal("idle_watts", board.idle_watts, 0, board.busy_watts);
  }
  if (table.Has("luts") || table.Has("registers") || table.Has("dsps") || table.Has("brams") ||
      table.Has("urams")) {
    rtl::Area& area = vendor.area.emplace();
    table.Read("luts", area.luts, 0, kMaxCells);
    table.Read("registers", area.registers, 0, kMaxCells);
    table.Read("dsps", area.dsps, 0, kMaxCells);
    table.ReadReal("brams", area.brams, 0, kMaxCells);
    if (table.Has("urams")) table.Read("urams", area.urams, 0, kMaxCells);
  }
  table.RefuseUnknownKeys();
}

void ReadLink(Table table, Link& link) {
  table.Read("bytes_per_second", link.bytes_per_second, 1'000'000, kMaxBytesPerSecond);
  table.Read("latency_ns", link.latency_ns, 0, 1'000'000'000);
  table.RefuseUnknownKeys();
}

void ReadStorage(Table& top, Board& board) {
  Table ssd = top.Child("ssd");
  board.swap_bytes = kDefaultSwapBytes;
  if (ssd.Has("swap_bytes")) ssd.ReadWholeBlocks("swap_bytes", board.swap_bytes, 0, kVirtualBytes);
  ReadLink(ssd, board.ssd);

  Table memory = top.Child("main_memory");
  memory.Read("bytes", board.main_memory_bytes, 1 << 16, kVirtualBytes);
  board.paged_bytes = board.main_memory_bytes;
  if (memory.Has("paged_bytes")) {
    // `move` needs two samples at once.
    memory.ReadWholeBlocks("paged_bytes", board.paged_bytes, 2 * kPageBytes, board.main_memory_bytes);
  }
  ReadLink(memory, board.main_memory);

  Table cache = top.Child("cache");
  cache.Read("bytes", board.cache_bytes, 1 << 16, 1 << 30);
  ReadLink(cache, board.cache);
}

void ReadMovers(Table movers, Board& board) {
  movers.Read("count", board.movers, 1, 16);
  movers.Read("bytes_per_second", board.mover_bytes_per_second, 1'000'000, kMaxBytesPerSecond);
  movers.ReadFlag("overlap", board.movers_overlap);
  movers.RefuseUnknownKeys();
}

void ReadModules(Table& modules, Board& board) {
  if (!board.core || modules.Has("butterflies")) modules.Read("butterflies", board.butterflies, 1, 1 << 16);
  const auto& built = rtl::kButterflyCounts;
  if (board.core) {
    board.butterflies = 0;
  } else if (std::find(built.begin(), built.end(), board.butterflies) == built.end()) {
    Refuse("{} is {}, but must be one of {}", modules.Name("butterflies"), board.butterflies,
           fmt::format("{}", fmt::join(built, ", ")));
  }
  unsigned cmux_lanes = 0;
  if (modules.Has("cmux_lanes"))
    modules.Read("cmux_lanes", cmux_lanes, 0, board.core ? kMaxLanes : board.butterflies / 2);
  if (cmux_lanes == 1 || (cmux_lanes & (cmux_lanes - 1)) != 0)
    Refuse("{} is {}, but must be 0, or a power of two from 2", modules.Name("cmux_lanes"), cmux_lanes);
  if (!board.core && cmux_lanes != 0)
    board.core = rtl::OwnCore("cmux_core", {{"Butterflies", board.butterflies}, {"Lanes", cmux_lanes}});
  modules.ReadReal("cycles_per_beat", board.cycles_per_beat, 1, 1000);
  Table lanes = modules.Child("lanes");
  for (size_t unit = 0; unit < board.lanes.size(); ++unit)
    lanes.Read(kVectorUnitNames[unit], board.lanes[unit], 1, kMaxLanes);
  lanes.RefuseUnknownKeys();
}

// Version 1 had one mover with no limit, one width for all units, and two costs in place of the step.
// Gives the step.
Cycles ReadVersion1(Table& modules, Table& central, Board& board) {
  board.movers = 1;
  board.mover_bytes_per_second = kMaxBytesPerSecond;
  board.movers_overlap = true;
  board.butterflies = 32;
  board.cycles_per_beat = 1;
  modules.Read("lanes", board.lanes[0], 1, kMaxLanes);
  board.lanes.fill(board.lanes[0]);
  Cycles dispatch = 0, operand = 0;
  central.Read("dispatch_cycles", dispatch, 1, kMaxStepCycles);
  central.Read("operand_cycles", operand, 0, kMaxStepCycles);
  // So that a HomAdd, of three operands and eleven steps, keeps its time.
  return DivideUp<Cycles>(dispatch + 3 * operand, 11);
}

void ReadFirmware(Table table, Board& board) {
  // In the order of hal::Work.
  constexpr std::array<const char*, hal::kWorks> kKeys{"command_cycles", "extent_cycles", "check_cycles",
                                                       "copy_cycles",    "run_cycles",    "decode_cycles",
                                                       "operand_cycles", "module_cycles", "transfer_cycles"};
  for (size_t work = 0; work < kKeys.size(); ++work)
    table.Read(kKeys[work], board.work_cycles[work], 1, kMaxStepCycles);
  table.RefuseUnknownKeys();
}

void ReadProcessors(Table& top, uint64_t version, Board& board) {
  Table modules = top.Child("module_processor");
  Table central = top.Child("central_processor");
  modules.Read("operation_cycles", board.operation_cycles, 0, kMaxStepCycles);
  board.batch = board.is_card && board.core ? std::max(board.core->batch, 1U) : 1;
  if (modules.Has("batch")) modules.Read("batch", board.batch, 1, kMaxBatch);
  // A card has a batch in each of its stages. Elsewhere, only a batch makes device time depend on the queue.
  board.queue_depth = board.is_card ? kCardStages * board.batch : board.batch > 1 ? board.batch : 0;
  if (modules.Has("queue_depth")) modules.Read("queue_depth", board.queue_depth, board.batch, kMaxQueueDepth);
  Cycles command = 0, run = 0, step = 0;
  central.Read("command_cycles", command, 1, kMaxStepCycles);
  central.Read("run_cycles", run, 0, kMaxStepCycles);
  if (version == 1) {
    step = ReadVersion1(modules, central, board);
  } else {
    ReadMovers(top.Child("data_movers"), board);
    ReadModules(modules, board);
    central.Read("step_cycles", step, 1, kMaxStepCycles);
  }
  // An operand's steps are the register table, the page table, and the start of a data mover.
  board.work_cycles = {command, 0, 0, 0, run, step, 3 * step, step, 0};
  board.fitted_firmware = !top.Has("firmware");
  if (!board.fitted_firmware) ReadFirmware(top.Child("firmware"), board);
  modules.RefuseUnknownKeys();
  central.RefuseUnknownKeys();
}

void ReadLimits(Table limits, Board& board) {
  limits.ReadWholeBlocks("max_extent_bytes", board.max_extent_bytes, 256 << 10, kMaxTransferBytes);
  limits.Read("max_list_extents", board.max_list_extents, 256, 1 << 16);
  board.max_scan_extents = kMaxScanExtents;
  if (limits.Has("max_scan_extents"))
    limits.Read("max_scan_extents", board.max_scan_extents, 256, kMaxScanExtents);
  limits.Read("max_program_bytes", board.max_program_bytes, 16, 16 << 20);
  limits.Read("stack_depth", board.stack_depth, 0, 1 << 16);
  limits.Read("max_registers", board.max_registers, 4, 1 << 20);
  limits.RefuseUnknownKeys();
}

// A board keeps its ring instructions only if its core can run them.
void FitRings(Board& board) {
  if (board.core && board.Lists(wire::Instruction::kRing))
    board.rings = board_file::RingLimitsOf(*board.core, board.cache_bytes);
  if (board.rings.moduli != 0) return;
  for (const wire::InstructionKind& kind : wire::kInstructions) {
    if (!kind.in_tfhe_programs) board.instructions.reset(static_cast<size_t>(kind.opcode));
  }
}

Board ReadBoard(const toml::table& document) {
  Table top(document, "");
  Board board{};
  const uint64_t version = board_file::ReadVersion(top);
  ReadIdentity(top, board);
  if (top.Has("vendor")) ReadVendor(top.Child("vendor"), board);
  if (top.Has("core")) board.core = board_file::ReadCore(top.Child("core"));
  if (top.Has("card")) top.ReadFlag("card", board.is_card);
  ReadLink(top.Child("host"), board.host);
  ReadStorage(top, board);
  ReadProcessors(top, version, board);
  ReadLimits(top.Child("limits"), board);
  FitRings(board);
  size_t index = 0;
  for (const toml::node& entry : top.List("key_sets", 1, wire::Capabilities{}.families.size())) {
    const std::string name = fmt::format("key_sets[{}]", index++);
    wire::KeySetFamily family = ReadFamily(Table(entry, name), board.cache_bytes);
    const char* const why = board_file::FitToCore(family, board.core);
    if (why == nullptr) board.families.push_back(family);
    if (why != nullptr && board.misfit.empty()) board.misfit = why;
  }
  if (board.is_card) CheckCard(board);
  top.RefuseUnknownKeys();
  board.digest = board_file::DigestOf(document, rtl::CoreFiles(board.core.value_or(rtl::CoreSpec{})).all());
  board.is_paper = board_file::IsThePapers(board.digest);
  return board;
}

}  // namespace

Cycles Board::LaneCycles(VectorUnit unit, uint64_t words) const {
  const uint64_t beats = DivideUp(words, lanes[static_cast<size_t>(unit)]);
  return std::llround(static_cast<double>(beats) * cycles_per_beat);
}

Cycles Board::LatencyCycles(const Link& from, const Link& to) const {
  return FlowCycles(from.latency_ns + to.latency_ns, 1'000'000'000);
}

Cycles Board::FlowCycles(uint64_t bytes, uint64_t bytes_per_second) const {
  return static_cast<Cycles>(DivideUp<__uint128_t>(__uint128_t{bytes} * clock_hz, bytes_per_second));
}

uint64_t Board::TransferRate(const Link& from, const Link& to) const {
  return std::min({from.bytes_per_second, to.bytes_per_second, mover_bytes_per_second});
}

Cycles Board::TransferCycles(const Link& from, const Link& to, uint64_t bytes) const {
  return LatencyCycles(from, to) + FlowCycles(bytes, TransferRate(from, to));
}

Board LoadBoard(const std::string& name_or_path, const std::vector<std::string>& changes) {
  try {
    return ReadBoard(board_file::Whole(board_file::Open(name_or_path, changes)));
  } catch (const std::runtime_error& error) {
    Refuse("board \"{}\": {}", name_or_path, error.what());
  }
}

std::string BoardText(const std::string& name_or_path, const std::vector<std::string>& changes) {
  std::ostringstream text;
  text << board_file::Open(name_or_path, changes) << '\n';
  return text.str();
}

void RequireKeySets(const Board& board) {
  if (board.families.empty() && board.rings.moduli == 0)
    Refuse("the board \"{}\" cannot bootstrap: its core {}", board.name, board.misfit);
}

}  // namespace torusdrive::engine
