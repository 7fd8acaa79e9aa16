#include "systemc/engine/board.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <stdexcept>

#include "rtl/sim/ntt_core.h"
#include "systemc/builtin_boards.h"
#include "systemc/engine/firmware/cache_layout.h"
#include "systemc/engine/firmware/instructions.h"
#include "systemc/engine/key_set.h"
#include "systemc/engine/options.h"

namespace torusdrive::engine {
namespace {

constexpr uint64_t kFileVersion = 1;
constexpr uint64_t kDefaultSwapBytes = uint64_t{16} << 30;
constexpr size_t kMaxFileBytes = 64 << 10;
constexpr ptrdiff_t kMaxNestingMarks = 1000;
constexpr uint64_t kMaxStepCycles = 1'000'000'000;

template <typename... Args>
[[noreturn]] void Refuse(fmt::string_view why, const Args&... args) {
  throw std::runtime_error(fmt::vformat(why, fmt::make_format_args(args...)));
}

// A TOML table that remembers which of its keys were asked for.
class Table {
 public:
  Table(const toml::node& node, const std::string& name)
      : table_(node.as_table()), prefix_(name.empty() ? name : name + ".") {
    if (table_ == nullptr) Refuse("{} must be a table", name);
  }

  std::string Name(std::string_view key) const { return prefix_ + std::string(key); }

  const toml::node& Get(std::string_view key) {
    known_.insert(key);
    if (const toml::node* node = table_->get(key)) return *node;
    // A misspelt key is also a missing one, and the list shows the misspelling.
    std::string others;
    for (const auto& entry : *table_) {
      if (known_.count(entry.first.str()) == 0) others += fmt::format(" {:.40}", entry.first.str());
    }
    Refuse("{} is missing{}{:.400}", Name(key), others.empty() ? "" : "; beside it are:", others);
  }

  bool Has(std::string_view key) const { return table_->contains(key); }

  Table Child(std::string_view key) { return {Get(key), Name(key)}; }

  const toml::array& List(std::string_view key, size_t least, size_t most) {
    const toml::array* list = Get(key).as_array();
    if (list == nullptr || list->size() < least || list->size() > most) {
      Refuse("{} must be a list of {} to {} entries", Name(key), least, most);
    }
    return *list;
  }

  template <typename T>
  void Read(std::string_view key, T& value, uint64_t least, uint64_t most) {
    value = static_cast<T>(Integer(Get(key), key, least, most));
  }

  template <typename T>
  void ReadWholeBlocks(std::string_view key, T& bytes, uint64_t least, uint64_t most) {
    Read(key, bytes, least, most);
    if (bytes % wire::kBlockBytes != 0) Refuse("{} is {}, but must be a multiple of 4096", Name(key), bytes);
  }

  template <typename T>
  void ReadRange(std::string_view key, T& low, T& high, uint64_t least, uint64_t most) {
    const toml::array* ends = Get(key).as_array();
    if (ends == nullptr || ends->size() != 2) Refuse("{} must be [least, most]", Name(key));
    low = static_cast<T>(Integer((*ends)[0], key, least, most));
    high = static_cast<T>(Integer((*ends)[1], key, low, most));
  }

  void RefuseUnknownKeys() const {
    for (const auto& entry : *table_) {
      if (known_.count(entry.first.str()) == 0) Refuse("{:.80} is not a known key", Name(entry.first.str()));
    }
  }

 private:
  uint64_t Integer(const toml::node& node, std::string_view key, uint64_t least, uint64_t most) const {
    if (!node.is_integer()) Refuse("{} must be an integer from {} to {}", Name(key), least, most);
    const int64_t value = node.as_integer()->get();
    if (value < static_cast<int64_t>(least) || value > static_cast<int64_t>(most)) {
      Refuse("{} is {}, but must be from {} to {}", Name(key), value, least, most);
    }
    return value;
  }

