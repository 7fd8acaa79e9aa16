#include "systemc/engine/blocks/main_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "systemc/engine/fault.h"

namespace torusdrive::engine {
namespace {

constexpr uint64_t kHugePage = Arenas::kHugePage;
// Beside a small main memory, the gaps between ring registers of several megabytes are large.
constexpr uint64_t kSpareAddresses = 256 << 20;

}  // namespace

Allocation& Allocation::operator=(Allocation&& other) noexcept {
  Free();
  memory_ = std::exchange(other.memory_, nullptr);
  address_ = other.address_;
  board_bytes_ = other.board_bytes_;
  host_bytes_ = other.host_bytes_;
  return *this;
}

void Allocation::Free() noexcept {
  if (memory_ != nullptr) std::exchange(memory_, nullptr)->Free(*this);
}

// An arena is over twice what it can be asked to hold, which leaves room for rounding and for gaps.
MainMemory::MainMemory(const sc_core::sc_module_name& name, uint64_t capacity, uint64_t host_budget)
    : sc_module(name),
      host_budget_(host_budget),
      arena_bytes_(2 * RoundUp(std::min(capacity, host_budget), kHugePage) + kSpareAddresses),
      arenas_(arena_bytes_),
      small_(0, arena_bytes_),
      large_(arena_bytes_, arena_bytes_),
      socket("socket", arenas_.data(), 2 * arena_bytes_),
      control("control", *this) {}

Cycles MainMemory::Serve(Allocate& request) {
  const uint64_t board_bytes = RoundUp(request.bytes, wire::kBlockBytes);
  const bool large = board_bytes >= kHugePage;
  const uint64_t host_bytes = large ? RoundUp(board_bytes, kHugePage) : board_bytes;
  CheckHostRoom(host_bytes, request.purpose);
  const std::optional<Address> address = (large ? large_ : small_).Take(host_bytes);
  if (!address) {
    throw Fault(wire::Status::kOutOfMemory, "No room for {}: main memory has no gap of {} bytes.",
                request.purpose, request.bytes);
  }
  if (!arenas_.Cover(*address, host_bytes)) {
    (large ? large_ : small_).Give(*address, host_bytes);
    throw Fault(wire::Status::kOutOfMemory,
                "No room for {}: the emulator cannot map {} more bytes; lift its `ulimit -v`.",
                request.purpose, host_bytes);
  }
  request.result = Grant(*address, board_bytes, host_bytes);
  return 0;
}

Cycles MainMemory::Serve(ReserveOnHost& request) {
  CheckHostRoom(request.bytes, request.purpose);
  request.result = Grant(0, 0, request.bytes);
  return 0;
}

void MainMemory::CheckHostRoom(uint64_t bytes, const std::string& purpose) const {
  if (bytes > host_budget_ - host_used_) {
    throw Fault(wire::Status::kOutOfMemory,
                "No room for {}: it needs {} bytes, and the emulator's machine can spare {}.", purpose, bytes,
                host_budget_ - host_used_);
  }
}

Allocation MainMemory::Grant(Address address, uint64_t board_bytes, uint64_t host_bytes) {
  host_used_ += host_bytes;
  Allocation allocation;
  allocation.memory_ = this;
  allocation.address_ = address;
  allocation.board_bytes_ = board_bytes;
  allocation.host_bytes_ = host_bytes;
  return allocation;
}

void MainMemory::Free(const Allocation& allocation) noexcept {
  host_used_ -= allocation.host_bytes_;
  if (allocation.board_bytes_ == 0) return;
  // Where pages are larger than a block, a neighbour may share the first or the last.
  const auto page = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  const Address first = RoundUp(allocation.address_, page);
  const Address end = (allocation.address_ + allocation.host_bytes_) / page * page;
  if (first < end) madvise(arenas_.data() + first, end - first, MADV_DONTNEED);
  (allocation.address_ < arena_bytes_ ? small_ : large_).Give(allocation.address_, allocation.host_bytes_);
}

}  // namespace torusdrive::engine
