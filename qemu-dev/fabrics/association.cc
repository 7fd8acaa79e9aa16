#include "qemu-dev/fabrics/association.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace torusdrive::fabrics {
namespace {

using nvme::Bits;
using nvme::Command;
using nvme::Completion;
using nvme::kAdminQueue;
using nvme::Status;

// Contiguous queues, 15 seconds to get ready, and the NVM command set.
constexpr uint64_t kCapabilities = (nvme::kFabricQueueEntries - 1) | 1U << 16 | 30U << 24 | uint64_t{1} << 37;
constexpr uint32_t kEnable = 1, kShutdownRequest = 3U << 14;
constexpr uint32_t kReady = 1, kFatal = 2, kShuttingDown = 1U << 2, kShutDown = 2U << 2;

}  // namespace

Association::Association(Request request, tcp::Connection& admin, Clock::time_point now)
    : request_(std::move(request)), queues_{{kAdminQueue, &admin}}, heard_(now) {}

void Association::Submit(nvme::QueueId queue, const Command& command, Clock::time_point now) {
  heard_ = now;
  if (command.opcode == nvme_admin_fabrics) {
    if (queue == kAdminQueue && command.fabrics_type() == nvme_fabrics_type_property_set)
      return SetProperty(command);
    const bool gets = queue == kAdminQueue && command.fabrics_type() == nvme_fabrics_type_property_get;
    return Complete(queue, command.id, gets ? GetProperty(command) : Completion{Status::kInvalidOpcode});
  }
  if (queue == kAdminQueue) {
    if (const auto completion = OwnAdminCommand(command)) return Complete(queue, command.id, *completion);
  }
  if (status_ != kReady) return Complete(queue, command.id, {Status::kCommandSequenceError});
  // Ids are unique only in a queue, and the controller passes the command alone when it moves data. Fabrics
  // leave the metadata pointer free.
  Command marked = command;
  marked.metadata = queue;
  Run(queue, marked);
}

std::optional<Completion> Association::OwnAdminCommand(const Command& command) {
  if (command.opcode == nvme_admin_keep_alive) return Completion{};
  const bool sets = command.opcode == nvme_admin_set_features;
  if ((!sets && command.opcode != nvme_admin_get_features) || Bits(command.cdw10, 0, 8) != NVME_FEAT_FID_KATO)
    return std::nullopt;
  if (sets) request_.keep_alive = std::chrono::milliseconds(command.cdw11);
  return Completion{Status::kSuccess, static_cast<uint64_t>(request_.keep_alive.count())};
}

Completion Association::GetProperty(const Command& command) const {
  if (Bits(command.cdw10, 0, 3) != (command.cdw11 == NVME_REG_CAP ? 1 : 0)) return {Status::kInvalidField};
  switch (command.cdw11) {
    case NVME_REG_CAP:
      return {Status::kSuccess, kCapabilities};
    case NVME_REG_VS:
      return {Status::kSuccess, nvme::kVersion};
    case NVME_REG_CC:
      return {Status::kSuccess, configuration_};
    case NVME_REG_CSTS:
      return {Status::kSuccess, status_};
    default:
      // The rest of PCIe's registers are reserved, and read as zero.
      return {command.cdw11 % 4 == 0 && command.cdw11 < 0x1000 ? Status::kSuccess : Status::kInvalidField};
  }
}

void Association::SetProperty(const Command& command) {
  const bool valid = command.cdw11 == NVME_REG_CC && Bits(command.cdw10, 0, 3) == 0;
  Complete(kAdminQueue, command.id, {valid ? Status::kSuccess : Status::kInvalidField});
  if (!valid) return;
  const uint32_t before = std::exchange(configuration_, command.cdw12), raised = configuration_ & ~before;
  if ((before & ~configuration_ & kEnable) != 0) {
    EndIoQueues("the host reset its controller");
    queues_.at(kAdminQueue)->ForgetRunning();
    status_ = 0;
  }
  // CSS, MPS and AMS each have one value.
  if ((raised & kEnable) != 0) status_ = Bits(configuration_, 4, 10) == 0 ? kReady : kFatal;
  if ((raised & kShutdownRequest) == 0 || (status_ & (kShuttingDown | kShutDown)) != 0) return;
  status_ |= kShuttingDown;
  Shutdown([this](Status status) {
    status_ = (status_ & ~kShuttingDown) | (Failed(status) ? kFatal : kShutDown);
  });
}

