// The first namespace of another drive, in blocks of 4096 bytes.
#pragma once

#include "qemu-dev/remote/host_queue.h"
#include "qemu-dev/remote/lock.h"
#include "qemu-dev/ssd/ssd.h"

namespace torusdrive::remote {

// Its calls throw std::runtime_error if the connection fails.
class RemoteDrive {
 public:
  // Connects over NVMe/TCP.
  static RemoteDrive Connect(const Target& target);
  // Takes the queues of an enabled controller of the subsystem `nqn`.
  RemoteDrive(const std::string& nqn, Queue admin, Queue io);

  // It follows from the names of the subsystem and the namespace.
  const std::array<uint8_t, 16>& uuid() const { return uuid_; }
  uint64_t blocks() const { return blocks_; }
  // Whether Identify proved, when the drive was connected or locked, that every block read as zero.
  bool was_blank() const { return was_blank_; }

  // Keeps other hosts from writing, or throws InUse. False if the drive has no means for that.
  bool TakeLock(const LockRequest& request);
  // Call it every Lock::kRenewal. Commands renew the lock too, so a long series of them does not lose it.
  void RenewLock();
  void ReleaseLock();

  nvme::Status Move(uint8_t opcode, ssd::BlockRange range, uint8_t* data);
  nvme::Status Zero(ssd::BlockRange range);
  nvme::Status Flush();

 private:
  template <typename Data>
  std::optional<Data> TryIdentify(uint8_t selector, uint32_t nsid);
  template <typename Data>
  Data Identify(uint8_t selector, uint32_t nsid);
  nvme::Command OnBlocks(uint8_t opcode, ssd::BlockRange range) const;
  bool ListsClaim();
  nvme::Status Io(const nvme::Command& command, uint8_t* data, uint32_t bytes);

  Queue admin_, io_;
  std::unique_ptr<Lock> lock_;
  std::chrono::steady_clock::time_point renewed_;
  bool reserves_ = false;  // Whether it has the reservations Write Exclusive and Exclusive Access.
  uint32_t nsid_ = 0;
  unsigned sector_shift_ = 0;  // From its LBAs to our blocks.
  uint64_t blocks_ = 0;
  uint64_t most_blocks_ = 0;  // In a Read or Write.
  uint64_t most_zeroes_ = 0;  // In a Write Zeroes, or 0 if the drive does not take that command.
  bool deallocates_ = false;  // Whether Write Zeroes may set DEAC.
  bool was_blank_ = false;
  std::array<uint8_t, 16> uuid_{};
};

// The one NVM subsystem that the discovery controller there lists.
std::string Discover(Target target);

}  // namespace torusdrive::remote
