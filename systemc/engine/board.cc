#include "systemc/engine/board.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "rtl/sim/ntt_core.h"
#include "systemc/builtin_boards.h"
#include "systemc/engine/board_core.h"
#include "systemc/engine/board_family.h"
#include "systemc/engine/board_table.h"
#include "systemc/engine/firmware/instructions.h"
#include "systemc/engine/options.h"

namespace torusdrive::engine {
namespace {

using board_file::Refuse;
using board_file::Table;

constexpr uint64_t kFileVersion = 4;
constexpr uint64_t kMaxBytesPerSecond = 1'000'000'000'000'000;
constexpr uint64_t kDefaultSwapBytes = uint64_t{16} << 30;
constexpr uint32_t kMaxScanExtents = kMaxTransferBytes / sizeof(wire::Extent);
constexpr size_t kMaxFileBytes = 64 << 10;
constexpr ptrdiff_t kMaxNestingMarks = 1000;
constexpr uint64_t kMaxLanes = 1 << 16;
constexpr uint64_t kMaxStepCycles = 1'000'000'000;

// First, since a later version may differ in any other key.
uint64_t ReadVersion(Table& top) {
  uint64_t version = 1;
  if (top.Has("version")) top.Read("version", version, 1, INT32_MAX);
  if (version > kFileVersion) {
    Refuse("version is {}, but this torusdrive reads only up to version {}; use a newer one", version,
           kFileVersion);
  }
  return version;
}

void ReadIdentity(Table& top, Board& board) {
  board.name = top.Get("name").value_or(std::string());
  const auto printable = [](char c) { return c >= ' ' && c <= '~'; };
  if (board.name.empty() || board.name.size() > sizeof(wire::Capabilities::board) ||
      !std::all_of(board.name.begin(), board.name.end(), printable)) {
    Refuse("name must be 1 to {} printable ASCII characters, which is all that the capabilities page holds",
           sizeof(wire::Capabilities::board));
  }
  top.Read("clock_hz", board.clock_hz, 1'000'000, 10'000'000'000);
  top.ReadReal("busy_watts", board.busy_watts, 0.001, 100'000);
  if (top.Has("idle_watts")) top.ReadReal("idle_watts", board.idle_watts, 0, board.busy_watts);
  for (const toml::node& entry : top.List("instructions", 1, board.instructions.size())) {
    const std::string name = entry.value_or(std::string());
    const InstructionKind* kind = FindInstruction(name);
    if (kind == nullptr) Refuse("instructions lists \"{:.40}\", which is not an instruction", name);
    board.instructions.set(static_cast<size_t>(kind->opcode));
  }
  if (!board.Lists(wire::Instruction::kReturn)) {
    Refuse("instructions must list \"return\"");
  }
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
  modules.ReadReal("cycles_per_beat", board.cycles_per_beat, 1, 1000);
  Table lanes = modules.Child("lanes");
  for (size_t unit = 0; unit < board.lanes.size(); ++unit)
    lanes.Read(kVectorUnitNames[unit], board.lanes[unit], 1, kMaxLanes);
  lanes.RefuseUnknownKeys();
}

// Version 1 had one mover with no limit, one width for all units, and two costs in place of the step.
void ReadVersion1(Table& modules, Table& central, Board& board) {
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
  board.step_cycles = DivideUp<Cycles>(dispatch + 3 * operand, 11);
}

void ReadProcessors(Table& top, uint64_t version, Board& board) {
  Table modules = top.Child("module_processor");
  Table central = top.Child("central_processor");
  modules.Read("operation_cycles", board.operation_cycles, 0, kMaxStepCycles);
  central.Read("command_cycles", board.command_cycles, 1, kMaxStepCycles);
  central.Read("run_cycles", board.run_cycles, 0, kMaxStepCycles);
  if (version == 1) {
    ReadVersion1(modules, central, board);
  } else {
    ReadMovers(top.Child("data_movers"), board);
    ReadModules(modules, board);
    central.Read("step_cycles", board.step_cycles, 1, kMaxStepCycles);
  }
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

toml::table Parse(std::string_view text) {
  if (text.find('\0') != text.npos) Refuse("it has zero bytes, as UTF-16 does; save it as UTF-8");
  // toml++ recurses once for each part of a dotted key, with no limit of its own.
  const auto nests = [](char c) { return c == '.' || c == '[' || c == '{'; };
  if (std::count_if(text.begin(), text.end(), nests) > kMaxNestingMarks) {
    Refuse("it may nest too deeply: it has more than {} dots and opening brackets", kMaxNestingMarks);
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    Refuse("line {}: {}", error.source().begin.line, error.description());
  }
}

// toml++ prints a table's keys in order, and without comments.
uint32_t DigestOf(toml::table document, const std::vector<std::filesystem::path>& sources = {}) {
  document.erase("name");
  // Version 4 only added keys.
  if (document["version"] == 4) document.insert_or_assign("version", 3);
  std::ostringstream stream;
  stream << document;
  for (const std::filesystem::path& source : sources) stream << std::ifstream(source).rdbuf();
  const std::string text = stream.str();
  return std::max<uint32_t>(1, crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

// The built-in board as version 2 had it, of which users have copies.
toml::table WithoutExtensions(toml::table paper) {
  paper.insert_or_assign("version", 2);
  paper["instructions"].as_array()->truncate(static_cast<size_t>(wire::Instruction::kConst));
  paper["limits"].as_table()->erase("max_scan_extents");
  paper["key_sets"].as_array()->pop_back();
  return paper;
}

std::optional<std::string_view> BuiltIn(std::string_view name) {
  for (const auto& [known, text] : kBuiltInBoards) {
    if (known == name) return text;
  }
  return std::nullopt;
}

std::string BuiltInNames() {
  std::string names;
  for (const auto& board : kBuiltInBoards)
    names += fmt::format("{}{}", names.empty() ? "" : ", ", board.first);
  return names;
}

// Tables are joined key by key, and any other value replaces the base's.
void Overlay(toml::table& base, const toml::table& changes) {
  for (const auto& [key, value] : changes) {
    toml::table* inner = base[key].as_table();
    // Another core has other parameters.
    if (inner != nullptr && value.is_table() && !(key == "core" && value.as_table()->contains("top"))) {
      Overlay(*inner, *value.as_table());
    } else {
      base.insert_or_assign(key, value);
    }
  }
}

// With all that it takes from its base.
toml::table Whole(const toml::table& document) {
  Table top(document, "");
  const uint64_t version = ReadVersion(top);
  for (const char* key : {"base", "core"}) {
    if (version < 4 && top.Has(key)) Refuse("{} needs version = 4", key);
  }
  if (!top.Has("base")) return document;
  const std::optional<std::string_view> text = BuiltIn(top.Get("base").value_or(std::string()));
  if (!text) Refuse("base must name a built-in board: {}", BuiltInNames());
  top.Get("name");
  toml::table whole = Whole(Parse(*text));
  // The base's may be above the new busy power.
  if (top.Has("busy_watts")) whole.erase("idle_watts");
  Overlay(whole, document);
  whole.erase("base");
  return whole;
}

// The sources of its core are relative to `folder`.
Board ReadBoard(std::string_view text, const std::filesystem::path& folder) {
  const toml::table document = Whole(Parse(text));
  Table top(document, "");
  Board board{};
  const uint64_t version = ReadVersion(top);
  ReadIdentity(top, board);
  if (top.Has("core")) board.core = board_file::ReadCore(top.Child("core"), folder);
  ReadLink(top.Child("host"), board.host);
  ReadStorage(top, board);
  ReadProcessors(top, version, board);
  ReadLimits(top.Child("limits"), board);
  size_t index = 0;
  for (const toml::node& entry : top.List("key_sets", 1, wire::Capabilities{}.families.size())) {
    const std::string name = fmt::format("key_sets[{}]", index++);
    wire::KeySetFamily family = ReadFamily(Table(entry, name), board.cache_bytes);
    if (!board.core || board_file::FitToCore(family, *board.core)) board.families.push_back(family);
  }
  top.RefuseUnknownKeys();
  board.digest = board.core ? DigestOf(document, board.core->sources) : DigestOf(document);
  const toml::table paper = Parse(kPaperBoard);
  board.is_paper = board.digest == DigestOf(paper) || board.digest == DigestOf(WithoutExtensions(paper));
  return board;
}

std::string ReadFile(const std::string& path) {
  std::error_code error;
  // Opening a pipe could wait for ever.
  if (!std::filesystem::is_regular_file(path, error)) {
    Refuse("{}; the built-in boards are {}", error ? error.message() : "it is not a regular file",
           BuiltInNames());
  }
  std::ifstream file(path, std::ios::binary);
  std::string text(kMaxFileBytes + 1, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.is_open() || file.bad()) Refuse("it cannot be read");
  text.resize(file.gcount());
  if (text.size() > kMaxFileBytes) Refuse("it is larger than {} bytes", kMaxFileBytes);
  return text;
}

}  // namespace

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

Board LoadBoard(const std::string& name_or_path) {
  try {
    if (const std::optional<std::string_view> text = BuiltIn(name_or_path)) return ReadBoard(*text, {});
    return ReadBoard(ReadFile(name_or_path), std::filesystem::path(name_or_path).parent_path());
  } catch (const std::runtime_error& error) {
    Refuse("board \"{}\": {}", name_or_path, error.what());
  }
}

}  // namespace torusdrive::engine
