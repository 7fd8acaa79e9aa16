// A set of block numbers that takes a bit for each, and nothing for stretches that have none.
#pragma once

#include <bitset>
#include <cstdint>
#include <map>

#include "qemu-dev/ssd/ssd.h"

namespace torusdrive::faults {

class BlockSet {
 public:
  // Aligned runs of this many blocks are stored together.
  static constexpr uint64_t kGroupBlocks = 1024;

  void Clear() { groups_.clear(); }
  void Add(uint64_t lba) { groups_[lba / kGroupBlocks].set(lba % kGroupBlocks); }

  bool Has(uint64_t lba) const {
    const auto group = groups_.find(lba / kGroupBlocks);
    return group != groups_.end() && group->second.test(lba % kGroupBlocks);
  }

  void Remove(const ssd::BlockRange& range) {
    const uint64_t end = range.lba + range.blocks;
    auto group = groups_.lower_bound(range.lba / kGroupBlocks);
    while (group != groups_.end() && group->first * kGroupBlocks < end) {
      for (uint64_t bit = 0; bit < kGroupBlocks; ++bit) {
        const uint64_t lba = group->first * kGroupBlocks + bit;
        if (lba >= range.lba && lba < end) group->second.reset(bit);
      }
      group = group->second.none() ? groups_.erase(group) : std::next(group);
    }
  }

  // Visits, in order, ranges of at most kGroupBlocks that together cover the set.
  template <typename Visit>
  void ForEachSpan(Visit visit) const {
    for (const auto& [index, bits] : groups_) {
      uint64_t first = 0;
      uint64_t last = kGroupBlocks - 1;
      while (!bits.test(first)) ++first;
      while (!bits.test(last)) --last;
      visit(ssd::BlockRange{index * kGroupBlocks + first, last - first + 1});
    }
  }

 private:
  std::map<uint64_t, std::bitset<kGroupBlocks>> groups_;  // None is empty.
};

}  // namespace torusdrive::faults
