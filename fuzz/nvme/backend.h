// A backend whose requests end when and how the input says, and which holds the controller to its contract.
#pragma once

#include <deque>
#include <functional>

#include "fuzz/target.h"
#include "qemu-dev/nvme/backend.h"

namespace torusdrive::fuzz {

class ScriptedBackend : public nvme::Backend {
 public:
  static constexpr uint64_t kBlocks = 2048;

  explicit ScriptedBackend(bool has_metadata) : has_metadata_(has_metadata) {}

  uint64_t Blocks() const override { return kBlocks; }
  uint64_t BlocksInUse() const override { return kBlocks / 2; }
  bool HasMetadata() const override { return has_metadata_; }
  Bytes VendorLogPage(uint8_t id) const override { return Bytes(id == 0xD0 ? 4096 : 0, 0xD0); }

  void SubmitOrdinary(const nvme::Command& command, ssd::Request request, uint32_t /*host_bytes*/,
                      Done done) override {
    uint64_t blocks = 0;
    if (request.operation == ssd::Operation::kRead || request.operation == ssd::Operation::kWrite) {
      for (const ssd::BlockRange& range : request.ranges) {
        Require(range.lba < kBlocks && range.blocks <= kBlocks - range.lba, "I/O leaves the namespace");
        blocks += range.blocks;
      }
      Require((request.metadata != nullptr) == has_metadata_, "I/O is for the other format");
    }
    Require(request.area == ssd::Area::kNamespace, "a host reached the swap area");
    Require(blocks == 0 || (command.cdw13 & 0x100) == 0, "an intercepted command passed the engine by");
    Hold({request.data, blocks * 4096, request.metadata, request.cancelled, std::move(done)});
  }

  void SubmitToEngine(const nvme::EngineRequest& request, Done done) override {
    const nvme::Command& command = request.command;
    Require(command.opcode >= 0x80 || (command.cdw13 & 0x100) != 0, "ordinary I/O reached the engine");
    Hold({request.data, request.bytes, request.metadata, request.cancelled, std::move(done)});
  }

  // A shutdown may ask for it at any time.
  void Flush(Done done) override { jobs_.push_back({nullptr, 0, nullptr, nullptr, std::move(done)}); }

  void Format(nvme::FormatRequest format, Done done) override {
    for (const Job& job : jobs_) Require(job.cancelled == nullptr, "a format began during I/O");
    Hold({nullptr, 0, nullptr, nullptr, [this, format, done](nvme::Completion completion) {
            formatting_ = false;
            if (!Failed(completion.status)) has_metadata_ = format.with_metadata;
            done(completion);
          }});
    formatting_ = true;
  }

  bool Idle() const { return jobs_.empty(); }

  // Ends one request. It writes all of its buffers, so ASan finds one that is too short or was freed.
  void Finish(size_t index, uint8_t outcome) {
    if (jobs_.empty()) return;
    const auto place = jobs_.begin() + static_cast<ptrdiff_t>(index % jobs_.size());
    const Job job = std::move(*place);
    jobs_.erase(place);
    if (job.bytes != 0) std::memset(job.data, 0xDA, job.bytes);
    if (job.metadata != nullptr) std::memset(job.metadata, 0x3E, job.bytes / 4096 * 128);
    constexpr uint16_t kStatuses[] = {0, 0, 0, 0, 0x006, 0x280, 0x281, 0x701};
    const bool aborted = outcome % 8 != 1 && job.cancelled != nullptr && *job.cancelled;
    job.done({aborted ? nvme::Status::kAbortRequested : static_cast<nvme::Status>(kStatuses[outcome % 8])});
  }

 private:
  struct Job {
    uint8_t* data;
    size_t bytes;
    uint8_t* metadata;
    const std::atomic<bool>* cancelled;
    Done done;
  };

  void Hold(Job job) {
    Require(!formatting_, "a request came during a format");
    jobs_.push_back(std::move(job));
  }

  bool has_metadata_;
  bool formatting_ = false;
  std::deque<Job> jobs_;
};

}  // namespace torusdrive::fuzz
