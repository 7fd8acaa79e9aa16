#include "systemc/engine/blocks/pager.h"

#include <algorithm>
#include <utility>

namespace torusdrive::engine {
namespace {

constexpr const char* kAdvice = "Release registers that are not needed, or use a board with more memory.";

template <typename... Args>
[[noreturn]] void Refuse(const std::string& purpose, const char* advice, fmt::string_view why,
                         const Args&... args) {
  throw Fault(wire::Status::kOutOfMemory, "No room for {}: {}. {}", purpose,
              fmt::vformat(why, fmt::make_format_args(args...)), advice);
}

uint64_t Excess(uint64_t amount, uint64_t limit) { return amount - std::min(amount, limit); }

}  // namespace

Region PagerPort::Map(Area area, uint64_t bytes, std::string purpose) {
  MapRegion request{area, bytes, std::move(purpose)};
  Send(request);
  return std::move(request.result);
}

Pin PagerPort::Hold(const Region& region, Access access) {
  Translate request{region.virtual_address(), access};
  Send(request);
  return std::move(request.result);
}

Pager::Pager(const sc_core::sc_module_name& name, const Board& board, Ledger& ledger)
    : sc_module(name),
      board_(board),
      memory_bytes_(board.main_memory_bytes / kPageBytes * kPageBytes),
      ledger_(ledger),
      table_(board.swap_bytes) {}

Cycles Pager::Serve(const OpenAccount& request) {
  account_ = &request.account;
  return 0;
}

Cycles Pager::Serve(const CloseAccount& /*request*/) {
  account_ = nullptr;
  table_.Publish(ledger_);
  return 0;
}

Cycles Pager::Serve(MapRegion& request) {
  const auto& [area, bytes, purpose, result] = request;
  // First, so that nothing is paged out for what can never fit.
  if (area == Area::kPersistent) {
    CheckPersistentRoom(bytes, purpose);
  } else {
    Serve(ExpectSamples{1, bytes, purpose});
  }
  std::optional<Region> region = table_.Add(account_->host, area, bytes, MakeRoom(area, bytes, purpose));
  if (!region) Refuse(purpose, kAdvice, "the 38-bit virtual addresses have no gap of {} bytes", bytes);
  request.result = std::move(*region);
  return 0;
}

Cycles Pager::Serve(const ExpectSamples& request) {
  CheckPagedAreaHolds(request.bytes_each, request.purpose);
  const uint64_t need = request.count * RoundUp(request.bytes_each, kPageBytes);
  const uint64_t room = Excess(PagedAreaBytes() + board_.swap_bytes, table_.totals().paged);
  if (need > room) {
    Refuse(request.purpose, kAdvice, "it needs {} bytes, and {} {} free", need,
           board_.swap_bytes == 0 ? "main memory has" : "main memory and the swap area have", room);
  }
  return 0;
}

Cycles Pager::Serve(const ExpectOperands& request) {
  if (request.bytes > PagedAreaBytes()) {
    Refuse("an instruction of " + request.program, kAdvice,
           "its registers need {} bytes at once, and the paged area has {}", request.bytes, PagedAreaBytes());
  }
  return 0;
}

Cycles Pager::Serve(Translate& request) {
  const PageTable::Entry& entry = table_.Find(request.address);
  if (entry.swapped) {
    const std::string purpose = "a sample that is paged out";
    CheckPagedAreaHolds(entry.bytes, purpose);
    Allocation memory = MakeRoom(Area::kPaged, entry.bytes, purpose);
    if (request.access != Access::kOverwrite) {
      Copy(Place::Swap(*entry.lba), Place::MainMemory(memory.address()), entry.Room());
      ++account_->tally.page_ins;
    }
    table_.MoveIn(request.address, std::move(memory));
  }
  request.result = table_.Hold(request.address, request.access != Access::kRead);
  return 0;
}

Cycles Pager::Serve(Peek& request) {
  const PageTable::Entry& entry = table_.Find(request.address);
  if (!entry.swapped) request.result = entry.memory.address();
  return 0;
}

uint64_t Pager::PagedAreaBytes() const {
  return std::min(board_.paged_bytes, memory_bytes_ - table_.totals().persistent);
}

void Pager::CheckPersistentRoom(uint64_t bytes, const std::string& purpose) const {
  if (bytes > memory_bytes_) {
    Refuse(purpose, "Use smaller parameters, or a board with more memory.",
           "it needs {} bytes, and all of main memory is {}", bytes, memory_bytes_);
  }
  // Samples make way, as far as the swap area takes them.
  const PageTable::Totals& totals = table_.totals();
  const uint64_t room = Excess(memory_bytes_ - totals.persistent, Excess(totals.paged, board_.swap_bytes));
  if (bytes > room) {
    Refuse(purpose, kAdvice, "it needs {} bytes, and main memory has room for {} of its {}", bytes, room,
           memory_bytes_);
  }
}

void Pager::CheckPagedAreaHolds(uint64_t bytes, const std::string& purpose) const {
  if (bytes > PagedAreaBytes()) {
    Refuse(purpose, kAdvice, "a sample of {} bytes must fit the paged area, which has {}", bytes,
           PagedAreaBytes());
  }
}

Allocation Pager::MakeRoom(Area area, uint64_t bytes, const std::string& purpose) {
  const PageTable::Totals& totals = table_.totals();
  const uint64_t limit = area == Area::kPaged ? PagedAreaBytes() : memory_bytes_ - totals.persistent;
  while (totals.resident + RoundUp(bytes, kPageBytes) > limit) Evict(purpose);
  Allocate room{bytes, purpose};
  allocator.Send(room);
  return std::move(room.result);
}

// The victim keeps its memory until its copy is whole.
void Pager::Evict(const std::string& purpose) {
  const PageTable::Entry* victim = table_.Oldest();
  if (victim == nullptr) {
    Refuse(purpose, kAdvice,
           "the paged area has {} bytes, but must hold two samples at once, or all of a ring instruction's",
           PagedAreaBytes());
  }
  if (!victim->lba) {
    if (const std::optional<uint64_t> lba = table_.TakeSwap(*victim)) {
      try {
        Copy(Place::MainMemory(victim->memory.address()), Place::Swap(*lba), victim->Room());
      } catch (...) {
        table_.GiveSwap(*victim, *lba);
        throw;
      }
      ++account_->tally.page_outs;
      table_.MoveOut(victim->address, *lba);
      return;
    }
    // The swap area is full, but a clean sample has its place there already.
    victim = table_.OldestClean();
    if (victim == nullptr) {
      Refuse(purpose, kAdvice, "the paged area is full, and so are the swap area's {} bytes",
             board_.swap_bytes);
    }
  }
  table_.MoveOut(victim->address, *victim->lba);
}

void Pager::Copy(Place from, Place to, uint64_t bytes) {
  while (bytes > 0) {
    account_->CheckCancelled();
    const uint64_t part = std::min<uint64_t>(bytes, kMaxTransferBytes);
    const Cycles cycles = movers.Send(Transfer{from, to, part});
    account_->ChargeTransfer(from.OnSsd() ? "page-in" : "page-out", cycles);
    account_->tally.paging_cycles += cycles;
    from.address += part;
    to.address += part;
    bytes -= part;
  }
}

}  // namespace torusdrive::engine
