#include "qemu-dev/remote/lock.h"

#include <fmt/core.h>

#include <array>
#include <thread>
#include <utility>
#include <vector>

namespace torusdrive::remote {
namespace {

using Clock = std::chrono::steady_clock;
using nvme::Status;

constexpr const char* kTaken = "it is in use by another emulator or host; stop that one first";
constexpr const char* kLost = "another host has taken it";

void Require(Status status, const char* name, const char* on_conflict) {
  if (status == Status::kReservationConflict) throw InUse(on_conflict);
  if (Failed(status))
    throw std::runtime_error(
        fmt::format("it refused {} with status {:03X}h", name, static_cast<uint16_t>(status)));
}

class DriveClaim : public Lock {
 public:
  // A controller that has just lost its host keeps the claim until its commands have ended.
  explicit DriveClaim(Queue admin) : admin_(std::move(admin)) {
    const Clock::time_point end = Clock::now() + std::chrono::seconds(1);
    Status status = Set(1);
    for (; status == Status::kReservationConflict && Clock::now() < end; status = Set(1))
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    Require(status, "the claim", kTaken);
  }

  // The claim cannot lapse, so this only finds out whether the connection is still there.
  void Renew() override {
    nvme::Command command{};
    command.opcode = nvme_admin_keep_alive;
    Require(admin_(command, nullptr, 0), "Keep Alive", kLost);
  }
  void Release() override { Set(0); }

 private:
  Status Set(uint32_t wanted) const {
    nvme::Command command{};
    command.opcode = nvme_admin_set_features;
    command.cdw10 = nvme::kClaimFeature;
    command.cdw11 = wanted;
    return admin_(command, nullptr, 0);
  }

  Queue admin_;
};

// NVMe 1.4, sections 6.10 to 6.13 and 8.8.
//
// A reservation outlasts its host, and nothing tells whether that host lives. So with each renewal the holder
// changes its type, between Write Exclusive and Exclusive Access, and another emulator sees its own Reads
// succeed and fail by turns. Watching Reservation Report would be simpler, but that command crashes
// SPDK 20.07 once a registered host has disconnected.
class Reservation : public Lock {
 public:
  Reservation(Queue io, uint32_t nsid, uint32_t sector_bytes, const LockRequest& request)
      : io_(std::move(io)), nsid_(nsid), sector_bytes_(sector_bytes) {
    if (request.returning && StillHolds()) return;
    Register();
    Status status = Acquire();
    if (status == Status::kReservationConflict && !request.returning) status = TakeOver(request.lease);
    // The generation counts registrations since the target's start, so this one must have been the first.
    if (request.returning && !Failed(status) && Generation() > 1) status = Status::kReservationConflict;
    if (Failed(status)) Reservation::Release();
    Require(status, "a reservation", "another program has reserved it; release that reservation first");
  }

  void Renew() override {
    readable_ = !readable_;
    Require(Preempt(), "to renew the reservation", kLost);
  }
  // A holder that unregisters gives up its reservation too.
  void Release() override { Send(nvme_cmd_resv_register, NVME_RESERVATION_RREGA_UNREGISTER_KEY, {kKey, 0}); }

 private:
  // "TORUSEMU". Every emulator has this key, and no other key is ever preempted.
  static constexpr uint64_t kKey = 0x544F'5255'5345'4D55;

  // Acquire succeeds for the holder, if it names the present type.
  bool StillHolds() {
    if (!Failed(Acquire())) return true;
    readable_ = !readable_;
    return !Failed(Acquire());
  }

  Status TakeOver(std::chrono::milliseconds lease) {
    Reservation::Release();
    const bool at_first = MayRead();
    for (const Clock::time_point end = Clock::now() + lease; Clock::now() < end;) {
      std::this_thread::sleep_for(lease / 50);
      if (MayRead() != at_first) throw InUse(kTaken);
    }
    readable_ = !at_first;  // Any other emulator that waits sees a sign of life at once.
    Register();
    if (Failed(Acquire())) Preempt();
    return Acquire();
  }

  bool MayRead() const {
    std::vector<uint8_t> sector(sector_bytes_);
    return io_(Command(nvme_cmd_read, 0), sector.data(), sector_bytes_) != Status::kReservationConflict;
  }

  uint32_t Generation() const {
    std::array<uint32_t, 1024> page{};
    nvme::Command command = Command(nvme_cmd_resv_report, page.size() - 1);
    command.cdw11 = 1;  // With host identifiers of 128 bits, as fabrics have.
    Require(io_(command, reinterpret_cast<uint8_t*>(page.data()), sizeof(page)), "Reservation Report", kLost);
    return page[0];
  }

  void Register() const {
    Require(Send(nvme_cmd_resv_register, NVME_RESERVATION_RREGA_REGISTER_KEY, {0, kKey}), "to register",
            kTaken);
  }
  Status Acquire() const {
    return Send(nvme_cmd_resv_acquire, Type() | NVME_RESERVATION_RACQA_ACQUIRE, {kKey, 0});
  }
  // Takes the reservation from an emulator, and unregisters that. For the holder it only sets the type.
  Status Preempt() const {
    return Send(nvme_cmd_resv_acquire, Type() | NVME_RESERVATION_RACQA_PREEMPT, {kKey, kKey});
  }
  uint32_t Type() const { return (readable_ ? NVME_RESERVATION_RTYPE_WE : NVME_RESERVATION_RTYPE_EA) << 8; }

  nvme::Command Command(uint8_t opcode, uint32_t cdw10) const {
    nvme::Command command{};
    command.opcode = opcode;
    command.nsid = nsid_;
    command.cdw10 = cdw10;
    return command;
  }

  Status Send(uint8_t opcode, uint32_t cdw10, std::array<uint64_t, 2> keys) const {
    return io_(Command(opcode, cdw10), reinterpret_cast<uint8_t*>(keys.data()), sizeof(keys));
  }

  Queue io_;
  uint32_t nsid_, sector_bytes_;
  bool readable_ = true;  // Whether the present type lets other hosts read.
};

}  // namespace

std::unique_ptr<Lock> Lock::Claim(Queue admin) { return std::make_unique<DriveClaim>(std::move(admin)); }

std::unique_ptr<Lock> Lock::Reserve(Queue io, uint32_t nsid, uint32_t sector_bytes,
                                    const LockRequest& request) {
  return std::make_unique<Reservation>(std::move(io), nsid, sector_bytes, request);
}

}  // namespace torusdrive::remote
