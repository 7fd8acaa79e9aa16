#include "qemu-dev/remote/remote_drive.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <thread>

#include "qemu-dev/auth/messages.h"
#include "qemu-dev/common/bytes.h"

namespace torusdrive::remote {
namespace {

using nvme::Status;

constexpr uint64_t kMostBlocks = 256;

nvme::Command Plain(uint8_t opcode, uint32_t nsid, uint32_t cdw10) {
  nvme::Command command = FabricsCommand(0, cdw10, 0);
  command.opcode = opcode;
  command.nsid = nsid;
  return command;
}

void Enable(HostQueue& admin) {
  constexpr uint32_t kEnabled = nvme::kLogCompletionBytes << 20 | nvme::kLogSubmissionBytes << 16 | 1;
  admin.Require("to start", FabricsCommand(nvme_fabrics_type_property_set, 0, NVME_REG_CC, kEnabled));
  const auto end = std::chrono::steady_clock::now() + HostQueue::kPatience;
  while ((admin.Require("its status", FabricsCommand(nvme_fabrics_type_property_get, 0, NVME_REG_CSTS)) &
          1) == 0) {
    if (std::chrono::steady_clock::now() > end) throw std::runtime_error("its controller did not get ready");
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace

std::string Discover(Target target) {
  constexpr uint32_t kEntries = 7;
  target.nqn = NVME_DISC_SUBSYS_NAME;
  HostQueue admin(target, nvme::kAdminQueue);
  Enable(admin);
  tcp::Bytes log((kEntries + 1) * sizeof(nvmf_disc_log_entry));
  admin.Require("discovery",
                Plain(nvme_admin_get_log_page, 0, (log.size() / 4 - 1) << 16 | NVME_LOG_LID_DISCOVER), &log);
  auth::Cursor cursor(log);
  const uint64_t count = cursor.Take<std::array<uint64_t, sizeof(nvmf_discovery_log) / 8>>()[1];
  std::set<std::string> names;
  for (uint64_t i = 0; i < std::min<uint64_t>(count, kEntries); ++i) {
    const auto entry = cursor.Take<nvmf_disc_log_entry>();
    if (entry.subtype == NVME_NQN_NVME) names.emplace(entry.subnqn, strnlen(entry.subnqn, NVMF_NQN_SIZE));
  }
  if (names.size() == 1 && count <= kEntries) return *names.begin();
  throw std::runtime_error(fmt::format(
      "it does not list just one subsystem ({}); name one, as in tcp:HOST:PORT/NQN", fmt::join(names, ", ")));
}

RemoteDrive::RemoteDrive(const Target& target) : admin_(target, nvme::kAdminQueue) {
  Enable(admin_);
  Examine(target);
  admin_.Require("an I/O queue", Plain(nvme_admin_set_features, 0, NVME_FEAT_FID_NUM_QUEUES));
  io_.emplace(target, 1, admin_.controller());
}

template <typename Data>
Data RemoteDrive::Identify(uint8_t selector, uint32_t nsid) {
  tcp::Bytes page(NVME_IDENTIFY_DATA_SIZE);
  admin_.Require("Identify", Plain(nvme_admin_identify, nsid, selector), &page);
  return auth::Cursor(page).Take<Data>();
}

void RemoteDrive::Examine(const Target& target) {
  const auto controller = Identify<nvme_id_ctrl>(NVME_IDENTIFY_CNS_CTRL, 0);
  most_blocks_ = controller.mdts == 0 || controller.mdts > 8 ? kMostBlocks : uint64_t{1} << controller.mdts;
  writes_zeroes_ = (controller.oncs & NVME_CTRL_ONCS_WRITE_ZEROES) != 0;
  nsid_ = Identify<uint32_t>(NVME_IDENTIFY_CNS_NS_ACTIVE_LIST, 0);
  if (nsid_ == 0) throw std::runtime_error("it has no namespace");
  const auto space = Identify<nvme_id_ns>(NVME_IDENTIFY_CNS_NS, nsid_);
  const nvme_lbaf format = space.lbaf[space.flbas & NVME_NS_FLBAS_LOWER_MASK];
  if (format.ms != 0 || format.ds < 9 || format.ds > 12)
    throw std::runtime_error("its namespace needs blocks of 512 to 4096 bytes, with no metadata");
  sector_shift_ = 12 - format.ds;
  blocks_ = space.nsze >> sector_shift_;
  const auth::Bytes name = auth::Hash(1, auth::Join({{target.nqn.begin(), target.nqn.end()},
                                                     BytesOf(nsid_),
                                                     BytesOf(space.nguid),
                                                     BytesOf(space.eui64)}));
  std::copy_n(name.begin(), uuid_.size(), uuid_.begin());
}

uint64_t RemoteDrive::BlocksInUse() {
  const auto space = Identify<nvme_id_ns>(NVME_IDENTIFY_CNS_NS, nsid_);
  // A drive may report no use at all, so that counts only if it says that such blocks read as zero.
  const bool reads_zero = (space.dlfeat & NVME_NS_DLFEAT_RB) == NVME_NS_DLFEAT_RB_ALL_0S;
  return space.nuse == 0 && reads_zero ? 0 : std::clamp<uint64_t>(space.nuse >> sector_shift_, 1, blocks_);
}

Status RemoteDrive::Move(uint8_t opcode, ssd::BlockRange range, uint8_t* data) {
  const uint64_t most = data == nullptr ? uint64_t{1} << (16 - sector_shift_) : most_blocks_;
  for (uint64_t done = 0; done < range.blocks; done += most) {
    const uint64_t blocks = std::min(most, range.blocks - done), lba = (range.lba + done) << sector_shift_;
    nvme::Command command = Plain(opcode, nsid_, static_cast<uint32_t>(lba));
    command.cdw11 = lba >> 32;
    command.cdw12 = ((blocks << sector_shift_) - 1) | (data == nullptr ? uint32_t{NVME_IO_DEAC} << 16 : 0);
    HostQueue& io = io_.value();
    const Status status =
        data == nullptr ? io.Run(command).status
                        : io.Run(command, data + done * wire::kBlockBytes, blocks * wire::kBlockBytes).status;
    if (Failed(status)) return status;
  }
  return Status::kSuccess;
}

Status RemoteDrive::Zero(ssd::BlockRange range) {
  if (writes_zeroes_) return Move(nvme_cmd_write_zeroes, range, nullptr);
  tcp::Bytes zeros(kMostBlocks * wire::kBlockBytes);
  Status status = Status::kSuccess;
  for (uint64_t done = 0; done < range.blocks && !Failed(status); done += kMostBlocks)
    status =
        Move(nvme_cmd_write, {range.lba + done, std::min(kMostBlocks, range.blocks - done)}, zeros.data());
  return status;
}

Status RemoteDrive::Flush() { return io_.value().Run(Plain(nvme_cmd_flush, nsid_, 0)).status; }

}  // namespace torusdrive::remote
