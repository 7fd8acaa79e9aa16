#include "systemc/engine/blocks/page_table.h"

#include <iterator>
#include <utility>

namespace torusdrive::engine {

void Closer::operator()(PageTable* table) const { (table->*close)(address); }

PageTable::Queue& PageTable::QueueOf(const Entry& entry) {
  if (entry.area == Area::kPersistent || entry.swapped || entry.pins > 0) return immovable_;
  return entry.lba ? clean_ : dirty_;
}

void PageTable::Count(const Entry& entry, int sign) {
  const uint64_t room = sign * entry.Room();
  (entry.area == Area::kPaged ? totals_.paged : totals_.persistent) += room;
  if (entry.area == Area::kPaged && !entry.swapped) totals_.resident += room;
  if (!entry.swapped) entry.owner->memory += sign * entry.bytes;
  if (entry.lba) entry.owner->swap += room;
}

// The one way to change an entry, which keeps the totals and the queues true.
template <typename Edit>
void PageTable::Change(VirtualAddress address, const Edit& edit) {
  const auto slot = SlotOf(address);
  Queue& from = QueueOf(*slot);
  Count(*slot, -1);
  edit(*slot);
  Count(*slot, +1);
  slot->last_use = ++clock_;
  Queue& to = QueueOf(*slot);
  to.splice(to.end(), from, slot);
}

std::optional<Region> PageTable::Add(HostId host, Area area, uint64_t bytes, Allocation memory) {
  Queue fresh;
  Entry& entry = fresh.emplace_back(Entry{0, area, bytes, &hosts_[host], false, std::move(memory)});
  const std::optional<VirtualAddress> address = addresses_.Take(entry.Room());
  if (!address) return std::nullopt;
  try {
    pages_.emplace(PageNumber(*address), fresh.begin());
  } catch (...) {
    addresses_.Give(*address, entry.Room());
    throw;
  }
  entry.address = *address;
  entry.last_use = ++clock_;
  Count(entry, +1);
  QueueOf(entry).splice(QueueOf(entry).end(), fresh);

  Region region;
  region.handle_ = {this, Closer{&PageTable::Remove, *address}};
  if (area == Area::kPersistent) region.fixed_address_ = entry.memory.address();
  return region;
}

void PageTable::Remove(VirtualAddress address) {
  const auto slot = SlotOf(address);
  Count(*slot, -1);
  if (slot->lba) GiveSwap(*slot, *slot->lba);
  addresses_.Give(address, slot->Room());
  pages_.erase(PageNumber(address));
  QueueOf(*slot).erase(slot);
}

Pin PageTable::Hold(VirtualAddress address, bool writes) {
  Pin pin;
  Change(address, [&](Entry& entry) {
    ++entry.pins;
    if (writes && entry.lba) GiveSwap(entry, *std::exchange(entry.lba, std::nullopt));
    pin.address_ = entry.memory.address();
  });
  pin.handle_ = {this, Closer{&PageTable::Unpin, address}};
  return pin;
}

void PageTable::Unpin(VirtualAddress address) {
  Change(address, [](Entry& entry) { --entry.pins; });
}

const PageTable::Entry* PageTable::Oldest() const {
  const Entry* clean = OldestClean();
  if (dirty_.empty() || (clean != nullptr && clean->last_use < dirty_.front().last_use)) return clean;
  return &dirty_.front();
}

void PageTable::MoveOut(VirtualAddress address, uint64_t lba) {
  Change(address, [&](Entry& entry) {
    entry.swapped = true;
    entry.lba = lba;
    entry.memory = {};
  });
}

void PageTable::MoveIn(VirtualAddress address, Allocation memory) {
  Change(address, [&](Entry& entry) {
    entry.swapped = false;
    entry.memory = std::move(memory);
  });
}

void PageTable::Publish(Ledger& ledger) {
  for (auto host = hosts_.begin(); host != hosts_.end();) {
    const Usage& usage = host->second;
    ledger.SetUsage(host->first, usage.memory, usage.swap);
    host = usage.memory == 0 && usage.swap == 0 ? hosts_.erase(host) : std::next(host);
  }
}

}  // namespace torusdrive::engine
