#define SC_INCLUDE_DYNAMIC_PROCESSES
#include "fuzz/engine/drive.h"

#include <pthread.h>
#include <sanitizer/common_interface_defs.h>

#include <cstdio>

#include "systemc/engine/blocks/sockets.h"
#include "systemc/engine/engine.h"
#include "systemc/engine/payload.h"
#include "systemc/engine/tests/board_text.h"

// SystemC's library refers to it from a main() that libFuzzer's replaces.
int sc_main(int /*argc*/, char* /*argv*/[]) { return EXIT_FAILURE; }

namespace torusdrive::fuzz {
namespace {

using wire::Status;
using Type = wire::RegisterType;

constexpr engine::HostId kHost = 1;

// SystemC tells ASan of each switch of stacks, but gives the main one no bounds. Left so, ASan would neither
// clean up after an exception nor look there for pointers.
void Simulate() {
  static const auto kStack = [] {
    std::pair<void*, size_t> stack;
    pthread_attr_t attributes;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &stack.first, &stack.second);
    pthread_attr_destroy(&attributes);
    return stack;
  }();
  sc_core::sc_start();
  __sanitizer_start_switch_fiber(nullptr, kStack.first, kStack.second);
  __sanitizer_finish_switch_fiber(nullptr, nullptr, nullptr);
}

class Ssd : public engine::TargetSocket {
 public:
  using TargetSocket::TargetSocket;

  Blocks space, swap;
  int good_accesses = CheckedDrive::kNever;
  bool failed = false, failed_to_store = false;

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) override {
    auto& access = *payload.get_extension<engine::SsdAccess>();
    const uint64_t lba = payload.get_address() / kBlock, bytes = payload.get_data_length();
    Require(payload.get_address() % kBlock == 0 && bytes % kBlock == 0, "an access is not whole blocks");
    Require(access.swap || lba + bytes / kBlock <= Model::kBlocks, "an access leaves the namespace");
    Blocks& blocks = access.swap ? swap : space;
    if (good_accesses >= 0 && good_accesses-- == 0) {
      failed = true;
      failed_to_store = payload.is_write() && !access.swap;
      access.status = payload.is_write() ? Status::kWriteFault : Status::kUnrecoveredReadError;
      return payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
    }
    if (payload.is_write()) {
      blocks.Write(lba, payload.get_data_ptr(), bytes, access.metadata);
    } else {
      std::copy_n(blocks.Read(lba, bytes, access.metadata).data(), bytes, payload.get_data_ptr());
    }
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }
};

engine::Fields FieldsOf(const Order& order) {
  const auto& cdw = order.cdw;
  return {order.opcode, order.program, order.key_id, cdw[0], cdw[1], cdw[2], cdw[3], cdw[4], cdw[5]};
}

// SystemC builds its modules once, so all inputs share this.
class Platform : public sc_core::sc_module {
 public:
  static Platform& Get() {
    static auto* const platform = new Platform("platform", BoardFile().path());
    if (!sc_core::sc_start_of_simulation_invoked()) Simulate();
    return *platform;
  }

  Status Send(Order& order, bool has_metadata, const std::vector<Order>& hints) {
    tlm::tlm_generic_payload payload;
    auto* const command = new engine::Command;
    payload.set_extension(command);  // The payload owns it.
    command->host = kHost;
    static_cast<engine::Fields&>(*command) = FieldsOf(order);
    for (const Order& hint : hints) command->upcoming.push_back({FieldsOf(hint), hint.data, hint.metadata});
    command->namespace_has_metadata = has_metadata;
    command->metadata = order.metadata.empty() ? nullptr : order.metadata.data();
    engine::SetAccess(payload, tlm::TLM_IGNORE_COMMAND, 0, order.data.data(), order.data.size());
    payload_ = &payload;
    arrival_.notify(sc_core::SC_ZERO_TIME);
    Simulate();
    Require(payload.is_response_ok(), "the engine did not answer");
    return command->status;
  }

  engine::Engine engine;
  Ssd ssd{"ssd"};

 private:
  // Its memory holds the model's keys and about twenty samples, so that paging is never far away.
  static engine::test::TemporaryFile BoardFile() {
    return engine::test::TemporaryFile(
        engine::test::ModelledBoardWith({{"bytes", "bytes = 131_072"},
                                         {"max_registers", "max_registers = 48"},
                                         {"stack_depth", "stack_depth = 8"}}));
  }

  Platform(const sc_core::sc_module_name& name, const std::string& board)
      : sc_module(name), engine("engine", {board, wire::Fidelity::kNative, "", 1, Model::kBlocks}) {
    commands_.bind(engine.command_socket);
    engine.ssd_socket.bind(ssd);
    sc_core::sc_spawn_options thread;
    thread.set_stack_size(1 << 20);
    thread.set_sensitivity(&arrival_);
    thread.dont_initialize();
    sc_core::sc_spawn([this] { Serve(); }, "host", &thread);
  }

  void Serve() {
    for (sc_core::sc_time delay;; wait()) commands_->b_transport(*payload_, delay);
  }

  engine::InitiatorSocket commands_{"commands"};
  sc_core::sc_event arrival_;
  tlm::tlm_generic_payload* payload_ = nullptr;
};

bool Accepts(Model& model, Order& order) {
  try {
    model.Perform(order);
    return true;
  } catch (const Refusal&) {
    return false;
  }
}

}  // namespace

