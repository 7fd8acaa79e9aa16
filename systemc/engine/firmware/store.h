// The namespace as the firmware sees it: the superblock, descriptors and extents.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "systemc/engine/firmware/job.h"

namespace torusdrive::engine {

constexpr uint64_t BytesOf(const wire::Extent& extent) { return uint64_t{extent.blocks} * wire::kBlockBytes; }

// An extent on its way to its register.
struct Inbound {
  wire::Descriptor descriptor;  // Checked against the blocks, the protocol and the board.
  Place from;
};

// Lasts one command, since an ordinary Write may change the superblock at any time.
class Store {
 public:
  // Reads and checks the superblock.
  Store(Job& job, bool has_metadata);

  // Throws unless the blocks are in the data area and no longer than an extent may be.
  void CheckBlocks(const wire::Extent& extent) const;
  // Of an extent on the SSD, without its data.
  wire::Descriptor DescriptorOf(const wire::Extent& extent);
  // The extent that a Write brings.
  Inbound FromHost(const wire::Extent& extent, const Place& host);
  // An extent on the SSD, which holds until the next call. Its metadata ends up in `metadata`, unless null.
  Inbound FromSsd(const wire::Extent& extent, uint8_t* metadata);

 private:
  template <typename T>
  T ReadBlock(uint64_t lba);
  wire::Descriptor Descriptor(const wire::Extent& extent, const uint8_t* metadata);

  Job& job_;
  uint8_t layout_;
  uint64_t data_start_ = 0;
  uint64_t descriptor_start_;
  std::vector<uint8_t> fifo_;
};

// The CRC-32 of all but the last four bytes.
uint32_t Checksum(const wire::Descriptor& descriptor);

// Throws Bad Checksum unless the contents of `what` have the checksum that the command gives.
void RequireChecksum(const std::string& what, uint32_t found, uint32_t expected);

}  // namespace torusdrive::engine
