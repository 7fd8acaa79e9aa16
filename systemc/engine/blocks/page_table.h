// The page table of the paper's section IV-C: where the bytes behind each virtual address are.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>

#include "systemc/engine/blocks/main_memory.h"
#include "systemc/engine/blocks/range_allocator.h"
#include "systemc/engine/ledger.h"

namespace torusdrive::engine {

enum class Area { kPersistent, kPaged };

class PageTable;

// Makes one call to the table when its owner ends.
struct Closer {
  void (PageTable::*close)(VirtualAddress);
  VirtualAddress address;

  void operator()(PageTable* table) const;
};
using Handle = std::unique_ptr<PageTable, Closer>;

// A run of virtual pages. Its memory and its swap are freed when this is destroyed.
class Region {
 public:
  VirtualAddress virtual_address() const { return handle_.get_deleter().address; }
  // Only in the persistent area, where nothing moves. A paged region needs a Pin.
  Address fixed_address() const { return fixed_address_; }

 private:
  friend class PageTable;
  Handle handle_;
  Address fixed_address_ = 0;
};

// Keeps a region in main memory, and must not outlive it.
class Pin {
 public:
  Address address() const { return address_; }

 private:
  friend class PageTable;
  Handle handle_;
  Address address_ = 0;
};

// Keeps the books, and moves no bytes. Every call takes logarithmic time at most, except Publish, and only
// Add can throw. Must outlive its regions.
class PageTable {
  struct Usage {
    uint64_t memory = 0;
    uint64_t swap = 0;
  };

 public:
  // The paper's page has the size of its sample, so one entry stands for all of a region's virtual pages.
  struct Entry {
    VirtualAddress address;
    Area area;
    uint64_t bytes;
    Usage* owner;

    bool swapped = false;  // The paper's flag: whether `lba` or `memory` says where the bytes are.
    Allocation memory{};
    std::optional<uint64_t> lba{};  // Stays after a page-in for as long as that copy is good.

    uint32_t pins = 0;
    uint64_t last_use = 0;

    uint64_t Room() const { return RoundUp(bytes, kPageBytes); }
  };
  // In bytes of whole pages, for all hosts.
  struct Totals {
    uint64_t persistent = 0;
    uint64_t paged = 0;
    uint64_t resident = 0;  // The part of `paged` that is in main memory.
  };

  explicit PageTable(uint64_t swap_bytes) : swap_blocks_(0, swap_bytes / wire::kBlockBytes) {}

  // Gives nothing if the virtual addresses have run out.
  std::optional<Region> Add(HostId host, Area area, uint64_t bytes, Allocation memory);
  const Entry& Find(VirtualAddress address) const { return *SlotOf(address); }
  // For a region in main memory. One that will be written gives up its copy in the swap area.
  Pin Hold(VirtualAddress address, bool writes);

  // The least recently used of the regions that may leave main memory, or null.
  const Entry* Oldest() const;
  // The same among those that have a good copy in the swap area.
  const Entry* OldestClean() const { return clean_.empty() ? nullptr : &clean_.front(); }

  // Blocks for a page-out, which go to MoveOut or, if that write fails, to GiveSwap.
  std::optional<uint64_t> TakeSwap(const Entry& entry) { return swap_blocks_.Take(Blocks(entry)); }
  void GiveSwap(const Entry& entry, uint64_t lba) { swap_blocks_.Give(lba, Blocks(entry)); }
  void MoveOut(VirtualAddress address, uint64_t lba);
  void MoveIn(VirtualAddress address, Allocation memory);

  const Totals& totals() const { return totals_; }
  // Tells the ledger what each host holds, since one's command can page out another's samples.
  void Publish(Ledger& ledger);

 private:
  using Queue = std::list<Entry>;

  static uint64_t Blocks(const Entry& entry) { return entry.Room() / wire::kBlockBytes; }
  Queue::iterator SlotOf(VirtualAddress address) const { return pages_.find(PageNumber(address))->second; }
  Queue& QueueOf(const Entry& entry);
  void Count(const Entry& entry, int sign);
  template <typename Edit>
  void Change(VirtualAddress address, const Edit& edit);
  void Remove(VirtualAddress address);
  void Unpin(VirtualAddress address);

  RangeAllocator addresses_{0, kVirtualBytes};
  RangeAllocator swap_blocks_;
  std::map<uint64_t, Queue::iterator> pages_;  // By the number of a region's first page.
  // Each entry is in one of these, in order of use. Moving between them needs no memory, so cannot fail.
  Queue clean_, dirty_, immovable_;
  uint64_t clock_ = 0;
  Totals totals_;
  std::map<HostId, Usage> hosts_;
};

}  // namespace torusdrive::engine
