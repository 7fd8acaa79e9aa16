// An SSD that is another drive, over NVMe/TCP. The swap area stays a local file.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "qemu-dev/remote/remote_drive.h"
#include "qemu-dev/ssd/swap_area.h"
#include "qemu-dev/ssd/worker.h"

namespace torusdrive::remote {

class RemoteSsd : public ssd::Ssd {
 public:
  // Throws std::runtime_error if the drive cannot be reached, used or locked.
  explicit RemoteSsd(const Target& target);
  ~RemoteSsd() override;

  const std::array<uint8_t, 16>& Uuid() const { return uuid_; }
  uint64_t Blocks() const override { return blocks_; }
  uint64_t BlocksInUse() const override { return blank_ ? 0 : blocks_; }
  bool HasMetadata() const override { return false; }
  void Submit(ssd::Request request, Done done) override {
    worker_->Submit(std::move(request), std::move(done));
  }
  // If the connection has failed, it connects anew and tries once more.
  wire::Status Perform(const ssd::Request& request) override;

 private:
  RemoteDrive& Connected();
  void TakeLock(RemoteDrive& drive, bool returning) const;
  void Disconnect(const std::runtime_error& cause);
  // Renews the lock while the drive is idle, and takes it again as soon as a lost target is back.
  void KeepLock();
  nvme::Status Forward(const ssd::Request& request);
  wire::Status Swap(const ssd::Request& request);

  Target target_;
  std::mutex mutex_;
  std::optional<RemoteDrive> drive_;
  std::array<uint8_t, 16> uuid_{};
  uint64_t blocks_ = 0;
  std::atomic<bool> blank_{false};
  bool unflushed_ = false;
  // A connection broke while writes were unflushed. The drive may have restarted without them. Any host's
  // they may be, so every flush fails from then on.
  bool writes_in_doubt_ = false;
  // Another host has had the drive. What our hosts know of its blocks is stale, so every request fails.
  bool taken_ = false;
  bool stopping_ = false;
  std::condition_variable stop_;
  ssd::SwapArea swap_;
  std::unique_ptr<ssd::Worker> worker_;
  std::thread keeper_;
};

}  // namespace torusdrive::remote
