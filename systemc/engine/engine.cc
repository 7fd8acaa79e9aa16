#include "systemc/engine/engine.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "rtl/sim/builder.h"
#include "systemc/engine/blocks/cache.h"
#include "systemc/engine/blocks/central_processor.h"
#include "systemc/engine/blocks/host_memory.h"
#include "systemc/kernels/simd.h"

namespace torusdrive::engine {
namespace {

Options Checked(Options options) {
  if (options.fidelity < wire::Fidelity::kRtl || options.fidelity > wire::Fidelity::kNative) {
    throw std::invalid_argument(fmt::format("fidelity is {}, but must be rtl (1), lockstep (2) or native (3)",
                                            static_cast<unsigned>(options.fidelity)));
  }
  constexpr uint64_t kMaxBlocks = UINT64_MAX / wire::kBlockBytes;
  if (options.namespace_blocks < 2 || options.namespace_blocks > kMaxBlocks) {
    throw std::invalid_argument(fmt::format("the namespace has {} blocks, but must have 2 to {}",
                                            options.namespace_blocks, kMaxBlocks));
  }
  if (!options.waves.empty() && options.fidelity == wire::Fidelity::kNative) {
    throw std::invalid_argument("no transform runs on the RTL at the native fidelity, so it has no waveform");
  }
  if (!options.simd.empty()) kernels::ForceSimdLevel(kernels::ParseSimdLevel(options.simd));
  if (options.threads == 0) options.threads = kernels::ThreadPool::DefaultThreads();
  if (options.host_memory_bytes == 0) options.host_memory_bytes = HostMemoryBudget();
  return options;
}

template <size_t N>
void SetText(std::array<char, N>& field, std::string_view text) {
  text.copy(field.data(), N);
}

wire::Capabilities CapabilitiesOf(const Board& board, const Options& options) {
  wire::Capabilities page{};
  SetText(page.magic, wire::kCapabilitiesMagic);
  page.version = wire::kVersion;
  page.fidelity = options.fidelity;
  page.family_count = static_cast<uint8_t>(board.families.size());
  page.features = wire::kFeatureIntercept | wire::kFeatureLoad | wire::kFeatureExecute |
                  wire::kFeatureRelease | wire::kFeatureMetadata | wire::kFeaturePrices |
                  wire::kFeatureChecksums;
  if (board.Scans()) {
    page.features |= wire::kFeatureScan;
    page.max_scan_extents = board.max_scan_extents;
  }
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
  SetText(page.board, board.name);
  SetText(page.kernels, kernels::SimdLevelName(kernels::ActiveSimdLevel()));
  page.flags = (options.paced ? wire::kFlagPaced : 0) | (board.is_paper ? wire::kFlagPaperBoard : 0);
  if (!options.trace.empty() || !options.waves.empty()) page.flags |= wire::kFlagTraced;
  if (board.vendor.clock) page.flags |= wire::kFlagVendorClock;
  if (board.vendor.power) page.flags |= wire::kFlagVendorPower;
  page.board_digest = board.digest;
  page.threads = options.threads;
  page.ring_moduli = board.rings.moduli;
  page.ring_modulus_bits = board.rings.modulus_bits;
  page.ring_least_log_size = board.rings.least_log_n;
  page.ring_most_log_size = board.rings.most_log_n;
  page.butterflies = board.butterflies;
  page.busy_milliwatts = std::lround(board.busy_watts * 1000);
  page.idle_milliwatts = std::lround(board.idle_watts * 1000);
  std::copy(board.families.begin(), board.families.end(), page.families.begin());
  return page;
}

}  // namespace

void BuildBoard(const Options& options, const std::function<void(const std::string&)>& announce) {
  const Board board = LoadBoard(options.board);
  RequireKeySets(board);
  if (!board.core) return;
  const auto before = [&] { announce(board.core->top); };
  if (!rtl::IsBuiltIn(*board.core)) rtl::BuildCore(*board.core, false, before);
  if (!options.waves.empty() && board.butterflies == 0) rtl::BuildCore(*board.core, true, before);
}

// The paper's Figure 3. Members are destroyed from the bottom up, so registers go before the memory and the
// threads that they use.
class Engine::Blocks {
 public:
  Blocks(const Options& given, Seams given_seams)
      : options(Checked(given)), board(LoadBoard(options.board)), seams(std::move(given_seams)) {
    RequireKeySets(board);
    Ports& ports = central_processor.ports;
    ports.registers.bind(register_table.control);
    ports.movers.bind(data_movers.control);
    ports.modules.bind(module_processor.control);
    ports.rings.bind(ring_unit.control);
    ports.stack.bind(stack.control);
    ports.pager.bind(pager.control);
    ports.allocator.bind(main_memory.control);
    ports.main_memory.bind(main_memory.socket);
    ports.cache.bind(cache.socket);
    pager.allocator.bind(main_memory.control);
    pager.movers.bind(data_movers.control);
    register_table.pager.bind(pager.control);
    register_table.movers.bind(data_movers.control);
    stack.pager.bind(pager.control);
    stack.movers.bind(data_movers.control);
    data_movers.main_memory.bind(main_memory.socket);
    data_movers.cache.bind(cache.socket);
    module_processor.main_memory.bind(main_memory.socket);
    module_processor.cache.bind(cache.socket);
  }

