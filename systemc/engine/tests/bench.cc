#define SC_INCLUDE_DYNAMIC_PROCESSES
#include "systemc/engine/tests/bench.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <memory>

#include "systemc/engine/blocks/cache.h"
#include "systemc/engine/blocks/module_processor.h"
#include "systemc/engine/engine.h"
#include "systemc/engine/payload.h"
#include "systemc/engine/seams.h"
#include "systemc/engine/tests/board_text.h"

namespace torusdrive::engine::test {
namespace {

Seams DecoratedSeams(Surroundings& around) {
  const Seams real = DefaultSeams();
  Seams seams;
  seams.make_core = [&around, real](const rtl::NttSetup& setup) {
    return [&around, core = real.make_core(setup)](const std::vector<rtl::NttPair>& pairs) {
      std::vector<uint64_t> cycles = core(pairs);
      if (around.after_rtl) around.after_rtl(pairs, cycles);
      return cycles;
    };
  };
  seams.prepare = [&around, real](const kernels::Shape& shape, const uint64_t* key, kernels::ThreadPool& pool,
                                  const kernels::Checkpoint& checkpoint) {
    if (around.before_prepare) around.before_prepare();
    return [&around, cmux = real.prepare(shape, key, pool, checkpoint)](const Lanes& lanes, size_t first,
                                                                        size_t last) {
      if (!around.after_native) return cmux(lanes, first, last);
      uint64_t fallbacks = 0;
      for (size_t index = first; index < last; ++index) {
        fallbacks += cmux(lanes, index, index + 1);
        around.after_native(static_cast<uint32_t*>(lanes[around.watched_lane % lanes.size()].accumulator),
                            index);
      }
      return fallbacks;
    };
  };
  return seams;
}

Fields FieldsOf(const Sqe& s) {
  return {s.opcode, s.cdw2, s.cdw3, s.cdw10, s.cdw11, s.cdw12, s.cdw13, s.cdw14, s.cdw15};
}

class MemorySsd : public TargetSocket {
 public:
  MemorySsd(Surroundings& around, uint64_t swap_blocks)
      : TargetSocket("ssd"), around_(around), swap_blocks_(swap_blocks) {}

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) override {
    constexpr uint64_t kBlock = wire::kBlockBytes;
    const uint64_t first = payload.get_address() / kBlock, blocks = payload.get_data_length() / kBlock;
    ASSERT_EQ((payload.get_address() | payload.get_data_length()) % kBlock, 0U);
    SsdAccess& access = *payload.get_extension<SsdAccess>();
    ASSERT_LE(first + blocks, access.swap ? swap_blocks_ : kNamespaceBlocks);
    ASSERT_TRUE(access.metadata == nullptr || (around_.has_metadata && !access.swap));
    const auto& before = access.swap ? around_.before_swap : around_.before_ssd;
    if (before) access.status = before(payload.is_write(), first);
    const bool fails = access.status != wire::Status::kSuccess;
    payload.set_response_status(fails ? tlm::TLM_GENERIC_ERROR_RESPONSE : tlm::TLM_OK_RESPONSE);
    const auto copy = [&](std::map<uint64_t, Bytes>& medium, uint8_t* data, uint64_t size) {
      for (uint64_t lba = first; lba < first + blocks; ++lba, data += size) {
        if (payload.is_read()) {
          // A failed read leaves rubbish behind.
          const auto block = medium.find(lba);
          std::fill_n(data, size, fails ? 0xEE : 0);
          if (!fails && block != medium.end()) std::copy_n(block->second.begin(), size, data);
        } else if (!fails) {
          medium[lba].assign(data, data + size);
        } else if (access.swap) {
          medium[lba].assign(size, 0xEE);  // The engine must not count on what it tried to overwrite.
        }
      }
    };
    copy(access.swap ? around_.swap : around_.ssd, payload.get_data_ptr(), kBlock);
    if (access.metadata != nullptr) copy(around_.metadata, access.metadata, wire::kMetadataBytes);
  }

