#include "qemu-dev/nvme/io_commands.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace torusdrive::nvme {
namespace {

constexpr uint32_t kForceUnitAccess = uint32_t{NVME_IO_FUA} << 16;

static_assert(sizeof(nvme_dsm_range) == 16);

ssd::BlockRange BlocksOf(const Command& command) {
  return {command.lba(), uint64_t{Bits(command.cdw12, 0, 16)} + 1};
}

Status PlanFlush(const Command& /*command*/, const Namespace& /*space*/, IoPlan& plan) {
  plan.operation = ssd::Operation::kFlush;
  return Status::kSuccess;
}

Status PlanReadOrWrite(const Command& command, const Namespace& space, IoPlan& plan) {
  const bool write = command.opcode == nvme_cmd_write;
  plan.operation = write ? ssd::Operation::kWrite : ssd::Operation::kRead;
  plan.range = BlocksOf(command);
  if (plan.range.blocks > kMaxTransferBytes / wire::kBlockBytes) return Status::kInvalidField;
  plan.bytes = plan.range.blocks * wire::kBlockBytes;
  plan.metadata_bytes = space.has_metadata ? plan.range.blocks * wire::kMetadataBytes : 0;
  plan.durable = (command.cdw12 & kForceUnitAccess) != 0;
  plan.for_engine = (command.cdw13 & wire::kInterceptFlag) != 0;
  // The engine checks its own commands' blocks, so that its fault page can explain them.
  return plan.for_engine || plan.range.FitsIn(space.blocks) ? Status::kSuccess : Status::kLbaOutOfRange;
}

// Deallocated blocks read as zero, so this deallocates whether or not the host asks for that.
Status PlanWriteZeroes(const Command& command, const Namespace& space, IoPlan& plan) {
  plan.operation = ssd::Operation::kDeallocate;
  plan.range = BlocksOf(command);
  plan.durable = (command.cdw12 & kForceUnitAccess) != 0;
  return plan.range.FitsIn(space.blocks) ? Status::kSuccess : Status::kLbaOutOfRange;
}

Status PlanDatasetManagement(const Command& command, const Namespace& /*space*/, IoPlan& plan) {
  plan.operation = ssd::Operation::kDeallocate;
  plan.bytes = (Bits(command.cdw10, 0, 8) + 1) * sizeof(nvme_dsm_range);
  return Status::kSuccess;
}

Status PlanVendor(const Command& command, const Namespace& /*space*/, IoPlan& plan) {
  const uint32_t most_dwords = DirectionOf(command.opcode) == Direction::kNone ? 0 : kMaxTransferBytes / 4;
  if (command.cdw10 > most_dwords) return Status::kInvalidField;
  plan.for_engine = true;
  plan.bytes = command.cdw10 * 4;
  return Status::kSuccess;
}

struct IoCommand {
  uint8_t opcode;
  Status (*plan)(const Command&, const Namespace&, IoPlan&);
  bool changes_blocks;
};

constexpr uint8_t Vendor(wire::Opcode opcode) { return static_cast<uint8_t>(opcode); }

constexpr std::array<IoCommand, 14> kIoCommands{{
    {nvme_cmd_flush, PlanFlush, false},
    {nvme_cmd_write, PlanReadOrWrite, true},
    {nvme_cmd_read, PlanReadOrWrite, false},
    {nvme_cmd_write_zeroes, PlanWriteZeroes, true},
    {nvme_cmd_dsm, PlanDatasetManagement, true},
    {Vendor(wire::Opcode::kRelease), PlanVendor, false},
    {Vendor(wire::Opcode::kLoad), PlanVendor, false},
    {Vendor(wire::Opcode::kExecute), PlanVendor, true},
    {Vendor(wire::Opcode::kExecuteRead), PlanVendor, false},
    {Vendor(wire::Opcode::kQuery), PlanVendor, false},
    {Vendor(wire::Opcode::kPrices), PlanVendor, false},
    {Vendor(wire::Opcode::kRingPrices), PlanVendor, false},
    {Vendor(wire::Opcode::kWriteCached), PlanVendor, true},
    {Vendor(wire::Opcode::kFindCached), PlanVendor, false},
}};

}  // namespace

Status PlanIo(const Command& command, const Namespace& space, bool write_cache, IoPlan& plan) {
  const auto* const entry = std::find_if(kIoCommands.begin(), kIoCommands.end(),
                                         [&](const IoCommand& row) { return row.opcode == command.opcode; });
  if (entry == kIoCommands.end()) return Status::kInvalidOpcode;
  if (command.fused()) return Status::kInvalidField;
  const bool flush_all = command.opcode == nvme_cmd_flush && command.nsid == NVME_NSID_ALL;
  if (command.nsid != kNamespaceId && !flush_all) return Status::kInvalidNamespace;
  const Status status = entry->plan(command, space, plan);
  if (entry->changes_blocks && !write_cache) plan.durable = true;
  return status;
}

std::vector<ssd::BlockRange> RangesOf(const Command& command, const IoPlan& plan, const uint8_t* data) {
  if (command.opcode == nvme_cmd_flush) return {};
  if (command.opcode != nvme_cmd_dsm) return {plan.range};
  // The other attributes of Dataset Management are hints.
  if ((command.cdw11 & NVME_DSMGMT_AD) == 0) return {};
  std::vector<ssd::BlockRange> ranges;
  for (size_t offset = 0; offset < plan.bytes; offset += sizeof(nvme_dsm_range)) {
    nvme_dsm_range range{};
    std::memcpy(&range, data + offset, sizeof(range));
    ranges.push_back({range.slba, range.nlb});
  }
  return ranges;
}

bool ChangesBlocks(uint8_t opcode) {
  return std::any_of(kIoCommands.begin(), kIoCommands.end(),
                     [&](const IoCommand& row) { return row.opcode == opcode && row.changes_blocks; });
}

void ListIoCommands(nvme_cmd_effects_log& log) {
  for (const IoCommand& entry : kIoCommands) {
    log.iocs[entry.opcode] = NVME_CMD_EFFECTS_CSUPP | (entry.changes_blocks ? NVME_CMD_EFFECTS_LBCC : 0);
  }
}

}  // namespace torusdrive::nvme
