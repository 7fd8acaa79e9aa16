#include "systemc/tests/bench.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <memory>
#include <set>

#include "systemc/platform/bus.h"
#include "systemc/platform/engine.h"
#include "systemc/tests/board_text.h"
#include "systemc/tests/command_list.h"

namespace torusdrive::engine::test {
namespace {

// A real core, with the surroundings' hooks.
class WatchedCore : public Core {
 public:
  // `rtl` is where the drive keeps its Verilated core.
  WatchedCore(Surroundings& around, wire::Fidelity form, std::unique_ptr<Core> real, Core*& rtl)
      : around_(around), native_(form == wire::Fidelity::kNative), real_(std::move(real)), rtl_(rtl) {
    if (!native_) rtl = real_.get();
  }

  void Prepare(const Key& key, const Progress& progress) override {
    if (around_.before_prepare && prepared_.count(key.words) == 0) around_.before_prepare();
    real_->Prepare(key, progress);
    prepared_.insert(key.words);
  }

  void Forget(const uint64_t* key) override {
    real_->Forget(key);
    prepared_.erase(key);
  }

  void Rotate(const Key& key, const Lanes& lanes, size_t first, size_t last,
              const Progress& progress) override {
    if (native_ && first == 0 && last > 0) around_.batches.push_back(lanes.size());
    if (native_ ? !around_.after_native : !around_.after_rtl)
      return core().Rotate(key, lanes, first, last, progress);
    auto* const watched = static_cast<uint32_t*>(lanes[around_.watched_lane % lanes.size()].accumulator);
    for (size_t step = first; step < last; ++step) {
      core().Rotate(key, lanes, step, step + 1, progress);
      native_ ? around_.after_native(watched, step) : around_.after_rtl(watched);
    }
  }

  void Select(const Key& key, const Selection& selection, const Progress& progress) override {
    core().Select(key, selection, progress);
    if (!native_ && around_.after_rtl) around_.after_rtl(reinterpret_cast<uint32_t*>(selection.accumulator));
  }

  void Stream(const ResidueStream& stream, const Progress& progress) override {
    core().Stream(stream, progress);
  }

 private:
  Core& core() { return around_.swap_cores ? *rtl_ : *real_; }

