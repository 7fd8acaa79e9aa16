// The fixture of the controller's and the PCIe layer's tests: a drive whose backend the test controls.
#pragma once

#include <gtest/gtest.h>

#include <deque>
#include <numeric>

#include "qemu-dev/common/log.h"
#include "qemu-dev/tests/local_drive.h"

namespace torusdrive::test {

// Engine requests wait until the test finishes them, and so do the SSD's while `stalled` is set.
class FakeBackend : public nvme::Backend {
 public:
  static constexpr uint64_t kBlocks = 2048;

  uint64_t Blocks() const override { return kBlocks; }
  uint64_t BlocksInUse() const override { return kBlocks; }
  bool HasMetadata() const override { return !metadata.empty(); }

  void SubmitOrdinary(const nvme::Command& /*command*/, ssd::Request request, uint32_t /*host_bytes*/,
                      Done done) override {
    seen.push_back(request);
    ssd_jobs.emplace_back(std::move(request), std::move(done));
    if (!stalled) FinishSsd();
  }

  void SubmitToEngine(const nvme::EngineRequest& request, Done done) override {
    engine_jobs.emplace_back(request, std::move(done));
  }

  void Flush(Done done) override { SubmitOrdinary({}, {}, 0, std::move(done)); }

  void Format(nvme::FormatRequest format, Done done) override {
    ssd::Request request;
    request.operation =
        format.with_metadata ? ssd::Operation::kFormatWithMetadata : ssd::Operation::kFormatPlain;
    SubmitOrdinary({}, std::move(request), 0, std::move(done));
  }

  // Page D0h counts up from 0.
  Bytes VendorLogPage(uint8_t id) const override {
    Bytes page(id == 0xD0 ? 256 : 0);
    std::iota(page.begin(), page.end(), 0);
    return page;
  }

  void FinishSsd() {
    for (; !ssd_jobs.empty(); ssd_jobs.pop_front())
      ssd_jobs.front().second({Perform(ssd_jobs.front().first)});
  }

  void FinishEngine(uint16_t status, uint64_t cycles = 0) {
    engine_jobs.at(0).second({static_cast<nvme::Status>(status), cycles});
    engine_jobs.pop_front();
  }

  const nvme::EngineRequest& Running() const { return engine_jobs.at(0).first; }

  bool stalled = false;
  Bytes disk = Bytes(kBlocks * 4096);
  Bytes metadata;
  std::vector<ssd::Request> seen;
  std::deque<std::pair<ssd::Request, Done>> ssd_jobs;
  std::deque<std::pair<nvme::EngineRequest, Done>> engine_jobs;

 private:
  nvme::Status Perform(const ssd::Request& request) {
    if (request.cancelled != nullptr && *request.cancelled) return nvme::Status::kAbortRequested;
    if (request.operation >= ssd::Operation::kFormatPlain) {
      disk.assign(disk.size(), 0);
      metadata.assign(request.operation == ssd::Operation::kFormatPlain ? 0 : kBlocks * 128, 0);
    }
    for (const ssd::BlockRange& range : request.ranges) {
      if (!range.FitsIn(kBlocks)) return nvme::Status::kLbaOutOfRange;
      uint8_t* const blocks = disk.data() + range.lba * 4096;
      const size_t bytes = range.blocks * 4096;
      if (request.operation == ssd::Operation::kRead) std::memcpy(request.data, blocks, bytes);
      if (request.operation == ssd::Operation::kWrite) std::memcpy(blocks, request.data, bytes);
      if (request.operation == ssd::Operation::kDeallocate) std::memset(blocks, 0, bytes);
      if (request.metadata == nullptr) continue;
      uint8_t* const stored = &metadata.at(range.lba * 128);
      if (request.operation == ssd::Operation::kRead)
        std::memcpy(request.metadata, stored, range.blocks * 128);
      if (request.operation == ssd::Operation::kWrite)
        std::memcpy(stored, request.metadata, range.blocks * 128);
    }
    return nvme::Status::kSuccess;
  }
};

// Starts enabled, with I/O queue pair 1.
class FakeDrive : public testing::Test {
 protected:
  void SetUp() override {
    [[maybe_unused]] static const bool quiet = (logging::Start("off"), true);
    Restart();
  }

  void Restart() {
    ASSERT_EQ(host.Enable(), kReady);
    host.CreateQueues(1);
  }

  void Settle() {
    while (drive.Yield()) {
    }
  }

  bool Quiet(uint16_t queue) {
    Settle();
    return !host.Poll(queue);
  }

  uint16_t AdminStatus(const Command& command) { return host.Run(0, command).status; }
  uint16_t IoStatus(const Command& command) { return host.Run(1, command).status; }

  Ram ram;
  Mailbox mailbox;
  FakeBackend backend;
  LocalDrive drive{backend, mailbox, ram, 0};
  Driver host{drive, ram};
  const uint64_t page = ram.Allocate(4096);
};

// The status field of a command that would fail again.
constexpr uint16_t Final(uint16_t status) { return kDoNotRetry | status; }

}  // namespace torusdrive::test
