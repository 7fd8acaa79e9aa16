// The blocks of a temporary image that are not written to it, because their bytes last elsewhere.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "qemu-dev/ssd/ssd.h"

namespace torusdrive::ssd {

// They hide what the image has in their place. Any thread may call the methods.
class BorrowedBlocks {
 public:
  void Add(const BlockRange& range, std::shared_ptr<const uint8_t> bytes);
  void Remove(const BlockRange& range);
  // Copies those within the range over what was read from the image.
  void Overlay(const BlockRange& range, uint8_t* data) const;

  bool Overlaps(const BlockRange& range) const;
  uint64_t Count() const;

 private:
  struct Run {
    uint64_t lba;
    std::shared_ptr<const uint8_t> bytes;
  };

  mutable std::mutex mutex_;
  std::map<uint64_t, Run> runs_;  // By their ends. None overlaps another.
};

}  // namespace torusdrive::ssd
