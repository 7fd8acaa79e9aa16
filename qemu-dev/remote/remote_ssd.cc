#include "qemu-dev/remote/remote_ssd.h"

#include "qemu-dev/common/log.h"

namespace torusdrive::remote {

using ssd::Operation;
using wire::Status;

RemoteSsd::RemoteSsd(const Target& target)
    : target_(target), worker_([this](const ssd::Request& request) { return RemoteSsd::Perform(request); }) {
  try {
    if (target_.nqn.empty()) target_.nqn = Discover(target);
    const RemoteDrive& drive = drive_.emplace(RemoteDrive::Connect(target_));
    uuid_ = drive.uuid();
    blocks_ = drive.blocks();
    if (blocks_ < (16 << 20) / wire::kBlockBytes) throw std::runtime_error("its namespace is under 16 MiB");
    blank_ = drive.was_blank();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("the SSD at {}: {}", target.endpoint.Text(), error.what()));
  }
}

RemoteDrive& RemoteSsd::Connected() {
  RemoteDrive& drive = drive_ ? *drive_ : drive_.emplace(RemoteDrive::Connect(target_));
  if (drive.uuid() != uuid_ || drive.blocks() < blocks_)
    throw std::runtime_error("another drive is there now");
  return drive;
}

Status RemoteSsd::Perform(const ssd::Request& request) {
  if (request.cancelled != nullptr && *request.cancelled) return Status::kAbortRequested;
  if (request.metadata != nullptr || request.operation == Operation::kFormatWithMetadata)
    return Status::kInvalidField;
  const bool swap = request.area == ssd::Area::kSwap;
  for (const ssd::BlockRange& range : request.ranges) {
    if (!range.FitsIn(swap ? ssd::SwapArea::kBlocks : blocks_)) return Status::kLbaOutOfRange;
  }
  if (swap) return Swap(request);

  const std::lock_guard lock(mutex_);
  for (int tries = drive_ ? 2 : 1; tries > 0; --tries) {
    try {
      const nvme::Status status = Forward(request);
      if (!Failed(status)) return Status::kSuccess;
      Log(Topic::kFailure, "the SSD at {} failed a command with status {:03X}h", target_.endpoint.Text(),
          static_cast<uint16_t>(status));
      if (static_cast<Status>(status) == Status::kCapacityExceeded) return Status::kCapacityExceeded;
      break;
    } catch (const std::runtime_error& error) {
      Log(Topic::kFailure, "the SSD at {}: {}", target_.endpoint.Text(), error.what());
      drive_.reset();
      writes_in_doubt_ |= unflushed_;
    }
  }
  return request.operation == Operation::kRead ? Status::kUnrecoveredReadError : Status::kWriteFault;
}

nvme::Status RemoteSsd::Forward(const ssd::Request& request) {
  RemoteDrive& drive = Connected();
  const bool format = request.operation == Operation::kFormatPlain,
             read = request.operation == Operation::kRead;
  if (request.operation == Operation::kWrite) blank_ = false;
  uint8_t* data = request.data;
  for (const ssd::BlockRange& range : format ? std::vector{ssd::BlockRange{0, blocks_}} : request.ranges) {
    const bool zeroes = format || request.operation == Operation::kDeallocate;
    const nvme::Status status =
        zeroes ? drive.Zero(range) : drive.Move(read ? nvme_cmd_read : nvme_cmd_write, range, data);
    if (Failed(status)) return status;
    if (!zeroes) data += range.blocks * wire::kBlockBytes;
    unflushed_ |= !read;
  }
  if (!request.durable && !format && request.operation != Operation::kFlush) return nvme::Status::kSuccess;
  const nvme::Status status = drive.Flush();
  if (Failed(status)) return status;
  unflushed_ = false;
  if (format) {
    blank_ = true;
    writes_in_doubt_ = false;
  }
  if (!writes_in_doubt_) return status;
  Log(Topic::kFailure, "the SSD at {} may have lost writes when its connection broke; restart the emulator",
      target_.endpoint.Text());
  return static_cast<nvme::Status>(Status::kWriteFault);
}

Status RemoteSsd::Swap(const ssd::Request& request) {
  uint8_t* data = request.data;
  for (const ssd::BlockRange& range : request.ranges) {
    if (const int error = swap_.Perform(request.operation, range, data); error != 0) {
      Log(Topic::kFailure, "cannot use the swap area: {}", std::generic_category().message(error));
      return request.operation == Operation::kRead ? Status::kUnrecoveredReadError : Status::kWriteFault;
    }
    if (data != nullptr) data += range.blocks * wire::kBlockBytes;
  }
  return Status::kSuccess;
}

}  // namespace torusdrive::remote
