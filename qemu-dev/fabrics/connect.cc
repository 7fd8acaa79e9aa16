#include "qemu-dev/fabrics/connect.h"

#include <algorithm>

namespace torusdrive::fabrics {
namespace {

using nvme::Bits;
using nvme::Completion;
using nvme::Status;

Completion BadField(size_t offset) { return {Status::kConnectInvalidParameters, offset}; }
Completion BadData(size_t offset) { return BadField(1U << 16 | offset); }

// Empty if it is no NQN. It goes into the log, so it has no control character.
std::string NameIn(const char (&field)[NVME_NQN_LENGTH]) {
  const std::string name(field, strnlen(field, sizeof(field)));
  const bool plain =
      std::none_of(name.begin(), name.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; });
  return plain && name.size() <= NVMF_NQN_SIZE ? name : "";
}

}  // namespace

std::variant<Request, Completion> ReadConnect(const nvme::Command& command, const tcp::Bytes& data,
                                              const std::string& nqn) {
  nvmf_connect_data fields{};
  if (Bits(command.cdw10, 0, 16) != 0) return Completion{Status::kConnectIncompatibleFormat};
  if (data.size() != sizeof(fields)) return Completion{Status::kInvalidSglLength};
  std::memcpy(&fields, data.data(), sizeof(fields));

  Request request;
  request.host_nqn = NameIn(fields.hostnqn);
  std::copy_n(fields.hostid, request.host_id.size(), request.host_id.begin());
  request.discovery = NameIn(fields.subsysnqn) == NVME_DISC_SUBSYS_NAME;
  request.controller = fields.cntlid;
  request.queue = Bits(command.cdw10, 16, 16);
  request.keep_alive = std::chrono::milliseconds(command.cdw12);

  const uint32_t last_entry = Bits(command.cdw11, 0, 16);
  if (last_entry == 0 || last_entry >= nvme::kFabricQueueEntries)
    return BadField(offsetof(nvme::Command, cdw11));
  if (!request.discovery && NameIn(fields.subsysnqn) != nqn)
    return BadData(offsetof(nvmf_connect_data, subsysnqn));
  if (request.host_nqn.empty()) return BadData(offsetof(nvmf_connect_data, hostnqn));
  if (request.queue == nvme::kAdminQueue && request.controller != nvme::kAnyController)
    return BadData(offsetof(nvmf_connect_data, cntlid));
  return request;
}

}  // namespace torusdrive::fabrics
