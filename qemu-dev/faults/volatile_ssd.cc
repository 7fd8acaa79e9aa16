#include "qemu-dev/faults/volatile_ssd.h"

#include <algorithm>
#include <random>

#include "qemu-dev/ssd/file_io.h"

namespace torusdrive::faults {
namespace {

using ssd::BlockRange;
using ssd::Operation;
using wire::kBlockBytes;
using wire::kMetadataBytes;
using wire::Status;

// Consecutive blocks with their metadata, on the way from one SSD to another.
class Span {
 public:
  Span(const BlockRange& range, bool with_metadata)
      : range_(range),
        data_(range.blocks * kBlockBytes),
        metadata_(with_metadata ? range.blocks * kMetadataBytes : 0) {}

  Status Read(ssd::Ssd& from) { return from.Perform(RequestFor(Operation::kRead, range_)); }

  bool IsZero(uint64_t lba) const {
    const uint64_t index = lba - range_.lba;
    return ssd::AllZero(&data_[index * kBlockBytes], kBlockBytes) &&
           (metadata_.empty() || ssd::AllZero(&metadata_[index * kMetadataBytes], kMetadataBytes));
  }

  // Writes these blocks, which are in order. Those that are zero become holes.
  Status Write(ssd::Ssd& to, const std::vector<uint64_t>& lbas) {
    for (size_t first = 0, end = 0; first < lbas.size(); first = end) {
      const bool zero = IsZero(lbas[first]);
      end = first + 1;
      while (end < lbas.size() && lbas[end] == lbas[end - 1] + 1 && IsZero(lbas[end]) == zero) ++end;
      const Status status = to.Perform(
          RequestFor(zero ? Operation::kDeallocate : Operation::kWrite, {lbas[first], end - first}));
      if (status != Status::kSuccess) return status;
    }
    return Status::kSuccess;
  }

 private:
  ssd::Request RequestFor(Operation operation, const BlockRange& part) {
    const uint64_t index = part.lba - range_.lba;
    ssd::Request request{operation, {part}, &data_[index * kBlockBytes]};
    if (!metadata_.empty()) request.metadata = &metadata_[index * kMetadataBytes];
    return request;
  }

  BlockRange range_;
  std::vector<uint8_t> data_;
  std::vector<uint8_t> metadata_;
};

}  // namespace

VolatileSsd::VolatileSsd(ssd::ImageSsd& ssd)
    : ssd_(ssd),
      saved_file_("", ssd.Blocks() * kBlockBytes, /*add_metadata=*/true),
      saved_(saved_file_),
      worker_([this](const ssd::Request& request) { return VolatileSsd::Perform(request); }) {
  saved_file_.Commit();
}

Status VolatileSsd::Perform(const ssd::Request& request) {
  const std::lock_guard lock(mutex_);
  if (request.area == ssd::Area::kSwap) return ssd_.Perform(request);
  const Operation operation = request.operation;
  if (operation == Operation::kWrite || operation == Operation::kDeallocate) {
    for (const BlockRange& range : request.ranges) {
      if (!range.FitsIn(ssd_.Blocks())) return Status::kLbaOutOfRange;
      const Status status = Save(range, operation == Operation::kDeallocate);
      if (status != Status::kSuccess) return status;
    }
  }

  const Status status = ssd_.Perform(request);
  if (status != Status::kSuccess) return status;
  if (operation == Operation::kFlush || operation == Operation::kFormatPlain ||
      operation == Operation::kFormatWithMetadata) {
    Forget();
  } else if (request.durable) {
    // The image was synced whole, but NVMe promises that only for the command's own blocks.
    for (const BlockRange& range : request.ranges) unflushed_.Remove(range);
  }
  return status;
}

Status VolatileSsd::Save(const BlockRange& range, bool deallocating) {
  const uint64_t end = range.lba + range.blocks;
  // Deallocating a hole changes nothing, so a whole drive costs only as much as it holds.
  for (uint64_t lba = range.lba; (lba = deallocating ? ssd_.NextInUse(lba) : lba) < end;) {
    const BlockRange part{lba, std::min(end - lba, BlockSet::kGroupBlocks)};
    Span span(part, ssd_.HasMetadata());
    Status status = span.Read(ssd_);
    std::vector<uint64_t> fresh;
    for (; lba < part.lba + part.blocks; ++lba) {
      if (!unflushed_.Has(lba) && !(deallocating && span.IsZero(lba))) fresh.push_back(lba);
    }
    if (status == Status::kSuccess) status = span.Write(saved_, fresh);
    if (status != Status::kSuccess) return status;
    for (const uint64_t block : fresh) unflushed_.Add(block);
  }
  return Status::kSuccess;
}

void VolatileSsd::Forget() {
  // This only frees space. Blocks are saved anew before they are needed again.
  if (saved_.BlocksInUse() != 0) saved_.Perform({Operation::kFormatWithMetadata, {}});
  unflushed_.Clear();
}

void VolatileSsd::CutPower(std::optional<uint64_t> seed, const std::function<void(const Loss&)>& while_off) {
  const std::lock_guard lock(mutex_);
  std::mt19937_64 coin(seed.value_or(0));
  Loss loss;
  unflushed_.ForEachSpan([&](const BlockRange& range) {
    std::vector<uint64_t> lost;
    for (uint64_t lba = range.lba; lba < range.lba + range.blocks; ++lba) {
      if (!unflushed_.Has(lba)) continue;
      ++loss.unflushed_blocks;
      if (!seed || coin() % 2 == 0) lost.push_back(lba);
    }
    loss.lost_blocks += lost.size();
    Span span(range, ssd_.HasMetadata());
    loss.complete &= span.Read(saved_) == Status::kSuccess && span.Write(ssd_, lost) == Status::kSuccess;
  });
  Forget();
  while_off(loss);
}

}  // namespace torusdrive::faults
