#include "systemc/firmware/range_allocator.h"

#include <iterator>

namespace torusdrive::firmware {

RangeAllocator::RangeAllocator(uint64_t start, uint64_t bytes) { Give(start, bytes); }

std::optional<uint64_t> RangeAllocator::Take(uint64_t bytes) {
  const Gap least{0, bytes};
  const auto best = by_size_.lower_bound(&least);
  if (best == by_size_.end()) return std::nullopt;
  const Gap& gap = **best;
  const uint64_t address = gap.address;
  if (gap.bytes == bytes) {
    Remove(gaps_.find(gap));
  } else {
    Resize(gap, address + bytes, gap.bytes - bytes);
  }
  return address;
}

void RangeAllocator::Give(uint64_t address, uint64_t bytes) {
  const auto after = gaps_.lower_bound({address, 0});
  const Gap* const before = after == gaps_.begin() ? nullptr : &*std::prev(after);
  const bool joins_after = after != gaps_.end() && after->address == address + bytes;
  if (joins_after) bytes += after->bytes;
  if (before != nullptr && before->address + before->bytes == address) {
    if (joins_after) Remove(after);
    Resize(*before, before->address, before->bytes + bytes);
  } else if (joins_after) {
    Resize(*after, address, bytes);
  } else {
    const Gap& gap = *gaps_.insert(after, {address, bytes});
    gap.place = by_size_.insert(&gap).first;
  }
}

// Gaps do not overlap, so this never changes their order by address. It seldom changes their order by size.
void RangeAllocator::Resize(const Gap& gap, uint64_t address, uint64_t bytes) {
  const bool grows = bytes > gap.bytes;
  gap.address = address;
  gap.bytes = bytes;
  auto neighbour = gap.place;
  const bool stays = grows ? ++neighbour == by_size_.end() || IsSmaller()(&gap, *neighbour)
                           : neighbour == by_size_.begin() || IsSmaller()(*--neighbour, &gap);
  if (!stays) gap.place = by_size_.insert(by_size_.extract(gap.place)).position;
}

void RangeAllocator::Remove(Gaps::iterator gap) {
  by_size_.erase(gap->place);
  gaps_.erase(gap);
}

}  // namespace torusdrive::firmware