  const toml::table* table_;
  std::string prefix_;
  std::set<std::string_view> known_;
};

// First, since a later version may differ in any other key.
void CheckVersion(Table& top) {
  uint64_t version = 1;
  if (top.Has("version")) top.Read("version", version, 1, INT32_MAX);
  if (version > kFileVersion) {
    Refuse("version is {}, but this torusdrive reads only version {}; use a newer one", version,
           kFileVersion);
  }
}

void ReadIdentity(Table& top, Board& board) {
  board.name = top.Get("name").value_or(std::string());
  const auto printable = [](char c) { return c >= ' ' && c <= '~'; };
  if (board.name.empty() || board.name.size() > sizeof(wire::Capabilities::board) ||
      !std::all_of(board.name.begin(), board.name.end(), printable)) {
    Refuse("name must be 1 to {} printable ASCII characters", sizeof(wire::Capabilities::board));
  }
  top.Read("clock_hz", board.clock_hz, 1'000'000, 10'000'000'000);
  board.busy_watts = top.Get("busy_watts").value_or(0.0);
  if (!(board.busy_watts > 0 && board.busy_watts <= 100'000)) {
    Refuse("busy_watts must be a number above 0 and at most 100000");
  }
  for (const toml::node& entry : top.List("instructions", 1, board.instructions.size())) {
    const std::string name = entry.value_or(std::string());
    const InstructionKind* kind = FindInstruction(name);
    if (kind == nullptr) Refuse("instructions lists \"{:.40}\", which is not an instruction", name);
    board.instructions.set(static_cast<size_t>(kind->opcode));
  }
  if (!board.instructions.test(static_cast<size_t>(wire::Instruction::kReturn))) {
    Refuse("instructions must list \"return\"");
  }
}

void ReadLink(Table table, Link& link) {
  table.Read("bytes_per_second", link.bytes_per_second, 1'000'000, 1'000'000'000'000'000);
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

void ReadProcessors(Table& top, Board& board) {
  Table modules = top.Child("module_processor");
  modules.Read("lanes", board.lanes, 1, 1 << 16);
  modules.Read("operation_cycles", board.operation_cycles, 0, kMaxStepCycles);
  modules.RefuseUnknownKeys();

  Table central = top.Child("central_processor");
  central.Read("command_cycles", board.command_cycles, 1, kMaxStepCycles);
  central.Read("run_cycles", board.run_cycles, 0, kMaxStepCycles);
  central.Read("dispatch_cycles", board.dispatch_cycles, 1, kMaxStepCycles);
  central.Read("operand_cycles", board.operand_cycles, 0, kMaxStepCycles);
  central.RefuseUnknownKeys();
}

void ReadLimits(Table limits, Board& board) {
  limits.ReadWholeBlocks("max_extent_bytes", board.max_extent_bytes, 256 << 10, kMaxTransferBytes);
  limits.Read("max_list_extents", board.max_list_extents, 256, 1 << 16);
  limits.Read("max_program_bytes", board.max_program_bytes, 16, 16 << 20);
  limits.Read("stack_depth", board.stack_depth, 0, 1 << 16);
  limits.Read("max_registers", board.max_registers, 4, 1 << 20);
  limits.RefuseUnknownKeys();
}

wire::KeySetFamily ReadFamily(Table table, uint64_t cache_bytes) {
  wire::KeySet least{};
  least.scheme = wire::kSchemeTfhe;
  least.torus_bits = 32;
  least.unrolling = 1;
  least.ntt_modulus = wire::kNttModulus;
  wire::KeySet most = least;
  const rtl::NttGeometry core = rtl::NttCore::Geometry();
  table.ReadRange("glwe_dimension", least.glwe_dimension, most.glwe_dimension, 1, kernels::kMaxRingMasks);
  table.ReadRange("log_polynomial_size", least.log_polynomial_size, most.log_polynomial_size, core.min_log_n,
                  core.max_log_n);
  table.ReadRange("lwe_dimension", least.lwe_dimension, most.lwe_dimension, 1, kernels::kMaxLweDimension);
  table.ReadRange("base_log", least.base_log, most.base_log, 1, 31);
  table.ReadRange("levels", least.levels, most.levels, 1, 31);
  table.ReadRange("ks_base_log", least.ks_base_log, most.ks_base_log, 1, 31);
  table.ReadRange("ks_levels", least.ks_levels, most.ks_levels, 1, 31);
  table.RefuseUnknownKeys();
  const uint64_t needed = CacheLayout(ShapeOf(most)).end;
  if (needed > cache_bytes) {
    Refuse("cache.bytes is {}, but {} need {}", cache_bytes, table.Name("*"), needed);
  }
  return {least, most};
}

toml::table Parse(std::string_view text) {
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

Board ReadBoard(std::string_view text) {
  const toml::table document = Parse(text);
  Table top(document, "");
  Board board{};
  CheckVersion(top);
  ReadIdentity(top, board);
  ReadLink(top.Child("host"), board.host);
  ReadStorage(top, board);
  ReadProcessors(top, board);
  ReadLimits(top.Child("limits"), board);
  for (const toml::node& family : top.List("key_sets", 1, wire::Capabilities{}.families.size())) {
    const std::string name = fmt::format("key_sets[{}]", board.families.size());
    board.families.push_back(ReadFamily(Table(family, name), board.cache_bytes));
  }
  top.RefuseUnknownKeys();
  return board;
}

std::string ReadFile(const std::string& path) {
  std::error_code error;
  // Opening a pipe could wait for ever.
  if (!std::filesystem::is_regular_file(path, error)) {
    Refuse("{}; the built-in board is \"paper\"", error ? error.message() : "it is not a regular file");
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

Cycles Board::TransferCycles(const Link& from, const Link& to, uint64_t bytes) const {
  using Wide = __uint128_t;
  const Wide latency = DivideUp<Wide>(Wide{from.latency_ns + to.latency_ns} * clock_hz, 1'000'000'000);
  const Wide flow =
      DivideUp<Wide>(Wide{bytes} * clock_hz, std::min(from.bytes_per_second, to.bytes_per_second));
  return static_cast<Cycles>(latency + flow);
}

Board LoadBoard(const std::string& name_or_path) {
  try {
    return name_or_path == "paper" ? ReadBoard(kPaperBoard) : ReadBoard(ReadFile(name_or_path));
  } catch (const std::runtime_error& error) {
    Refuse("board \"{}\": {}", name_or_path, error.what());
  }
}

}  // namespace torusdrive::engine
