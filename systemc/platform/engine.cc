#include "systemc/platform/engine.h"

#include <fmt/core.h>

#include <stdexcept>

#include "rtl/sim/builder.h"
#include "systemc/kernels/blind_rotator.h"
#include "systemc/kernels/huge_buffer.h"
#include "systemc/kernels/simd.h"
#include "systemc/platform/central_processor.h"
#include "systemc/platform/cores/lockstep_core.h"
#include "systemc/platform/cores/native_core.h"
#include "systemc/platform/cores/verilated_core.h"
#include "systemc/platform/host_limits.h"
#include "systemc/platform/main_memory.h"
#include "systemc/platform/module_processor.h"
#include "systemc/platform/ssd.h"

namespace torusdrive::engine {
namespace {

Options Checked(Options options) {
  if (options.fidelity < wire::Fidelity::kRtl || options.fidelity > wire::Fidelity::kNative) {
    throw std::invalid_argument(fmt::format("fidelity is {}, but must be rtl (1), lockstep (2) or native (3)",
                                            static_cast<unsigned>(options.fidelity)));
  }
  constexpr uint64_t kMaxBlocks = hal::kSpaceBytes / wire::kBlockBytes;
  if (options.namespace_blocks < 2 || options.namespace_blocks > kMaxBlocks) {
    throw std::invalid_argument(fmt::format("the namespace has {} blocks, but must have 2 to {}",
                                            options.namespace_blocks, kMaxBlocks));
  }
  if (!options.waves.empty() && options.fidelity == wire::Fidelity::kNative) {
    throw std::invalid_argument("no transform runs on the RTL at the native fidelity, so it has no waveform");
  }
  if (!options.simd.empty()) kernels::ForceSimdLevel(kernels::ParseSimdLevel(options.simd));
  if (options.threads == 0) options.threads = UsableCpus();
  return options;
}

hal::Config EmulatedConfig(const Board& board, const Options& options, uint64_t arena_bytes) {
  static_assert(kMaxCommands == hal::kSlots);
  hal::Config config = ConfigOf(board);
  wire::Capabilities& page = config.capabilities;
  page.fidelity = options.fidelity;
  SetText(page.kernels, kernels::SimdLevelName(kernels::ActiveSimdLevel()), 0);
  if (options.paced) page.flags |= wire::kFlagPaced;
  if (!options.trace.empty() || !options.waves.empty()) page.flags |= wire::kFlagTraced;
  page.threads = options.threads;
  if (config.queue_depth == 0) config.queue_depth = kernels::kLanesForEachThread * options.threads;
  config.namespace_blocks = options.namespace_blocks;
  config.arena_bytes = arena_bytes;
  // A paced command waits out its device time however early its result is, so a batch would only delay it.
  // A card takes one command at a time.
  config.slots = options.paced || board.is_card ? 1 : hal::kSlots;
  return config;
}

Board CheckedBoard(const Options& options) {
  Board board = LoadBoard(options.board);
  RequireKeySets(board);
  return board;
}

// A memory that costs the host only the pages that are used.
class Array {
 public:
  Array(const char* name, const Board& board, uint64_t bytes)
      : data(name, board, board.cache,
             [this](uint64_t offset) {
               return Memory::Within(storage_.As<uint8_t>(), storage_.bytes(), offset);
             }),
        storage_(bytes) {}

  Memory data;

 private:
  kernels::HugeBuffer storage_;
};

}  // namespace

void BuildBoard(const Options& options, const std::function<void(const std::string&)>& announce) {
  const Board board = CheckedBoard(options);
  if (!board.core) return;
  const auto before = [&] { announce(board.core->top); };
  if (!rtl::IsBuiltIn(*board.core)) rtl::BuildCore(*board.core, false, before);
  if (!options.waves.empty() && board.butterflies == 0) rtl::BuildCore(*board.core, true, before);
}

// The paper's Figure 3. Members are destroyed from the bottom up, so the firmware goes before all that it
// uses.
class Engine::Blocks {
 public:
  Blocks(const Options& given, const CoreWrapper& wrap) : options(Checked(given)), core(MakeCore(wrap)) {
    router.Attach(hal::kInterruptController, hal::kBlockSpan, central_processor.interrupt_controller);
    router.Attach(hal::kMonitor, hal::kBlockSpan, monitor.registers);
    router.Attach(hal::kHostPort, hal::kBlockSpan, host_port.registers);
    router.Attach(hal::kDataMovers, hal::kBlockSpan, data_movers.registers);
    router.Attach(hal::kModuleProcessor, hal::kBlockSpan, module_processor.registers);
    router.Attach(hal::kMemoryController, hal::kBlockSpan, main_memory.registers);
    router.Attach(hal::Space::kMainMemory, main_memory.data);
    router.Attach(hal::Space::kCache, cache.data);
    router.Attach(hal::Space::kLocal, central_processor.memory);
    router.Attach(hal::Space::kHost, host_port.data);
    router.Attach(hal::Space::kFifo, fifo.data);
    router.Attach(hal::Space::kSsd, ssd.input);
    router.Attach(hal::Space::kSwap, ssd.input);

    router.Connect(central_processor.bus);
    router.Connect(module_processor.bus);
    router.Connect(ordinary_io.mover);
    data_movers.Bind(router);
  }

