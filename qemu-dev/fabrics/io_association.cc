#include "qemu-dev/fabrics/io_association.h"

namespace torusdrive::fabrics {

using nvme::Status;

void IoAssociation::Run(nvme::QueueId queue, const nvme::Command& command) {
  if (queue == nvme::kAdminQueue) {
    const bool feature =
        command.opcode == nvme_admin_set_features || command.opcode == nvme_admin_get_features;
    if (feature && nvme::Bits(command.cdw10, 0, 8) == nvme::kClaimFeature)
      return Complete(queue, command.id, OnClaim(command));
  } else if (nvme::ChangesBlocks(command.opcode) &&
             hosts_.writer().value_or(request().controller) != request().controller) {
    return Complete(queue, command.id, {Status::kReservationConflict});
  }
  controller_.Submit(queue, command);
  LimitFlushes();
}

void IoAssociation::Shutdown(const std::function<void(Status)>& done) {
  controller_.Shutdown(done);
  LimitFlushes();
}

// A reset frees a command's place in its queue, but leaves its flush in the SSD's.
void IoAssociation::LimitFlushes() {
  constexpr unsigned kMost = 8;
  if (controller_.backend_calls() > kMost) End("it asks for flushes faster than the SSD can do them");
}

nvme::Completion IoAssociation::OnClaim(const nvme::Command& command) {
  const uint16_t self = request().controller;
  if (command.cdw10 != nvme::kClaimFeature) return {Status::kInvalidField};
  if (command.opcode == nvme_admin_get_features) return {Status::kSuccess, hosts_.writer().value_or(0)};
  if (command.cdw11 > 1) return {Status::kInvalidField};
  if (command.cdw11 == 0) hosts_.Unclaim(self);
  return {command.cdw11 == 0 || hosts_.Claim(self) ? Status::kSuccess : Status::kReservationConflict};
}

}  // namespace torusdrive::fabrics