  const Options options;
  const Board board;
  const Seams seams;
  const wire::Capabilities capabilities = CapabilitiesOf(board, options);
  Ledger ledger{board};
  kernels::ThreadPool pool{options.threads};
  const std::unique_ptr<Timeline> timeline =
      options.trace.empty() ? nullptr : std::make_unique<Timeline>(options.trace, options.trace_bytes, board);
  // Lockstep compares the cycles of a whole stream, so it keeps to one core.
  NttUnit ntt{{board.butterflies, board.butterflies == 0 ? "" : options.waves, options.wave_cycles},
              seams,
              pool,
              options.fidelity == wire::Fidelity::kRtl};
  const std::unique_ptr<CoreUnit> core =
      board.core
          ? std::make_unique<CoreUnit>(
                board, rtl::WaveSetup{board.butterflies == 0 ? options.waves : "", options.wave_cycles})
          : nullptr;

  MainMemory main_memory{"main_memory", board.main_memory_bytes, options.host_memory_bytes};
  Cache cache{"cache", board.cache_bytes};
  DataMovers data_movers{"data_movers", board};
  ModuleProcessor module_processor{"module_processor", board, ntt, pool, core.get()};
  Pager pager{"pager", board, ledger};
  RingUnit ring_unit{"ring_unit", board, options.fidelity, pool, core.get()};
  RegisterTable register_table{"register_table", board.max_registers};
  Stack stack{"stack"};
  CentralProcessor central_processor{
      "central_processor", {options, board, seams, pool, ledger}, timeline.get()};
};

Engine::Engine(const sc_core::sc_module_name& name, const Options& options)
    : Engine(name, options, DefaultSeams()) {}

Engine::Engine(const sc_core::sc_module_name& name, const Options& options, const Seams& seams)
    : sc_module(name),
      command_socket("command_socket"),
      ssd_socket("ssd_socket"),
      blocks_(std::make_unique<Blocks>(options, seams)) {
  tlm::tlm_target_socket<>::base_type& commands = blocks_->central_processor.commands;
  command_socket.bind(commands);
  blocks_->data_movers.ssd.bind(ssd_socket);
}

Engine::~Engine() = default;

wire::Capabilities Engine::Capabilities() const { return blocks_->capabilities; }

wire::Counters Engine::Counters(HostId host) const { return blocks_->ledger.Counters(host); }

wire::Fault Engine::LastFault(HostId host) const { return blocks_->ledger.LastFault(host); }

wire::StoredResult Engine::LastResult(HostId host) const { return blocks_->ledger.LastResult(host); }

bool Engine::UsesSwap() const { return blocks_->ledger.UsesSwap(); }

uint64_t Engine::AccountOrdinaryIo(HostId host, uint64_t bytes, const char* name) {
  const Board& board = blocks_->board;
  wire::Counters more{};
  more.commands = 1;
  more.firmware_cycles = board.command_cycles;
  more.transfer_cycles = board.TransferCycles(board.host, board.ssd, bytes);
  more.cycles = more.firmware_cycles + more.transfer_cycles;
  if (blocks_->timeline) blocks_->timeline->AddOrdinaryIo(name, more.cycles, bytes);
  blocks_->ledger.Add(host, more);
  return more.cycles;
}

void Engine::AccountLateness(HostId host, uint64_t microseconds) {
  wire::Counters more{};
  more.late_commands = 1;
  more.late_microseconds = microseconds;
  blocks_->ledger.Add(host, more);
}

}  // namespace torusdrive::engine