Status Association::CheckQueue(nvme::QueueId queue) const {
  if (request_.discovery || queue > nvme::kFabricIoQueues) return Status::kConnectInvalidParameters;
  return status_ == kReady && queues_.count(queue) == 0 ? Status::kSuccess : Status::kCommandSequenceError;
}

void Association::Detach(const tcp::Connection& connection) {
  const auto place = std::find_if(queues_.begin(), queues_.end(),
                                  [&](const auto& entry) { return entry.second == &connection; });
  if (place == queues_.end()) return;
  const nvme::QueueId queue = place->first;
  if (queue == kAdminQueue) return End("the admin queue has closed");
  place->second = nullptr;
  AbortQueue(queue, [this, queue] { queues_.erase(queue); });
}

void Association::EndIoQueues(const std::string& cause) {
  Reset();
  const auto first = queues_.upper_bound(kAdminQueue);
  for (auto place = first; place != queues_.end(); ++place) {
    if (place->second != nullptr) place->second->End(cause);
  }
  queues_.erase(first, queues_.end());
}

void Association::End(const std::string& cause) {
  if (queues_.empty()) return;
  EndIoQueues(cause);
  queues_.at(kAdminQueue)->End(cause);
  queues_.clear();
  status_ = 0;
}

Clock::time_point Association::deadline() const {
  if (queues_.empty() || request_.keep_alive.count() == 0) return Clock::time_point::max();
  return heard_ + request_.keep_alive + nvme::kKeepAliveStep;
}

tcp::Bytes* Association::DataOf(const Command& command, nvme::Part part, size_t bytes) {
  const auto place = queues_.find(command.metadata);
  if (part != nvme::Part::kData || place == queues_.end() || place->second == nullptr) return nullptr;
  tcp::Bytes* const data = place->second->Data(command.id);
  return data != nullptr && data->size() >= bytes ? data : nullptr;
}

Status Association::FromHost(const Command& command, nvme::Part part, uint8_t* data, size_t bytes) {
  const tcp::Bytes* const source = DataOf(command, part, bytes);
  if (source == nullptr) return Status::kInvalidSglLength;
  std::copy_n(source->begin(), bytes, data);
  return Status::kSuccess;
}

Status Association::ToHost(const Command& command, nvme::Part part, const uint8_t* data, size_t bytes) {
  tcp::Bytes* const destination = DataOf(command, part, bytes);
  if (destination == nullptr) return Status::kInvalidSglLength;
  std::copy_n(data, bytes, destination->begin());
  return Status::kSuccess;
}

Status Association::CheckToHost(const Command& command, nvme::Part part, size_t bytes) {
  return DataOf(command, part, bytes) == nullptr ? Status::kInvalidSglLength : Status::kSuccess;
}

Status Association::Lend(const Command& command, nvme::Part part, size_t bytes, std::vector<iovec>& pieces) {
  tcp::Bytes* const data = DataOf(command, part, bytes);
  if (data == nullptr) return Status::kInvalidSglLength;
  pieces = {{data->data(), bytes}};
  return Status::kSuccess;
}

void Association::Complete(nvme::QueueId queue, uint16_t command_id, Completion completion) {
  const auto place = queues_.find(queue);
  if (place != queues_.end() && place->second != nullptr) place->second->Complete(command_id, completion);
}

}  // namespace torusdrive::fabrics
