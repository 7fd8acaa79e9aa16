// The NVMe PCIe function: BAR 0's registers and doorbells, in front of a controller. It knows nothing of
// vfio-user. One thread makes all calls.
#pragma once

#include <array>
#include <functional>

#include "qemu-dev/nvme/controller.h"
#include "qemu-dev/pcie/queues.h"

namespace torusdrive::pcie {

// The layout of BAR 0.
constexpr uint32_t kDoorbellOffset = 0x1000;
constexpr uint32_t kMsixTableOffset = 0x2000;
constexpr uint32_t kMsixPendingOffset = 0x3000;
constexpr uint32_t kBarBytes = 0x4000;

class Function {
 public:
  Function(const GuestMemory& memory, nvme::Backend& backend, Mailbox& mailbox, nvme::Identity identity);

  // Reads may have any size and alignment. Writes that are not whole, aligned dwords are ignored.
  void ReadBar(uint64_t offset, uint8_t* data, size_t bytes) const;
  void WriteBar(uint64_t offset, const uint8_t* data, size_t bytes);

  // Fetches a burst of commands, and calls `interrupt` for the vectors that have new completions. Call it
  // after each write and each delivery of the mailbox. Returns true if it should be called again without
  // waiting.
  bool Service(const std::function<void(uint16_t vector)>& interrupt);

  // Gives Bus Master Enable's value. A client that never sets it is served as if it had.
  void SetBusMaster(bool enabled);

  // A function level reset.
  void Reset();

  // The backend holds none of its commands, so it may be destroyed.
  bool Idle() const { return controller_.Idle(); }

 private:
  enum class BusMaster { kNeverSet, kSet, kCleared };

  struct Registers {
    BusMaster bus_master = BusMaster::kNeverSet;
    uint32_t configuration = 0;
    uint32_t admin_sizes = 0;
    uint64_t admin_submissions = 0;
    uint64_t admin_completions = 0;
    // CSTS.
    bool ready = false;
    bool fatal = false;
    uint32_t shutdown = NVME_CSTS_SHST_NORMAL;
    // Only stored: as with VFIO, the client routes and masks the interrupts.
    std::array<uint32_t, size_t{4} * nvme::kInterruptVectors> msix_table{};
  };

  uint32_t ReadDword(uint64_t offset) const;
  void WriteDword(uint64_t offset, uint32_t value);
  void WriteConfiguration(uint32_t value);
  void WriteDoorbell(uint32_t doorbell, uint32_t value);
  void Enable();
  void Disable();
  void Shutdown();
  void Fail(const std::string& reason);
  bool Running() const;

  Registers registers_;
  Queues queues_;
  nvme::Controller controller_;
};

}  // namespace torusdrive::pcie