CheckedDrive::CheckedDrive(bool has_metadata, const Blocks& contents) {
  model_.board = Platform::Get().engine.Capabilities();
  model_.has_metadata = has_metadata;
  model_.ssd = contents;
}

CheckedDrive::~CheckedDrive() {
  for (const auto& [name, entry] : std::map(model_.registers)) {
    const auto [key_id, type, data_id] = name;
    if (entry.loaded)
      Send({wire::Opcode::kQuery, 0, key_id, {32, 0, type, data_id}, Bytes(128)}, kNever, true);
  }
  Send({wire::Opcode::kRelease, 0, 0, {0, 0, 0, 0, 2}}, kNever, true);
  const wire::Counters counters = Platform::Get().engine.Counters(kHost);
  Require(counters.memory_used == 0 && counters.swap_used == 0, "released registers still take room");
  Platform::Get().ssd.swap = {};
}

Status CheckedDrive::Send(const Order& order, int good_accesses, bool has_room) {
  Platform& platform = Platform::Get();
  Ssd& ssd = platform.ssd;
  ssd.space = model_.ssd;
  ssd.good_accesses = good_accesses;
  ssd.failed = ssd.failed_to_store = false;
  Order found = order, expected = order;
  // No hint may change anything, so the latest commands pose as waiting ones. Their reads must not take the
  // SSD's failure.
  latest_.insert(latest_.begin(), order);
  if (latest_.size() > 3) latest_.pop_back();
  const Status status =
      platform.Send(found, model_.has_metadata, good_accesses < 0 ? latest_ : std::vector<Order>{});
  const wire::Fault fault = platform.engine.LastFault(kHost);
  const auto require = [&](bool holds, const char* otherwise) {
    if (!holds) {
      std::fprintf(stderr, "opcode %02Xh gave status %03Xh; the latest fault: %s\n",
                   static_cast<unsigned>(order.opcode), static_cast<unsigned>(status), fault.message.data());
    }
    Require(holds, otherwise);
  };

  if (status == Status::kSuccess) {
    require(Accepts(model_, expected), "the engine took a command that the protocol refuses");
    require(!ssd.failed, "the engine ignored a failure of the SSD");
    require(found.metadata == expected.metadata, "the host got the wrong metadata");
    require(!model_.knows_result || found.data == expected.data, "the host got the wrong data");
    require(!model_.knows_result || ssd.space == model_.ssd, "the SSD holds the wrong blocks");
  } else {
    const bool excused =
        ssd.failed || (!has_room && (status == Status::kOutOfMemory || status == Status::kUnsupportedKeySet));
    Model trial = model_;
    require(excused || !Accepts(trial, expected), "the engine refused a command that the protocol allows");
    require(status != Status::kInternalError, "the engine has an internal error");
    require(fault.status == status && fault.message.front() != 0 && fault.message.back() == 0,
            "the fault page does not explain a failure");
    require(ssd.failed_to_store || ssd.space == model_.ssd, "a failed command changed the SSD");
  }
  require(platform.engine.Counters(kHost).registers == model_.registers.size(), "a register came or went");
  model_.ssd = ssd.space;
  return status;
}

Order ListOrder(wire::Opcode opcode, const Extents& extents, uint32_t inputs) {
  return {opcode, 0, 0, {static_cast<uint32_t>(4 * extents.size()), 0, inputs}, BytesOf(extents)};
}

wire::Descriptor Whole(Type type, uint32_t data_id, size_t bytes) {
  wire::Descriptor descriptor{{'T', 'D', 'S', 'C'}, 1, type, 0, 0, data_id, bytes, 0, 0, 0, 0, 0, {}, 0, 0};
  descriptor.extent_size = bytes;
  if (type == Type::kKey) descriptor.key_set = Model::Keys().set;
  return descriptor;
}

Image::Image() {
  const Bytes ksk = BytesOf(Model::Keys().ksk);
  wire::Descriptor tagged = Whole(Type::kKey, wire::kKskId, ksk.size());
  tagged.key_tag = 1;
  Add(Whole(Type::kKey, wire::kBknttId, Model::Bkntt().size()), Model::Bkntt());
  Add(tagged, ksk);
  std::mt19937 random(2);
  Add(Whole(Type::kTestVector, 0, kBlock), BytesOf(engine::test::RandomWords(random, kBlock / 4)));
}

wire::Extent Image::Add(const wire::Descriptor& descriptor, const Bytes& data) {
  const wire::Extent extent{extents.empty() ? 1 : extents.back().lba + extents.back().blocks,
                            static_cast<uint32_t>((data.size() + kBlock - 1) / kBlock), 0};
  Bytes metadata = Script().Put(Sealed(descriptor)).bytes;
  blocks.Write(extent.lba + Model::kBlocks / 2, metadata.data(), metadata.size());
  metadata.resize(extent.blocks * kMetadata);
  blocks.Write(extent.lba, data.data(), data.size(), metadata.data());
  return extents.emplace_back(extent);
}

wire::Extent Image::AddSample(uint32_t data_id, uint64_t key_tag) {
  std::mt19937 random(data_id);
  const Bytes sample = BytesOf(engine::test::RandomWords(random, Model::Keys().n + 1));
  wire::Descriptor descriptor = Whole(Type::kComputeOnRead, data_id, sample.size());
  descriptor.key_tag = key_tag;
  return Add(descriptor, sample);
}

}  // namespace torusdrive::fuzz