  Surroundings& around_;
  uint64_t swap_blocks_;
};

class SimulatedDrive : public sc_core::sc_module, public Drive {
 public:
  SimulatedDrive(const sc_core::sc_module_name& name, const Options& options)
      : sc_module(name), engine_("engine", options, DecoratedSeams(*this)) {
    commands_.bind(engine_.command_socket);
    engine_.ssd_socket.bind(ssd_socket_);
  }

  Reply Send(HostId host, const Sqe& sqe, Bytes data) override {
    if (divert) {
      divert(sqe, data);
      return {};
    }
    tlm::tlm_generic_payload payload;
    auto* command = new Command;
    payload.set_extension(command);  // The payload owns it.
    command->host = host;
    static_cast<Fields&>(*command) = FieldsOf(sqe);
    for (const auto& [next, bytes] : upcoming)
      command->upcoming.push_back({FieldsOf(next), bytes, next.metadata});
    command->cancelled = &cancelled;
    command->namespace_has_metadata = has_metadata;
    Bytes buffer = sqe.metadata;
    if (!buffer.empty()) {
      buffer.resize(data.size() / wire::kBlockBytes * wire::kMetadataBytes);
      command->metadata = buffer.data();
    }
    SetAccess(payload, tlm::TLM_IGNORE_COMMAND, 0, data.data(), data.size());
    sc_core::sc_time delay;
    commands_->b_transport(payload, delay);
    EXPECT_TRUE(payload.is_response_ok());
    return {command->status, command->cycles, std::move(data), std::move(buffer)};
  }

  wire::Capabilities Capabilities() const override { return engine_.Capabilities(); }
  wire::Counters Counters(HostId host) const override { return engine_.Counters(host); }
  wire::Fault LastFault(HostId host) const override { return engine_.LastFault(host); }
  void AccountOrdinaryIo(HostId host, uint64_t bytes) override {
    engine_.AccountOrdinaryIo(host, bytes, "Read");
  }

 private:
  Engine engine_;
  InitiatorSocket commands_{"commands"};
  MemorySsd ssd_socket_{*this, engine_.Capabilities().swap_bytes / wire::kBlockBytes};
};

class Bench : public sc_core::sc_module {
 public:
  explicit Bench(const sc_core::sc_module_name& name) : sc_module(name) {
    const TemporaryFile tiny(ModelledBoardWith(
        {{"name", "name = 'tiny'"},
         {"bytes", "bytes = 1_048_576"},
         {"swap_bytes", "swap_bytes = 0"},
         {"max_registers", "max_registers = 8"},
         {"stack_depth", "stack_depth = 2"},
         {"instructions",
          "instructions = ['return', 'move', 'push', 'pop', 'bootstrap', 'homadd', 'homsub']"}}));
    const TemporaryFile glacial(ModelledBoardWith(
        {{"clock_hz", "clock_hz = 1_000_000"}, {"run_cycles", "run_cycles = 1_000_000_000"}}));
    const TemporaryFile paged(ModelledBoardWith({{"bytes", "bytes = 134_217_728\npaged_bytes = 24_576"},
                                                 {"swap_bytes", "swap_bytes = 268_435_456"}}));
    const TemporaryFile cramped(
        ModelledBoardWith({{"bytes", "bytes = 327_680"}, {"swap_bytes", "swap_bytes = 131_072"}}));
    const TemporaryFile modelled(ModelledBoardWith({}));
    Add(Model::kCmuxNative, "paper", wire::Fidelity::kNative);
    Add(Model::kCmuxLockstep, "paper", wire::Fidelity::kLockstep);
    Add(Model::kCmuxRtl, "paper", wire::Fidelity::kRtl);
    Add(Model::kPaged, paged.path(), wire::Fidelity::kNative);
    Add(Model::kCramped, cramped.path(), wire::Fidelity::kNative);
    Add(Model::kNative, modelled.path(), wire::Fidelity::kNative);
    Add(Model::kLockstep, modelled.path(), wire::Fidelity::kLockstep);
    Add(Model::kPaced, modelled.path(), wire::Fidelity::kNative);
    Add(Model::kRtl, modelled.path(), wire::Fidelity::kRtl);
    Add(Model::kTiny, tiny.path(), wire::Fidelity::kNative);
    Add(Model::kStarved, modelled.path(), wire::Fidelity::kNative, 1 << 20);
    Add(Model::kGlacial, glacial.path(), wire::Fidelity::kNative);

    AddVariant(Model::kButterflies16, {{"butterflies", "butterflies = 16"}}, wire::Fidelity::kLockstep);
    AddVariant(Model::kButterflies64, {{"butterflies", "butterflies = 64"}}, wire::Fidelity::kLockstep);
    AddVariant(Model::kNarrowMultiplier, {{"mulmod64", "mulmod64 = 32"}});
    AddVariant(Model::kNoOverlap, {{"overlap", "overlap = false"}});
    AddVariant(Model::kOneMover, {{"count", "count = 1"}, {"key_switch", "key_switch = 1024"}});
    AddVariant(Model::kSlowMemory,
               {{"bytes_per_second = 460_000_000_000", "bytes_per_second = 1_000_000_000"}});

    modules.bind(module_processor_.control);
    cache.bind(cache_.socket);
    module_processor_.cache.bind(cache_.socket);
    module_processor_.main_memory.bind(cache_.socket);

    sc_core::sc_spawn_options thread;
    thread.set_stack_size(8 << 20);
    sc_core::sc_spawn([this] { result = RUN_ALL_TESTS(); }, "tests", &thread);
  }

