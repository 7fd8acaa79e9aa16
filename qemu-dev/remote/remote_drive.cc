#include "qemu-dev/remote/remote_drive.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <set>
#include <thread>

#include "qemu-dev/auth/messages.h"
#include "qemu-dev/common/bytes.h"

namespace torusdrive::remote {
namespace {

using nvme::Status;

constexpr uint64_t kMostBlocks = 256;

// MDTS and WZSL are the logarithm of a number of pages, each at least one of our blocks. 0 is no limit.
uint64_t BlocksWithin(uint8_t limit, uint64_t most) {
  return limit == 0 || limit > 16 ? most : std::min(most, uint64_t{1} << limit);
}

nvme::Command Plain(uint8_t opcode, uint32_t nsid, uint32_t cdw10) {
  nvme::Command command = FabricsCommand(0, cdw10, 0);
  command.opcode = opcode;
  command.nsid = nsid;
  return command;
}

// Only a namespace with thin provisioning has to keep NUSE true.
bool IsBlank(const nvme_id_ns& space) {
  return space.nuse == 0 && (space.nsfeat & NVME_NS_FEAT_THIN) != 0 &&
         (space.dlfeat & NVME_NS_DLFEAT_RB) == NVME_NS_DLFEAT_RB_ALL_0S;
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

RemoteDrive RemoteDrive::Connect(const Target& target) {
  const auto admin = std::make_shared<HostQueue>(target, nvme::kAdminQueue);
  Enable(*admin);
  admin->Require("an I/O queue", Plain(nvme_admin_set_features, 0, NVME_FEAT_FID_NUM_QUEUES));
  const auto over = [](const std::shared_ptr<HostQueue>& queue) {
    return [queue](const nvme::Command& command, uint8_t* data, uint32_t bytes) {
      return queue->Run(command, data, bytes).status;
    };
  };
  return {target.nqn, over(admin), over(std::make_shared<HostQueue>(target, 1, admin->controller()))};
}

template <typename Data>
std::optional<Data> RemoteDrive::TryIdentify(uint8_t selector, uint32_t nsid) {
  tcp::Bytes page(NVME_IDENTIFY_DATA_SIZE);
  if (Failed(admin_(Plain(nvme_admin_identify, nsid, selector), page.data(), page.size()))) return {};
  return auth::Cursor(page).Take<Data>();
}

template <typename Data>
Data RemoteDrive::Identify(uint8_t selector, uint32_t nsid) {
  if (const auto data = TryIdentify<Data>(selector, nsid)) return *data;
  throw std::runtime_error(fmt::format("it refused Identify with CNS {}", selector));
}

RemoteDrive::RemoteDrive(const std::string& nqn, Queue admin, Queue io)
    : admin_(std::move(admin)), io_(std::move(io)) {
  const auto controller = Identify<nvme_id_ctrl>(NVME_IDENTIFY_CNS_CTRL, 0);
  most_blocks_ = BlocksWithin(controller.mdts, kMostBlocks);
  nsid_ = Identify<uint32_t>(NVME_IDENTIFY_CNS_NS_ACTIVE_LIST, 0);
  if (nsid_ == 0) throw std::runtime_error("it has no namespace");
  const auto space = Identify<nvme_id_ns>(NVME_IDENTIFY_CNS_NS, nsid_);
  const nvme_lbaf format = space.lbaf[nvme::Bits(space.flbas, 5, 2) << 4 | nvme::Bits(space.flbas, 0, 4)];
  if (format.ms != 0 || format.ds < 9 || format.ds > 12)
    throw std::runtime_error("its namespace needs blocks of 512 to 4096 bytes, with no metadata");
  sector_shift_ = 12 - format.ds;
  blocks_ = space.nsze >> sector_shift_;

  if ((controller.oncs & NVME_CTRL_ONCS_WRITE_ZEROES) != 0) {
    // As Linux does, this holds a drive that states no limit for Write Zeroes to its limit for transfers.
    const auto limits = TryIdentify<nvme_id_ctrl_nvm>(NVME_IDENTIFY_CNS_CSI_CTRL, 0);
    const uint8_t limit = limits && limits->wzsl != 0 ? limits->wzsl : controller.mdts;
    most_zeroes_ = BlocksWithin(limit, nvme::kMaxBlocksInCommand >> sector_shift_);
  }
  deallocates_ = (space.dlfeat & NVME_NS_DLFEAT_WRITE_ZEROES) != 0;
  was_blank_ = IsBlank(space);
  constexpr uint8_t kTypes = NVME_NS_RESCAP_WE | NVME_NS_RESCAP_EA;
  reserves_ = (controller.oncs & NVME_CTRL_ONCS_RESERVATIONS) != 0 && (space.rescap & kTypes) == kTypes;

  const auth::Bytes name = auth::Hash(
      1, auth::Join({{nqn.begin(), nqn.end()}, BytesOf(nsid_), BytesOf(space.nguid), BytesOf(space.eui64)}));
  std::copy_n(name.begin(), uuid_.size(), uuid_.begin());
}

// On other makes of SSD, the claim's feature id has other meanings.
bool RemoteDrive::ListsClaim() {
  tcp::Bytes page(sizeof(wire::Capabilities));
  const uint32_t cdw10 = (page.size() / 4 - 1) << 16 | static_cast<uint8_t>(wire::LogPage::kCapabilities);
  if (Failed(admin_(Plain(nvme_admin_get_log_page, 0, cdw10), page.data(), page.size()))) return false;
  const auto listed = auth::Cursor(page).Take<wire::Capabilities>();
  return std::string_view(listed.magic.data(), listed.magic.size()) == wire::kCapabilitiesMagic &&
         (listed.features & wire::kFeatureClaim) != 0;
}

bool RemoteDrive::TakeLock(const LockRequest& request) {
  if (reserves_) {
    lock_ = Lock::Reserve(io_, nsid_, wire::kBlockBytes >> sector_shift_, request);
  } else if (ListsClaim()) {
    lock_ = Lock::Claim(admin_);
  } else {
    return false;
  }
  renewed_ = std::chrono::steady_clock::now();
  // The last holder may have written since the connection was made.
  was_blank_ = IsBlank(Identify<nvme_id_ns>(NVME_IDENTIFY_CNS_NS, nsid_));
  return true;
}

void RemoteDrive::RenewLock() {
  renewed_ = std::chrono::steady_clock::now();
  if (lock_) lock_->Renew();
}

void RemoteDrive::ReleaseLock() {
  if (const std::unique_ptr<Lock> lock = std::move(lock_)) lock->Release();
}

Status RemoteDrive::Io(const nvme::Command& command, uint8_t* data, uint32_t bytes) {
  if (std::chrono::steady_clock::now() - renewed_ > Lock::kRenewal) RenewLock();
  const Status status = io_(command, data, bytes);
  if (status == Status::kReservationConflict) throw InUse("another host has taken it");
  return status;
}

nvme::Command RemoteDrive::OnBlocks(uint8_t opcode, ssd::BlockRange range) const {
  const uint64_t lba = range.lba << sector_shift_;
  nvme::Command command = Plain(opcode, nsid_, static_cast<uint32_t>(lba));
  command.cdw11 = lba >> 32;
  command.cdw12 = (range.blocks << sector_shift_) - 1;
  return command;
}

Status RemoteDrive::Move(uint8_t opcode, ssd::BlockRange range, uint8_t* data) {
  for (uint64_t done = 0; done < range.blocks; done += most_blocks_) {
    const ssd::BlockRange part{range.lba + done, std::min(most_blocks_, range.blocks - done)};
    const Status status =
        Io(OnBlocks(opcode, part), data + done * wire::kBlockBytes, part.blocks * wire::kBlockBytes);
    if (Failed(status)) return status;
  }
  return Status::kSuccess;
}

Status RemoteDrive::Zero(ssd::BlockRange range) {
  uint64_t done = 0;
  while (done < range.blocks && most_zeroes_ != 0) {
    const ssd::BlockRange part{range.lba + done, std::min(most_zeroes_, range.blocks - done)};
    nvme::Command command = OnBlocks(nvme_cmd_write_zeroes, part);
    if (deallocates_) command.cdw12 |= uint32_t{NVME_IO_DEAC} << 16;
    const Status status = Io(command, nullptr, 0);
    if (status == Status::kInvalidOpcode || status == Status::kInvalidField) {
      most_zeroes_ = 0;
    } else if (Failed(status)) {
      return status;
    } else {
      done += part.blocks;
    }
  }
  tcp::Bytes zeros(std::min(most_blocks_, range.blocks - done) * wire::kBlockBytes);
  Status status = Status::kSuccess;
  for (; done < range.blocks && !Failed(status); done += most_blocks_)
    status =
        Move(nvme_cmd_write, {range.lba + done, std::min(most_blocks_, range.blocks - done)}, zeros.data());
  return status;
}

Status RemoteDrive::Flush() { return Io(Plain(nvme_cmd_flush, nsid_, 0), nullptr, 0); }

}  // namespace torusdrive::remote
