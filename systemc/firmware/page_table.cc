#include "systemc/firmware/page_table.h"

#include <iterator>
#include <utility>

namespace torusdrive::firmware {

List<PageTable::Entry>& PageTable::QueueOf(const Entry& entry) {
  if (entry.area == Area::kPersistent || !entry.memory) return immovable_;
  return entry.lba ? clean_ : dirty_;
}

[[gnu::noinline]] void PageTable::CountMemory(const Entry& entry, int sign) {
  if (entry.area == Area::kPaged) totals_.resident += sign * entry.Room();
  entry.owner.memory_bytes += sign * entry.bytes;
}

[[gnu::cold, gnu::noinline]] void PageTable::DropSwap(Entry& entry) {
  GiveSwap(entry, std::exchange(entry.lba, std::nullopt).value_or(0));
  entry.owner.swap_bytes -= entry.Room();
}

Region PageTable::Add(HostId host, Area area, uint64_t bytes, Buffer memory) {
  Region region;
  const std::optional<VirtualAddress> address = addresses_.Take(RoundUp(bytes, kPageBytes));
  if (!address) return region;
  hal::Usage& owner = hosts_.try_emplace(host, hal::Usage{host, 0, 0}).first->second;
  region.entry_ = {new Entry(*address, area, bytes, owner), Region::Remover{this}};
  Entry& entry = region.entry();
  TotalOf(area) += entry.Room();
  SetMemory(entry, std::move(memory));
  entry.last_use = ++clock_;
  QueueOf(entry).Append(entry);
  return region;
}

void PageTable::Remove(Entry* entry) {
  TotalOf(entry->area) -= entry->Room();
  if (entry->memory) CountMemory(*entry, -1);
  if (entry->lba) DropSwap(*entry);
  addresses_.Give(entry->address, entry->Room());
  entry->Unlink();
  delete entry;
}

void PageTable::SetMemory(Entry& entry, Buffer memory) {
  if (!entry.memory) CountMemory(entry, +1);
  entry.memory = std::move(memory);
}

void PageTable::Use(Entry& entry, bool writes) {
  if (writes && entry.lba) DropSwap(entry);
  entry.last_use = ++clock_;
  entry.Unlink();
  QueueOf(entry).Append(entry);
}

PageTable::Entry* PageTable::Oldest() const {
  Entry *const clean = clean_.First(), *const dirty = dirty_.First();
  return dirty == nullptr || (clean != nullptr && clean->last_use < dirty->last_use) ? clean : dirty;
}

void PageTable::MoveOut(Entry& entry, uint64_t lba) {
  CountMemory(entry, -1);
  if (!entry.lba) entry.owner.swap_bytes += entry.Room();
  entry.lba = lba;
  entry.memory = {};
  entry.Unlink();
  QueueOf(entry).Append(entry);
}

void PageTable::Publish(Hardware& hardware) {
  for (auto host = hosts_.begin(); host != hosts_.end();) {
    const hal::Usage& usage = host->second;
    hardware.Write(hal::kUsage, usage);
    host = usage.memory_bytes == 0 && usage.swap_bytes == 0 ? hosts_.erase(host) : std::next(host);
  }
}

}  // namespace torusdrive::firmware