  const Options options;
  const Board board = CheckedBoard(options);
  const std::unique_ptr<Timeline> timeline =
      options.trace.empty() ? nullptr : std::make_unique<Timeline>(options.trace, options.trace_bytes, board);
  HostMemory host_memory{options.host_memory_bytes};
  kernels::ThreadPool pool{options.threads};

  Router router{"router", 13};
  MainMemory main_memory{"main_memory", board, host_memory};
  // Only ring instructions keep words in it. The kernels work on main memory itself.
  Array cache{"cache", board, hal::kScratchResidues * sizeof(uint64_t) << board.rings.most_log_n};
  Array fifo{"fifo", board, 2 * hal::kWindowBytes};
  Ssd ssd{"ssd", board};

  Driver driver{board, {}};
  Calibration calibration{board, driver};
  const std::unique_ptr<Core> core;

  const hal::Config config = EmulatedConfig(board, options, main_memory.arena_bytes);
  Ledger ledger{config.capabilities};
  Monitor monitor{"monitor", board, timeline.get()};
  OrdinaryIo ordinary_io{"ordinary_io", board, ledger, timeline.get()};
  HostPort host_port{"host_port", board, config, monitor, ledger, ordinary_io};
  DataMovers data_movers{"data_movers", board, monitor, host_port, main_memory};
  ModuleProcessor module_processor{
      "module_processor", {board, monitor, ledger, host_port, data_movers, calibration, *core, pool}};
  CentralProcessor central_processor{
      "central_processor", board, monitor, host_port, {&data_movers, &module_processor}};

 private:
  std::unique_ptr<Core> MakeCore(const CoreWrapper& wrap) {
    const auto make = [&](wire::Fidelity form) {
      auto made = form == wire::Fidelity::kNative
                      ? MakeNativeCore(pool, host_memory, options.key_copies)
                      : MakeVerilatedCore(board, options, driver, calibration, pool);
      return wrap ? wrap(form, std::move(made)) : std::move(made);
    };
    if (options.fidelity != wire::Fidelity::kLockstep) return make(options.fidelity);
    return MakeLockstepCore(make(wire::Fidelity::kNative), make(wire::Fidelity::kRtl),
                            board.core && !board.core->sources.empty());
  }
};

Engine::Engine(const sc_core::sc_module_name& name, const Options& options, const CoreWrapper& wrap)
    : sc_module(name),
      commands("commands"),
      ssd_socket("ssd_socket"),
      blocks_(std::make_unique<Blocks>(options, wrap)) {
  blocks_->host_port.commands.bind(commands);
  blocks_->ssd.medium.bind(ssd_socket);
}

Engine::~Engine() = default;

wire::Capabilities Engine::Capabilities() const { return blocks_->config.capabilities; }

wire::Counters Engine::Counters(HostId host) const { return blocks_->ledger.Counters(host); }

wire::Fault Engine::LastFault(HostId host) const { return blocks_->ledger.LastFault(host); }

wire::StoredResult Engine::LastResult(HostId host) const { return blocks_->ledger.LastResult(host); }

bool Engine::UsesSwap() const { return blocks_->ledger.UsesSwap(); }

uint64_t Engine::AccountOrdinaryIo(HostId host, uint64_t bytes, const char* name) {
  return blocks_->ordinary_io.Account(host, bytes, name);
}

void Engine::AccountLateness(HostId host, uint64_t microseconds) {
  wire::Counters more{};
  more.late_commands = 1;
  more.late_microseconds = microseconds;
  blocks_->ledger.Add(host, more);
}

}  // namespace torusdrive::engine
