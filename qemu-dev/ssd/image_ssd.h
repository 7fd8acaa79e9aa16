// An SSD on a sparse image file. One thread serves submitted requests, in order.
#pragma once

#include <atomic>
#include <mutex>

#include "qemu-dev/ssd/borrowed_blocks.h"
#include "qemu-dev/ssd/image_file.h"
#include "qemu-dev/ssd/ssd.h"
#include "qemu-dev/ssd/swap_area.h"
#include "qemu-dev/ssd/worker.h"

namespace torusdrive::ssd {

class ImageSsd : public Ssd {
 public:
  explicit ImageSsd(ImageFile& image);

  uint64_t Blocks() const override { return image_.blocks(); }
  uint64_t BlocksInUse() const override;
  bool HasMetadata() const override { return image_.metadata_offset() != 0; }
  void Submit(Request request, Done done) override { worker_.Submit(std::move(request), std::move(done)); }
  wire::Status Perform(const Request& request) override;
  bool TryDirect(const DirectRequest& request) override;

  // The first block from `lba` on whose data or metadata may not be zero, or else Blocks().
  uint64_t NextInUse(uint64_t lba) const;

 private:
  int Access(const Request& request, const BlockRange& range, uint8_t* data, uint8_t* metadata);
  wire::Status Format(bool with_metadata);
  wire::Status Outcome(Operation operation, Area area, int error) const;

  ImageFile& image_;
  SwapArea swap_;
  BorrowedBlocks borrowed_;
  std::mutex whole_block_;   // Makes one access of the two that a block with metadata takes.
  std::atomic<bool> blank_;  // Nothing was written since the image was made or formatted.
  Worker worker_;            // Last, so that it finishes its requests while the rest is there.
};

}  // namespace torusdrive::ssd
