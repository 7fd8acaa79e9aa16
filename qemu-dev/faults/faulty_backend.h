// Passes commands on to another backend, but for those that a fault strikes.
#pragma once

#include "qemu-dev/common/waiting_room.h"
#include "qemu-dev/faults/fault.h"
#include "qemu-dev/nvme/backend.h"

namespace torusdrive::faults {

// One thread submits all commands, so they are counted in the order in which they start.
class FaultyBackend : public nvme::Backend {
 public:
  // Runs on any thread, once the struck command has done its work. `when` is such as "during the flush".
  using CutPower = std::function<void(const Fault&, const std::string& when)>;

  // Throws std::invalid_argument for a fault beyond the namespace.
  FaultyBackend(nvme::Backend& backend, const std::vector<Fault>& faults, CutPower cut_power);

  uint64_t Blocks() const override { return backend_.Blocks(); }
  uint64_t BlocksInUse() const override { return backend_.BlocksInUse(); }
  bool HasMetadata() const override { return backend_.HasMetadata(); }
  void SubmitOrdinary(const nvme::Command& command, ssd::Request request, uint32_t host_bytes,
                      Done done) override;
  void SubmitToEngine(const nvme::EngineRequest& request, Done done) override;
  void Flush(Done done) override;
  void Format(nvme::FormatRequest format, Done done) override;
  std::vector<uint8_t> VendorLogPage(uint8_t id) const override { return backend_.VendorLogPage(id); }

 private:
  struct Armed {
    Fault fault;
    uint64_t matches = 0;
  };
  enum class Verdict { kRun, kRunWithoutDurability, kDoNotRun };

  const Fault* Strike(uint8_t opcode, const std::vector<ssd::BlockRange>& blocks);
  // It takes `done` over from a command that is not to run, and replaces it for one that cuts the power.
  Verdict Judge(uint8_t opcode, const std::vector<ssd::BlockRange>& blocks,
                const std::atomic<bool>* cancelled, Done& done);
  // The command ends, as aborted, only when it is cancelled or its limit has passed.
  void Hang(const std::atomic<bool>* cancelled, std::optional<std::chrono::seconds> limit, Done done);

  nvme::Backend& backend_;
  std::vector<Armed> armed_;
  CutPower cut_power_;
  bool power_failing_ = false;  // Nothing starts any more.
  WaitingRoom stuck_{"faults"};
};

}  // namespace torusdrive::faults
