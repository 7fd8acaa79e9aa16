// A guest's memory, which knows what the host has named as places for the drive to write.
#pragma once

#include <map>
#include <vector>

#include "fuzz/nvme/pointers.h"
#include "qemu-dev/pcie/guest_memory.h"

namespace torusdrive::fuzz {

// The drive may only read the outbox and only write the inbox. So it cannot make up commands or lists for
// itself, and all that it may write follows from what the host wrote. A `tangled` guest lifts both rules, and
// checks nothing.
class Guest {
 public:
  static constexpr uint64_t kPage = 4096;
  static constexpr uint64_t kOutbox = 0x10000, kOutboxBytes = 8 * kPage;
  static constexpr uint64_t kData = kOutbox + 5 * kPage;  // The rest of the outbox starts out as noise.
  static constexpr uint64_t kInbox = 0x20000;

  explicit Guest(bool tangled);

  // Writes in the outbox. The offset wraps.
  void Put(uint64_t offset, const void* data, size_t bytes);
  void Name(uint64_t address, uint64_t bytes);
  // Unmaps a region, or maps it again.
  void Toggle(size_t index);
  void MapAll();
  // Of the inbox's first region.
  const uint8_t* At(uint64_t address) const { return &regions_[1].bytes.at(address - kInbox); }

  // Requires that the drive fetches exactly the bytes that the pointers give, or refuses if they give none.
  void CheckFetch(const nvme::Command& command, nvme::Part part, size_t bytes) const;
  // Requires that only named bytes have changed, and wipes those.
  void CheckWrites();

  pcie::GuestMemory memory;

 private:
  struct Region {
    uint64_t address;
    Bytes bytes;  // Apart from the others', so that ASan guards its ends.
    bool mapped = false;
  };

  void NameBuffers(const nvme::Command& command);
  void NamePart(const nvme::Command& command, uint64_t bytes, nvme::Part part = nvme::Part::kData);

  bool tangled_;
  std::vector<Region> regions_;
  Bytes outbox_;  // As the host wrote it.
  std::vector<nvme::Command> commands_;
  std::map<uint64_t, uint64_t> named_;  // Bytes, by address.
};

}  // namespace torusdrive::fuzz
