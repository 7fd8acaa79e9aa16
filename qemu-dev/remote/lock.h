// Keeps a remote SSD to one emulator: by a torusdrive's claim, or by an NVMe reservation.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <stdexcept>

#include "qemu-dev/nvme/command.h"

namespace torusdrive::remote {

// Runs one command on a queue, and waits for it. The data goes the way that the opcode says.
using Queue = std::function<nvme::Status(const nvme::Command&, uint8_t* data, uint32_t bytes)>;

// Another host has the SSD, or has had it since this emulator did.
class InUse : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct LockRequest {
  bool returning = false;  // The emulator had the SSD over an earlier connection.
  // A reservation that is not renewed for this long was left by an emulator that has died.
  std::chrono::milliseconds lease{10'000};
};

// All calls throw InUse, or std::runtime_error if the connection or a command fails.
class Lock {
 public:
  static constexpr std::chrono::seconds kRenewal{1};

  // The claim ends with the connection.
  static std::unique_ptr<Lock> Claim(Queue admin);
  // A reservation outlasts the connection, so taking over from a dead emulator takes a lease.
  static std::unique_ptr<Lock> Reserve(Queue io, uint32_t nsid, uint32_t sector_bytes,
                                       const LockRequest& request);

  virtual ~Lock() = default;
  virtual void Renew() = 0;
  virtual void Release() = 0;
};

}  // namespace torusdrive::remote
