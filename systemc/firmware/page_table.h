// The page table of the paper's section IV-C: where the bytes behind each virtual address are.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "systemc/firmware/list.h"
#include "systemc/firmware/memory.h"
#include "systemc/firmware/range_allocator.h"

namespace torusdrive::firmware {

using VirtualAddress = uint64_t;

enum class Area { kPersistent, kPaged };

class Region;

// Keeps the books, and moves no bytes. Using a region takes constant time, and every other call but Publish
// takes logarithmic time at most. Must outlive its regions.
class PageTable {
 public:
  // The paper's page has the size of its sample, so one entry stands for all of a region's virtual pages.
  // Only the table changes it.
  struct Entry : Link {
    Entry(VirtualAddress address, Area area, uint64_t bytes, hal::Usage& owner)
        : address(address), bytes(bytes), area(area), owner(owner) {}

    uint64_t Room() const { return RoundUp(bytes, kPageBytes); }

    const VirtualAddress address;
    const uint64_t bytes;
    const Area area;
    hal::Usage& owner;
    uint64_t last_use = 0;
    std::optional<uint64_t> lba;  // Stays after a page-in for as long as that copy is good.
    Buffer memory;                // The paper's flag is whether there is one.
  };

  // In bytes of whole pages, for all hosts.
  struct Totals {
    uint64_t persistent = 0;
    uint64_t paged = 0;
    uint64_t resident = 0;  // The part of `paged` that is in main memory.
  };

  explicit PageTable(uint64_t swap_bytes) : swap_blocks_(0, swap_bytes / wire::kBlockBytes) {}

  // Gives an empty region if the virtual addresses have run out.
  Region Add(HostId host, Area area, uint64_t bytes, Buffer memory);
  // The region is in that memory from now on. Use must follow.
  void SetMemory(Entry& entry, Buffer memory);
  // Counts as a use of a region that is in main memory. One that will be written gives up its copy in the
  // swap area.
  void Use(Entry& entry, bool writes);

  // The least recently used of the regions that may leave main memory, or null.
  Entry* Oldest() const;
  // The same among those that have a good copy in the swap area.
  Entry* OldestClean() const { return clean_.First(); }

  // Blocks for a page-out, which go to MoveOut or, if that write fails, to GiveSwap.
  std::optional<uint64_t> TakeSwap(const Entry& entry) { return swap_blocks_.Take(Blocks(entry)); }
  void GiveSwap(const Entry& entry, uint64_t lba) { swap_blocks_.Give(lba, Blocks(entry)); }
  void MoveOut(Entry& entry, uint64_t lba);

  const Totals& totals() const { return totals_; }
  // Tells the hardware what each host holds, since one's command can page out another's samples.
  void Publish(Hardware& hardware);

 private:
  friend class Region;

  static uint64_t Blocks(const Entry& entry) { return entry.Room() / wire::kBlockBytes; }
  List<Entry>& QueueOf(const Entry& entry);
  uint64_t& TotalOf(Area area) { return area == Area::kPaged ? totals_.paged : totals_.persistent; }
  // Adds the entry's main memory to the totals, or with a sign of -1 takes it off them.
  void CountMemory(const Entry& entry, int sign);
  void DropSwap(Entry& entry);
  void Remove(Entry* entry);

  RangeAllocator addresses_{0, kVirtualBytes};
  RangeAllocator swap_blocks_;
  List<Entry> clean_, dirty_, immovable_;  // Each entry is in one of these, in order of use.
  uint64_t clock_ = 0;
  Totals totals_;
  std::map<HostId, hal::Usage> hosts_;
};

// A run of virtual pages. Its memory and its swap are freed when this is destroyed.
class Region {
 public:
  explicit operator bool() const { return entry_ != nullptr; }
  PageTable::Entry& entry() const { return *entry_; }
  // Only in the persistent area, where nothing moves. The pager finds a paged region.
  const Buffer& fixed() const { return entry_->memory; }

 private:
  friend class PageTable;

  struct Remover {
    PageTable* table;
    void operator()(PageTable::Entry* entry) const { table->Remove(entry); }
  };

  std::unique_ptr<PageTable::Entry, Remover> entry_{nullptr, Remover{nullptr}};
};

}  // namespace torusdrive::firmware
