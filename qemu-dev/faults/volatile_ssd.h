// An SSD that can lose what was not made durable.
//
// Changes go to the image as always. Before a block's first change since it was durable, its contents go to a
// temporary file, from which a power cut brings them back. So memory holds only one bit for each block.
#pragma once

#include <mutex>
#include <optional>

#include "qemu-dev/faults/block_set.h"
#include "qemu-dev/ssd/image_ssd.h"

namespace torusdrive::faults {

struct Loss {
  uint64_t unflushed_blocks = 0;
  uint64_t lost_blocks = 0;
  bool complete = true;  // False if the host's own disk failed, so that more may have survived.
};

class VolatileSsd : public ssd::Ssd {
 public:
  // Throws if it cannot make its temporary file.
  explicit VolatileSsd(ssd::ImageSsd& ssd);

  uint64_t Blocks() const override { return ssd_.Blocks(); }
  uint64_t BlocksInUse() const override { return ssd_.BlocksInUse(); }
  bool HasMetadata() const override { return ssd_.HasMetadata(); }
  void Submit(ssd::Request request, Done done) override {
    worker_.Submit(std::move(request), std::move(done));
  }
  wire::Status Perform(const ssd::Request& request) override;

  // Each block that is not durable goes back, with its metadata, to what it last was when durable. With a
  // seed, each does so with a chance of one half. No request runs until `while_off` returns.
  void CutPower(std::optional<uint64_t> seed, const std::function<void(const Loss&)>& while_off);

 private:
  wire::Status Save(const ssd::BlockRange& range, bool deallocating);
  void Forget();

  ssd::ImageSsd& ssd_;
  ssd::ImageFile saved_file_;
  ssd::ImageSsd saved_;
  std::mutex mutex_;
  BlockSet unflushed_;
  ssd::Worker worker_;
};

}  // namespace torusdrive::faults
