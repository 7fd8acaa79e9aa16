// An SSD on a sparse image file. One thread serves submitted requests, in order.
#pragma once

#include <atomic>
#include <thread>
#include <utility>

#include "qemu-dev/common/job_queue.h"
#include "qemu-dev/ssd/image_file.h"
#include "qemu-dev/ssd/ssd.h"

namespace torusdrive::ssd {

class ImageSsd : public Ssd {
 public:
  explicit ImageSsd(const ImageFile& image);
  ~ImageSsd() override;  // Finishes the submitted requests.

  uint64_t Blocks() const override;
  uint64_t BlocksInUse() const override;
  bool HasMetadata() const override { return false; }
  void Submit(Request request, Done done) override;
  wire::Status Perform(const Request& request) override;

 private:
  wire::Status Failure(const char* action, int error, wire::Status status) const;

  const ImageFile& image_;
  std::atomic<bool> written_{false};
  JobQueue<std::pair<Request, Done>> jobs_;
  std::thread worker_;
};

// Deallocation for file systems that cannot punch holes. It leaves holes alone. Returns 0 or an errno.
int OverwriteWithZeros(int fd, uint64_t offset, uint64_t bytes);

}  // namespace torusdrive::ssd
