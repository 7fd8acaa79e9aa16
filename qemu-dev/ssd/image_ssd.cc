#include "qemu-dev/ssd/image_ssd.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "qemu-dev/common/log.h"

namespace torusdrive::ssd {
namespace {

using wire::Status;

// Repeats pread or pwrite until all is done. Returns 0 or an errno.
template <typename Call>
int Transfer(Call call, int fd, uint8_t* data, uint64_t offset, uint64_t bytes) {
  for (uint64_t done = 0; done < bytes;) {
    const ssize_t moved = call(fd, data + done, bytes - done, static_cast<off_t>(offset + done));
    if (moved == 0) return ENODATA;  // Something else has shortened the file.
    if (moved < 0 && errno != EINTR) return errno;
    if (moved > 0) done += moved;
  }
  return 0;
}

int Deallocate(int fd, uint64_t offset, uint64_t bytes) {
  if (bytes == 0) return 0;
  while (fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
                   static_cast<off_t>(bytes)) != 0) {
    if (errno == EOPNOTSUPP) return OverwriteWithZeros(fd, offset, bytes);
    if (errno != EINTR) return errno;
  }
  return 0;
}

}  // namespace

int OverwriteWithZeros(int fd, uint64_t offset, uint64_t bytes) {
  std::vector<uint8_t> chunk(size_t{1} << 20);
  for (const uint64_t end = offset + bytes; offset < end;) {
    const off_t data = lseek(fd, static_cast<off_t>(offset), SEEK_DATA);
    if (data < 0) return errno == ENXIO ? 0 : errno;
    offset = data;
    if (offset >= end) break;
    // Some file systems call everything data, so only a read tells whether a write is needed.
    const uint64_t length = std::min<uint64_t>(chunk.size(), end - offset);
    if (const int error = Transfer(pread, fd, chunk.data(), offset, length)) return error;
    if (std::any_of(chunk.data(), chunk.data() + length, [](uint8_t byte) { return byte != 0; })) {
      std::fill(chunk.begin(), chunk.end(), 0);
      if (const int error = Transfer(pwrite, fd, chunk.data(), offset, length)) return error;
    }
    offset += length;
  }
  return 0;
}

ImageSsd::ImageSsd(const ImageFile& image)
    : image_(image), worker_([this] {
        pthread_setname_np(pthread_self(), "ssd");
        while (const auto job = jobs_.Pop()) job->second(ImageSsd::Perform(job->first));
      }) {}

ImageSsd::~ImageSsd() {
  jobs_.Close();
  worker_.join();
}

uint64_t ImageSsd::Blocks() const { return image_.bytes() / wire::kBlockBytes; }

uint64_t ImageSsd::BlocksInUse() const {
  // Some file systems call everything data, even in a new file.
  if (image_.started_empty() && !written_) return 0;
  // A file system may count a file's blocks late, but it never hides data from SEEK_DATA.
  if (lseek(image_.fd(), 0, SEEK_DATA) < 0 && errno == ENXIO) return 0;
  struct stat status {};
  if (fstat(image_.fd(), &status) != 0) return Blocks();
  return std::clamp<uint64_t>(status.st_blocks / (wire::kBlockBytes / S_BLKSIZE), 1, Blocks());
}

void ImageSsd::Submit(Request request, Done done) { jobs_.Push({std::move(request), std::move(done)}); }

Status ImageSsd::Perform(const Request& request) {
  if (request.cancelled != nullptr && *request.cancelled) return Status::kAbortRequested;
  for (const BlockRange& range : request.ranges) {
    if (!range.FitsIn(ImageSsd::Blocks())) return Status::kLbaOutOfRange;
  }

  const int fd = image_.fd();
  uint64_t position = 0;
  for (const BlockRange& range : request.ranges) {
    const uint64_t offset = range.lba * wire::kBlockBytes;
    const uint64_t bytes = range.blocks * wire::kBlockBytes;
    if (request.operation == Operation::kRead) {
      const int error = Transfer(pread, fd, request.data + position, offset, bytes);
      if (error != 0) return Failure("read", error, Status::kUnrecoveredReadError);
    } else if (request.operation == Operation::kWrite) {
      written_ = true;
      const int error = Transfer(pwrite, fd, request.data + position, offset, bytes);
      if (error != 0) return Failure("write", error, Status::kWriteFault);
    } else if (request.operation == Operation::kDeallocate) {
      const int error = Deallocate(fd, offset, bytes);
      if (error != 0) return Failure("deallocate blocks of", error, Status::kWriteFault);
    }
    position += bytes;
  }

  // A temporary image does not outlive the process, so there is nothing to make durable.
  const bool flush = request.durable || request.operation == Operation::kFlush;
  if (flush && !image_.temporary() && fdatasync(fd) != 0) return Failure("flush", errno, Status::kWriteFault);
  return Status::kSuccess;
}

Status ImageSsd::Failure(const char* action, int error, Status status) const {
  Log(Topic::kFailure, "cannot {} {}: {}", action, image_.Name(), std::generic_category().message(error));
  return error == ENOSPC || error == EDQUOT || error == EFBIG ? Status::kCapacityExceeded : status;
}

}  // namespace torusdrive::ssd