  Surroundings& around_;
  const bool native_;
  const std::unique_ptr<Core> real_;
  Core*& rtl_;
  std::set<const uint64_t*> prepared_;
};

hal::Fields FieldsOf(const Sqe& s) {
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
      : sc_module(name), engine_("engine", options, [this](wire::Fidelity form, std::unique_ptr<Core> core) {
          return std::make_unique<WatchedCore>(*this, form, std::move(core), rtl_);
        }) {
    engine_.commands.bind(commands_);
    engine_.ssd_socket.bind(ssd_socket_);
  }

  std::vector<Reply> Send(HostId host, const Queue& queue) override {
    std::vector<Reply> replies(queue.size());
    if (divert) {
      for (const auto& [sqe, data] : queue) divert(sqe, data);
      return replies;
    }
    std::vector<Command> commands(queue.size());
    std::vector<Command*> list;
    for (size_t i = 0; i < queue.size(); ++i) {
      const auto& [sqe, data] = queue[i];
      Reply& reply = replies[i] = {{}, 0, data, sqe.metadata};
      if (!reply.metadata.empty())
        reply.metadata.resize(data.size() / wire::kBlockBytes * wire::kMetadataBytes);
      commands[i] = {FieldsOf(sqe),
                     host,
                     0,
                     reply.data.data(),
                     static_cast<uint32_t>(data.size()),
                     has_metadata,
                     sqe.metadata.empty() ? nullptr : reply.metadata.data(),
                     sqe.cancelled != nullptr ? sqe.cancelled : &cancelled};
      list.push_back(&commands[i]);
    }
    commands_.Perform(list);
    for (size_t place = 0; place < queue.size(); ++place) {
      const Command* command = commands_.completed[place];
      Reply& reply = replies[command - commands.data()];
      std::tie(reply.status, reply.cycles, reply.place) = std::tie(command->status, command->cycles, place);
    }
    return replies;
  }

  wire::Capabilities Capabilities() const override { return engine_.Capabilities(); }
  wire::Counters Counters(HostId host) const override { return engine_.Counters(host); }
  wire::Fault LastFault(HostId host) const override { return engine_.LastFault(host); }
  void AccountOrdinaryIo(HostId host, uint64_t bytes) override {
    engine_.AccountOrdinaryIo(host, bytes, "Read");
  }

 private:
  Core* rtl_ = nullptr;
  CommandList commands_;
  Engine engine_;
  MemorySsd ssd_socket_{*this, engine_.Capabilities().swap_bytes / wire::kBlockBytes};
};

class Bench : public sc_core::sc_module {
 public:
  explicit Bench(const sc_core::sc_module_name& name) : sc_module(name) {
    using wire::Fidelity;
    Add(Model::kNative, "paper");
    Add(Model::kLockstep, "paper", Fidelity::kLockstep);
    Add(Model::kRtl, "paper", Fidelity::kRtl);
    Add(Model::kStarved, "paper");
    Add(Model::kPaced, "paper");
    Add(Model::kManyThreads, "paper");

    AddVariant(
        Model::kTiny,
        "main_memory.bytes = 1_048_576\nssd.swap_bytes = 0\nlimits = { max_registers = 8, stack_depth = 2 }\n"
        "instructions = ['return', 'move', 'push', 'pop', 'bootstrap', 'homadd', 'homsub']");
    AddVariant(Model::kPaged,
               "main_memory = { bytes = 134_217_728, paged_bytes = 24_576 }\nssd.swap_bytes = 268_435_456");
    AddVariant(Model::kCramped, "main_memory.bytes = 327_680\nssd.swap_bytes = 131_072");
    AddVariant(Model::kShallow, "module_processor.queue_depth = 2");
    AddVariant(Model::kBatching, "module_processor.batch = 4");
    AddVariant(Model::kOneMover, "data_movers.count = 1\nmodule_processor.lanes.key_switch = 1024");
    AddVariant(Model::kTwoMovers, "module_processor.lanes.key_switch = 1024");
    AddVariant(Model::kSlowMemory,
               "main_memory.bytes_per_second = 102_400_000_000\nmodule_processor.lanes.key_switch = 1024");

    const std::string modelled = "module_processor.cmux_lanes = 0\n";
    AddVariant(Model::kModelled, modelled);
    AddVariant(Model::kButterflies16, modelled + "module_processor.butterflies = 16", Fidelity::kLockstep);
    AddVariant(Model::kButterflies64, modelled + "module_processor.butterflies = 64", Fidelity::kLockstep);
    AddVariant(Model::kNarrowMultiplier, modelled + "module_processor.lanes.mulmod64 = 32");
    AddVariant(Model::kNoOverlap, modelled + "data_movers.overlap = false");
    AddVariant(Model::kCrawlingMemory, modelled + "main_memory.bytes_per_second = 1_000_000_000");

    Spawn("tests", [this] { result = RUN_ALL_TESTS(); });
  }

  std::map<Model, std::unique_ptr<SimulatedDrive>> drives;
  int result = EXIT_FAILURE;

 private:
  void Add(Model model, const std::string& board, wire::Fidelity fidelity = wire::Fidelity::kNative) {
    Options options{board, fidelity, "", 2, kNamespaceBlocks, model == Model::kStarved ? 1U << 20 : 0};
    if (model == Model::kManyThreads) options.threads = 64;
    options.paced = model == Model::kPaced;
    drives[model] = std::make_unique<SimulatedDrive>(sc_core::sc_gen_unique_name("drive"), options);
  }

  void AddVariant(Model model, const std::string& lines, wire::Fidelity fidelity = wire::Fidelity::kNative) {
    const std::string name = model == Model::kTiny ? "tiny" : "variant";
    Add(model, TemporaryFile("version = 5\nbase = 'paper'\nname = '" + name + "'\n" + lines).path(),
        fidelity);
  }
};

Bench* bench = nullptr;

}  // namespace

Drive& DriveOf(Model model) { return *bench->drives.at(model); }

uint64_t SimulatedCycles() { return Now(); }

}  // namespace torusdrive::engine::test

int sc_main(int argc, char* argv[]) {
  testing::InitGoogleMock(&argc, argv);
  torusdrive::engine::test::Bench bench("bench");
  torusdrive::engine::test::bench = &bench;
  sc_core::sc_start();
  torusdrive::engine::test::bench = nullptr;
  return bench.result;
}
