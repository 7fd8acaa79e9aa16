#include "qemu-dev/ssd/image_ssd.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "qemu-dev/common/log.h"
#include "qemu-dev/ssd/file_io.h"

namespace torusdrive::ssd {
namespace {

using wire::kBlockBytes;
using wire::kMetadataBytes;
using wire::Status;

const char* VerbOf(Operation operation) {
  switch (operation) {
    case Operation::kRead:
      return "read";
    case Operation::kWrite:
      return "write";
    case Operation::kDeallocate:
      return "deallocate blocks of";
    case Operation::kFlush:
      return "flush";
    default:
      return "format";
  }
}

int AccessBytes(Operation operation, int fd, uint8_t* data, uint64_t offset, uint64_t bytes) {
  if (operation == Operation::kDeallocate) return Erase(fd, offset, bytes);
  if (data == nullptr) return 0;
  if (operation == Operation::kWrite) return WriteAt(fd, data, offset, bytes);
  return operation == Operation::kRead ? ReadAt(fd, data, offset, bytes) : 0;
}

}  // namespace

ImageSsd::ImageSsd(ImageFile& image)
    : image_(image),
      blank_(image.started_empty()),
      worker_([this](const Request& request) { return ImageSsd::Perform(request); }) {}

uint64_t ImageSsd::BlocksInUse() const {
  // Some file systems call everything data, even in a new file.
  if (blank_) return 0;
  // A file system may count a file's blocks late, but it never hides data from SEEK_DATA.
  const uint64_t borrowed = borrowed_.Count();
  if (NextData(image_.fd(), 0).value_or(UINT64_MAX) >= image_.bytes()) return borrowed;
  struct stat status {};
  if (fstat(image_.fd(), &status) != 0) return Blocks();
  const uint64_t bytes_for_each = kBlockBytes + (HasMetadata() ? kMetadataBytes : 0);
  return std::clamp<uint64_t>(status.st_blocks * S_BLKSIZE / bytes_for_each + borrowed, 1, Blocks());
}

uint64_t ImageSsd::NextInUse(uint64_t lba) const {
  const auto next = [&](uint64_t start, uint64_t bytes_for_each) {
    const std::optional<uint64_t> data = NextData(image_.fd(), start + lba * bytes_for_each);
    return data ? std::min((*data - start) / bytes_for_each, Blocks()) : Blocks();
  };
  const uint64_t block = next(0, kBlockBytes);
  return HasMetadata() ? std::min(block, next(image_.metadata_offset(), kMetadataBytes)) : block;
}

Status ImageSsd::Perform(const Request& request) {
  if (request.cancelled != nullptr && *request.cancelled) return Status::kAbortRequested;
  const Operation operation = request.operation;
  if (operation == Operation::kFormatPlain || operation == Operation::kFormatWithMetadata) {
    return Format(operation == Operation::kFormatWithMetadata);
  }
  const bool swap = request.area == Area::kSwap;
  if (request.metadata != nullptr && (swap || !ImageSsd::HasMetadata())) return Status::kInvalidField;
  for (const BlockRange& range : request.ranges) {
    if (!range.FitsIn(swap ? SwapArea::kBlocks : image_.blocks())) return Status::kLbaOutOfRange;
  }

  if (swap) return Outcome(operation, Area::kSwap, swap_.Perform(request));

  uint64_t blocks_done = 0;
  const auto rest = [&](uint8_t* buffer, uint64_t bytes_for_each) {
    return buffer == nullptr ? nullptr : buffer + blocks_done * bytes_for_each;
  };
  for (const BlockRange& range : request.ranges) {
    uint8_t* const data = rest(request.data, kBlockBytes);
    const int error = Access(request, range, data, rest(request.metadata, kMetadataBytes));
    if (error != 0) return Outcome(operation, request.area, error);
    if (operation != Operation::kDeallocate) blocks_done += range.blocks;
  }
  if (!request.durable && operation != Operation::kFlush) return Status::kSuccess;
  return Outcome(Operation::kFlush, Area::kNamespace, image_.Sync());
}

bool ImageSsd::TryDirect(const DirectRequest& request) {
  const auto& [lba, blocks] = request.range;
  if (!request.range.FitsIn(image_.blocks()) || borrowed_.Overlaps(request.range)) return false;
  const bool write = request.operation == Operation::kWrite;
  std::unique_lock lock(whole_block_, std::defer_lock);
  if (HasMetadata() && !lock.try_lock()) return false;
  if (write) blank_ = false;
  const auto move = write ? TryWriteAt : TryReadCached;
  if (!move(image_.fd(), request.data, lba * kBlockBytes, blocks * kBlockBytes)) return false;
  return !HasMetadata() || move(image_.fd(), request.metadata,
                                image_.metadata_offset() + lba * kMetadataBytes, blocks * kMetadataBytes);
}

int ImageSsd::Access(const Request& request, const BlockRange& range, uint8_t* data, uint8_t* metadata) {
  const Operation operation = request.operation;
  if (operation == Operation::kWrite) blank_ = false;
  std::unique_lock lock(whole_block_, std::defer_lock);
  if (ImageSsd::HasMetadata()) lock.lock();
  const int fd = image_.fd();
  if (request.lasting != nullptr && image_.temporary()) {
    borrowed_.Add(range, *request.lasting);
  } else if (const int error =
                 AccessBytes(operation, fd, data, range.lba * kBlockBytes, range.blocks * kBlockBytes)) {
    return error;
  } else if (operation == Operation::kRead) {
    borrowed_.Overlay(range, data);
  } else {
    borrowed_.Remove(range);
  }
  if (!ImageSsd::HasMetadata()) return 0;
  return AccessBytes(operation, fd, metadata, image_.metadata_offset() + range.lba * kMetadataBytes,
                     range.blocks * kMetadataBytes);
}

Status ImageSsd::Format(bool with_metadata) {
  borrowed_.Remove({0, image_.blocks()});
  const int error = image_.Format(with_metadata);
  if (error == 0) blank_ = true;
  return Outcome(Operation::kFormatPlain, Area::kNamespace, error);
}

Status ImageSsd::Outcome(Operation operation, Area area, int error) const {
  if (error == 0) return Status::kSuccess;
  Log(Topic::kFailure, "cannot {} {}: {}", VerbOf(operation),
      area == Area::kSwap ? "the swap area, a file in $TMPDIR or /var/tmp" : image_.Name(),
      std::generic_category().message(error));
  if (error == ENOSPC || error == EDQUOT || error == EFBIG) return Status::kCapacityExceeded;
  return operation == Operation::kRead ? Status::kUnrecoveredReadError : Status::kWriteFault;
}

}  // namespace torusdrive::ssd
