// The first namespace of another drive, over NVMe/TCP, in blocks of 4096 bytes.
#pragma once

#include "qemu-dev/remote/host_queue.h"
#include "qemu-dev/ssd/ssd.h"

namespace torusdrive::remote {

// Its calls throw std::runtime_error if the connection fails.
class RemoteDrive {
 public:
  explicit RemoteDrive(const Target& target);

  // It follows from the names of the subsystem and the namespace.
  const std::array<uint8_t, 16>& uuid() const { return uuid_; }
  uint64_t blocks() const { return blocks_; }
  uint64_t BlocksInUse();

  nvme::Status Move(uint8_t opcode, ssd::BlockRange range, uint8_t* data);
  nvme::Status Zero(ssd::BlockRange range);
  nvme::Status Flush();

 private:
  template <typename Data>
  Data Identify(uint8_t selector, uint32_t nsid);
  void Examine(const Target& target);

  HostQueue admin_;
  std::optional<HostQueue> io_;
  uint32_t nsid_ = 0;
  unsigned sector_shift_ = 0;  // From its LBAs to our blocks.
  uint64_t blocks_ = 0;
  uint64_t most_blocks_ = 0;  // In a Read or Write.
  bool writes_zeroes_ = false;
  std::array<uint8_t, 16> uuid_{};
};

// The one NVM subsystem that the discovery controller there lists.
std::string Discover(Target target);

}  // namespace torusdrive::remote
