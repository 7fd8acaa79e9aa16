// The pager: it shares main memory between the persistent and the paged area, and swaps samples to the SSD.
#pragma once

#include "systemc/firmware/job.h"
#include "systemc/firmware/memory.h"
#include "systemc/firmware/page_table.h"

namespace torusdrive::firmware {

enum class Access {
  kRead,
  kUpdate,     // In place, so no task may have the region as an operand.
  kOverwrite,  // The old contents are not paged in, and stay as they are for the tasks that read them.
};

// Its choices depend only on the board and the order of requests, never on the emulator's machine.
//
// A call fails with Out of Memory, with `purpose` in the message, or with an SSD's error, or with the job's
// failure. No region's contents change when it does.
class Pager {
 public:
  explicit Pager(Hardware& hardware);

  // `bytes` is not 0.
  Outcome Map(Job& job, Area area, uint64_t bytes, std::string_view purpose, Region& region);
  // Finds a region in main memory, after a page-in if need be.
  Outcome Find(Job& job, const Region& region, Access access, Buffer& buffer);
  // For a sample on its way out, which counts in neither area.
  Outcome Allocate(Job& job, uint64_t bytes, std::string_view purpose, Buffer& buffer);

  // Takes nothing, but fails unless the paged area and the swap area have room for that many more samples.
  Outcome ExpectSamples(uint64_t count, uint64_t bytes_each, std::string_view purpose) const;
  // Likewise, unless the paged area holds that many bytes at once.
  Outcome ExpectOperands(uint64_t bytes, const Text& program) const;

  // For the end of a command.
  void Publish() { table_.Publish(hardware_); }
  void Trim() { memory_.Trim(); }

 private:
  uint64_t PagedAreaBytes() const;
  Outcome CheckPersistentRoom(uint64_t bytes, std::string_view purpose) const;
  Outcome CheckPagedAreaHolds(uint64_t bytes, std::string_view purpose) const;
  Outcome PageIn(Job& job, PageTable::Entry& entry, Access access);
  Outcome Reclaim(Job& job);
  Outcome MakeRoom(Job& job, Area area, uint64_t bytes, std::string_view purpose);
  Outcome Evict(Job& job, std::string_view purpose);

  Hardware& hardware_;
  const uint64_t memory_bytes_;  // In whole pages.
  const uint64_t swap_bytes_;
  Memory memory_{hardware_};
  PageTable table_{swap_bytes_};
};

}  // namespace torusdrive::firmware
