#include "qemu-dev/ssd/borrowed_blocks.h"

#include <algorithm>

namespace torusdrive::ssd {

using wire::kBlockBytes;

void BorrowedBlocks::Add(const BlockRange& range, std::shared_ptr<const uint8_t> bytes) {
  Remove(range);
  const std::lock_guard lock(mutex_);
  runs_[range.lba + range.blocks] = {range.lba, std::move(bytes)};
}

void BorrowedBlocks::Remove(const BlockRange& range) {
  const std::lock_guard lock(mutex_);
  const uint64_t end = range.lba + range.blocks;
  for (auto next = runs_.upper_bound(range.lba); next != runs_.end() && next->second.lba < end;) {
    const auto [run_end, run] = *next;
    next = runs_.erase(next);
    if (run.lba < range.lba) runs_[range.lba] = run;
    if (run_end > end) runs_[run_end] = {end, {run.bytes, run.bytes.get() + (end - run.lba) * kBlockBytes}};
  }
}

void BorrowedBlocks::Overlay(const BlockRange& range, uint8_t* data) const {
  const std::lock_guard lock(mutex_);
  const uint64_t end = range.lba + range.blocks;
  for (auto next = runs_.upper_bound(range.lba); next != runs_.end() && next->second.lba < end; ++next) {
    const auto& [run_end, run] = *next;
    const uint64_t first = std::max(run.lba, range.lba);
    std::copy_n(run.bytes.get() + (first - run.lba) * kBlockBytes,
                (std::min(run_end, end) - first) * kBlockBytes, data + (first - range.lba) * kBlockBytes);
  }
}

bool BorrowedBlocks::Overlaps(const BlockRange& range) const {
  const std::lock_guard lock(mutex_);
  const auto next = runs_.upper_bound(range.lba);
  return next != runs_.end() && next->second.lba < range.lba + range.blocks;
}

uint64_t BorrowedBlocks::Count() const {
  const std::lock_guard lock(mutex_);
  uint64_t blocks = 0;
  for (const auto& [end, run] : runs_) blocks += end - run.lba;
  return blocks;
}

}  // namespace torusdrive::ssd