  std::map<Model, std::unique_ptr<SimulatedDrive>> drives;
  ModuleControl::Initiator modules{"modules"};
  MemoryInitiator cache{"cache_port"};
  int result = EXIT_FAILURE;

 private:
  void Add(Model model, const std::string& board, wire::Fidelity fidelity, uint64_t host_memory_bytes = 0) {
    Options options{board, fidelity, "", 2, kNamespaceBlocks, host_memory_bytes};
    options.paced = model == Model::kPaced;
    drives[model] = std::make_unique<SimulatedDrive>(sc_core::sc_gen_unique_name("drive"), options);
  }

  void AddVariant(Model model, const std::vector<std::pair<std::string, std::string>>& lines,
                  wire::Fidelity fidelity = wire::Fidelity::kNative) {
    Add(model, TemporaryFile(ModelledBoardWith(lines)).path(), fidelity);
  }

  Board board_ = LoadBoard("paper", {"module_processor.cmux_lanes = 0"});
  kernels::ThreadPool pool_{1};
  Cache cache_{"cache", 1 << 16};
  Seams seams_ = DefaultSeams();
  NttUnit ntt_{{}, seams_, pool_, false};
  ModuleProcessor module_processor_{"module_processor", board_, ntt_, pool_};
};

Bench* bench = nullptr;

}  // namespace

Drive& DriveOf(Model model) { return *bench->drives.at(model); }

double SimulatedSeconds() { return sc_core::sc_time_stamp().to_seconds(); }

std::vector<uint32_t> VectorRot(const std::vector<uint32_t>& words, uint32_t shift) {
  auto* cache = bench->cache.Map<uint32_t>(0, 2 * words.size());
  uint32_t* out = std::copy(words.begin(), words.end(), cache);
  bench->modules.Send(
      Operation{Operation::Code::kVectorRot, {}, words.size(), words.size() * sizeof(uint32_t), 0, 0, shift});
  return {out, out + words.size()};
}

}  // namespace torusdrive::engine::test

int sc_main(int argc, char* argv[]) {
  testing::InitGoogleMock(&argc, argv);
  torusdrive::engine::test::Bench bench("bench");
  torusdrive::engine::test::bench = &bench;
  sc_core::sc_start();
  torusdrive::engine::test::bench = nullptr;
  return bench.result;
}
