#include "systemc/engine/blocks/range_allocator.h"

#include <iterator>
#include <new>

#include "systemc/engine/log.h"

namespace torusdrive::engine {

RangeAllocator::RangeAllocator(Address start, uint64_t bytes) { AddGap(start, bytes); }

std::optional<Address> RangeAllocator::Take(uint64_t bytes) {
  const auto best = by_size_.lower_bound({bytes, 0});
  if (best == by_size_.end()) return std::nullopt;
  const auto [size, address] = *best;
  // The rest of the gap reuses its nodes, so nothing here can fail.
  auto sized = by_size_.extract(best);
  auto gap = gaps_.extract(address);
  if (size > bytes) {
    gap.key() = address + bytes;
    gap.mapped() = size - bytes;
    sized.value() = {size - bytes, address + bytes};
    gaps_.insert(std::move(gap));
    by_size_.insert(std::move(sized));
  }
  return address;
}

void RangeAllocator::Give(Address address, uint64_t bytes) noexcept {
  if (const auto after = gaps_.find(address + bytes); after != gaps_.end()) {
    bytes += after->second;
    RemoveGap(after);
  }
  if (const auto next = gaps_.lower_bound(address); next != gaps_.begin()) {
    const auto before = std::prev(next);
    if (before->first + before->second == address) {
      address = before->first;
      bytes += before->second;
      RemoveGap(before);
    }
  }
  try {
    AddGap(address, bytes);
  } catch (const std::bad_alloc&) {
    LogWarning("out of memory: a range of addresses is lost");
  }
}

void RangeAllocator::AddGap(Address address, uint64_t bytes) {
  gaps_.emplace(address, bytes);
  by_size_.emplace(bytes, address);
}

void RangeAllocator::RemoveGap(Gaps::iterator gap) {
  by_size_.erase({gap->second, gap->first});
  gaps_.erase(gap);
}

}  // namespace torusdrive::engine
