// The namespace as the firmware sees it: the superblock, descriptors and extents.
#pragma once

#include <cstdint>

#include "systemc/engine/firmware/job.h"

namespace torusdrive::engine {

// Lasts one command, since an ordinary Write may change the superblock at any time.
class Store {
 public:
  // Reads and checks the superblock.
  explicit Store(Job& job);

  // Throws unless the blocks are in the data area and no longer than an extent may be.
  void CheckBlocks(const wire::Extent& extent) const;
  // The extent's descriptor, checked against the blocks, the protocol and the board.
  wire::Descriptor ReadDescriptor(const wire::Extent& extent);

 private:
  template <typename T>
  T ReadBlock(uint64_t lba);

  Job& job_;
  uint64_t data_start_ = 0;
  uint64_t descriptor_start_;
};

// The CRC-32 of all but the last four bytes.
uint32_t Checksum(const wire::Descriptor& descriptor);

}  // namespace torusdrive::engine
