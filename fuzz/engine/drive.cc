#include "fuzz/engine/drive.h"

#include <cstdio>
#include <cstdlib>

#include "fuzz/engine/card_twin.h"
#include "fuzz/engine/platform.h"
#include "systemc/tests/board_text.h"

namespace torusdrive::fuzz {
namespace {

using wire::Status;
using Type = wire::RegisterType;

// A card does not page, so its memory holds all that an input loads.
constexpr const char* kTinyCard = R"(version = 5
base = "card"
name = "tiny"
main_memory = { bytes = 4_194_304 }
limits = { max_registers = 48, stack_depth = 8 }
)";

bool HasTwin() { return std::getenv("TORUSDRIVE_FUZZ_CARD") != nullptr; }

// Its memory holds the model's keys and about twenty samples, so that paging is never far away.
Platform& TinyPlatform() {
  static const std::string kBoard = engine::test::PaperBoardWith({{"bytes", "bytes = 131_072"},
                                                                  {"max_registers", "max_registers = 48"},
                                                                  {"stack_depth", "stack_depth = 8"}});
  return Platform::Get(HasTwin() ? kTinyCard : kBoard);
}

bool Accepts(Model& model, Order& order) {
  try {
    model.Perform(order);
    return true;
  } catch (const Refusal&) {
    return false;
  }
}

}  // namespace

CheckedDrive::CheckedDrive(bool has_metadata, const Blocks& contents) : platform_(TinyPlatform()) {
  model_.board = platform_.engine.Capabilities();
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
  const wire::Counters counters = platform_.engine.Counters(Platform::kHost);
  Require(counters.memory_used == 0 && counters.swap_used == 0, "released registers still take room");
  platform_.ssd.swap = {};
}

Status CheckedDrive::Send(const Order& order, int good_accesses, bool has_room) {
  Ssd& ssd = platform_.ssd;
  const Blocks before = ssd.space = model_.ssd;
  ssd.good_accesses = good_accesses;
  ssd.failed = ssd.failed_to_store = false;
  Order found = order, expected = order;
  // The latest commands start again behind it, and must leave no trace once they are aborted. Their reads
  // must not take the SSD's failure.
  latest_.insert(latest_.begin(), order);
  if (latest_.size() > 2) latest_.pop_back();
  const Status status =
      platform_.Send(found, model_.has_metadata, good_accesses < 0 ? latest_ : std::vector<Order>{});
  const wire::Fault& fault = platform_.fault;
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
    const uint32_t reported = platform_.engine.LastResult(Platform::kHost).checksum;
    require(!model_.knows_result || model_.result_checksum.value_or(reported) == reported,
            "a stored result has the wrong checksum");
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
  require(platform_.engine.Counters(Platform::kHost).registers == model_.registers.size(),
          "a register came or went");
  if (HasTwin()) CompareWithCard(order, before, good_accesses, status, found);
  model_.ssd = ssd.space;
  return status;
}

void CheckedDrive::CompareWithCard(Order order, const Blocks& before, int good_accesses, Status status,
                                   const Order& answer) {
  static auto* const card = new CardTwin(kTinyCard);
  card->ssd = before;
  const Status found = card->Send(order, model_.has_metadata, good_accesses);
  if (order.opcode == wire::Opcode::kPrices || order.opcode == wire::Opcode::kRingPrices) {
    // The fields that all commands share are checked before the board's features.
    const bool is_malformed = found == Status::kInvalidField && status == found;
    return Require(found == Status::kInvalidOpcode || is_malformed, "the card gives prices");
  }

  const bool failed = status != Status::kSuccess;
  const char *const message = platform_.fault.message.data(), *const its = card->pages.fault.message.data();
  const bool same_end = found == status && (!failed || std::string_view(message) == its);
  if (!same_end) std::fprintf(stderr, "on the host: %s\non the card: %s\n", message, its);
  Require(same_end, "the card gives another status or message");
  Require(failed || (order.data == answer.data && order.metadata == answer.metadata),
          "the card gives other bytes");
  Require(card->ssd == platform_.ssd.space, "the card stores other blocks");
  const wire::Counters counters = platform_.engine.Counters(Platform::kHost);
  Require(card->pages.counters.registers == counters.registers &&
              card->pages.counters.memory_used == counters.memory_used,
          "the card holds other registers");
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
