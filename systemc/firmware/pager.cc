#include "systemc/firmware/pager.h"

#include <algorithm>

#include "systemc/firmware/scheduler.h"

namespace torusdrive::firmware {
namespace {

constexpr const char* kAdvice = "Release registers that are not needed, or use a board with more memory.";

template <typename... Args>
[[gnu::cold, gnu::noinline]] Outcome NoRoom(std::string_view purpose, const char* advice,
                                            std::string_view why, const Args&... args) {
  return Fault(Status::kOutOfMemory, "No room for {}: {}. {}", purpose, Text(why, args...), advice);
}

uint64_t Excess(uint64_t amount, uint64_t limit) { return amount - std::min(amount, limit); }

}  // namespace

Pager::Pager(Hardware& hardware)
    : hardware_(hardware),
      memory_bytes_(hardware.board().memory_bytes / kPageBytes * kPageBytes),
      swap_bytes_(hardware.board().swap_bytes) {}

Outcome Pager::Map(Job& job, Area area, uint64_t bytes, std::string_view purpose, Region& region) {
  // First, so that nothing is paged out for what can never fit.
  TRY(area == Area::kPersistent ? CheckPersistentRoom(bytes, purpose) : ExpectSamples(1, bytes, purpose));
  TRY(MakeRoom(job, area, bytes, purpose));
  TRY(hardware_.ExpectHeap(0, purpose));
  Buffer memory;
  TRY(Allocate(job, bytes, purpose, memory));
  region = table_.Add(job.command.host, area, bytes, std::move(memory));
  if (!region) return NoRoom(purpose, kAdvice, "the 38-bit virtual addresses have no gap of {} bytes", bytes);
  return {};
}

[[gnu::hot]] Outcome Pager::Find(Job& job, const Region& region, Access access, Buffer& buffer) {
  PageTable::Entry& entry = region.entry();
  if (!entry.memory) {
    TRY(PageIn(job, entry, access));
  } else if (access == Access::kOverwrite && !entry.memory.IsUnique()) {
    Buffer fresh;
    TRY(Allocate(job, entry.bytes, "a working copy", fresh));
    table_.SetMemory(entry, std::move(fresh));
  }
  table_.Use(entry, access != Access::kRead);
  buffer = entry.memory;
  return {};
}

[[gnu::cold, gnu::noinline]] Outcome Pager::PageIn(Job& job, PageTable::Entry& entry, Access access) {
  constexpr std::string_view kPurpose = "a sample that is paged out";
  TRY(CheckPagedAreaHolds(entry.bytes, kPurpose));
  TRY(MakeRoom(job, Area::kPaged, entry.bytes, kPurpose));
  Buffer memory;
  TRY(Allocate(job, entry.bytes, kPurpose, memory));
  if (access != Access::kOverwrite) {
    TRY(job.Copy(hal::SwapBlock(entry.lba.value_or(0)), memory->address(), entry.Room()));
    ++job.completion.page_ins;
  }
  table_.SetMemory(entry, std::move(memory));
  return {};
}

[[gnu::hot]] Outcome Pager::Allocate(Job& job, uint64_t bytes, std::string_view purpose, Buffer& buffer) {
  if (memory_.Allocate(bytes, purpose, buffer).ok()) return {};
  TRY(Reclaim(job));
  return memory_.Allocate(bytes, purpose, buffer);
}

// Tasks may hold buffers that no register needs any more.
[[gnu::cold, gnu::noinline]] Outcome Pager::Reclaim(Job& job) {
  TRY(job.scheduler.AwaitAll(job));
  memory_.Trim();
  return {};
}

Outcome Pager::ExpectSamples(uint64_t count, uint64_t bytes_each, std::string_view purpose) const {
  TRY(CheckPagedAreaHolds(bytes_each, purpose));
  const uint64_t need = count * RoundUp(bytes_each, kPageBytes);
  const uint64_t room = Excess(PagedAreaBytes() + swap_bytes_, table_.totals().paged);
  if (need <= room) return {};
  return NoRoom(purpose, kAdvice, "it needs {} bytes, and {} {} free", need,
                swap_bytes_ == 0 ? "main memory has" : "main memory and the swap area have", room);
}

Outcome Pager::ExpectOperands(uint64_t bytes, const Text& program) const {
  if (bytes <= PagedAreaBytes()) return {};
  return NoRoom(Text("an instruction of {}", program), kAdvice,
                "its registers need {} bytes at once, and the paged area has {}", bytes, PagedAreaBytes());
}

uint64_t Pager::PagedAreaBytes() const {
  return std::min(hardware_.config.paged_bytes, memory_bytes_ - table_.totals().persistent);
}

Outcome Pager::CheckPersistentRoom(uint64_t bytes, std::string_view purpose) const {
  if (bytes > memory_bytes_) {
    return NoRoom(purpose, "Use smaller parameters, or a board with more memory.",
                  "it needs {} bytes, and all of main memory is {}", bytes, memory_bytes_);
  }
  // Samples make way, as far as the swap area takes them.
  const PageTable::Totals& totals = table_.totals();
  const uint64_t room = Excess(memory_bytes_ - totals.persistent, Excess(totals.paged, swap_bytes_));
  if (bytes <= room) return {};
  return NoRoom(purpose, kAdvice, "it needs {} bytes, and main memory has room for {} of its {}", bytes, room,
                memory_bytes_);
}

Outcome Pager::CheckPagedAreaHolds(uint64_t bytes, std::string_view purpose) const {
  if (bytes <= PagedAreaBytes()) return {};
  return NoRoom(purpose, kAdvice, "a sample of {} bytes must fit the paged area, which has {}", bytes,
                PagedAreaBytes());
}

Outcome Pager::MakeRoom(Job& job, Area area, uint64_t bytes, std::string_view purpose) {
  const PageTable::Totals& totals = table_.totals();
  const auto is_full = [&] {
    const uint64_t limit = area == Area::kPaged ? PagedAreaBytes() : memory_bytes_ - totals.persistent;
    return totals.resident + RoundUp(bytes, kPageBytes) > limit;
  };
  // Earlier commands free what they hold first, so that the depth of the queue changes no choice.
  if (is_full()) TRY(job.scheduler.AwaitTurn(job));
  while (is_full()) TRY(Evict(job, purpose));
  return {};
}

// The checks before it leave a sample to evict. The victim keeps its memory until its copy is whole.
[[gnu::cold, gnu::noinline]] Outcome Pager::Evict(Job& job, std::string_view purpose) {
  PageTable::Entry* victim = table_.Oldest();
  std::optional<uint64_t> lba = victim->lba;
  if (!lba && (lba = table_.TakeSwap(*victim))) {
    Outcome copied = job.scheduler.AwaitWriters(job, victim->memory);
    if (copied.ok()) copied = job.Copy(victim->memory->address(), hal::SwapBlock(*lba), victim->Room());
    if (!copied.ok()) {
      table_.GiveSwap(*victim, *lba);
      return copied;
    }
    ++job.completion.page_outs;
  }
  // The swap area is full, but a clean sample has its place there already.
  if (!lba && (victim = table_.OldestClean()) != nullptr) lba = victim->lba;
  if (!lba)
    return NoRoom(purpose, kAdvice, "the paged area is full, and so are the swap area's {} bytes",
                  swap_bytes_);
  table_.MoveOut(*victim, *lba);
  return {};
}

}  // namespace torusdrive::firmware
