// The main memory: the HBM that holds registers, working copies and the stack.
#pragma once

#include <cstdint>
#include <string>

#include "systemc/engine/blocks/arenas.h"
#include "systemc/engine/blocks/range_allocator.h"
#include "systemc/engine/blocks/sockets.h"

namespace torusdrive::engine {

class MainMemory;

// Room in main memory, in whole blocks, that goes back to the system when this is destroyed.
class Allocation {
 public:
  Allocation() = default;
  Allocation(Allocation&& other) noexcept { *this = std::move(other); }
  Allocation& operator=(Allocation&& other) noexcept;
  ~Allocation() { Free(); }

  Address address() const { return address_; }

 private:
  friend class MainMemory;
  void Free() noexcept;

  MainMemory* memory_ = nullptr;
  Address address_ = 0;
  uint64_t board_bytes_ = 0;
  uint64_t host_bytes_ = 0;
};

// Both throw Out of Memory, with `purpose` in the message.
struct Allocate {
  uint64_t bytes;  // Not 0. The pager has seen to it that the board has room.
  std::string purpose;
  Allocation result{};
};
// Counts memory that the emulator needs and a board would not. The result has no address.
struct ReserveOnHost {
  uint64_t bytes;
  std::string purpose;
  Allocation result{};
};

using AllocatorControl = Control<Allocate, ReserveOnHost>;

// Only bytes that were written cost the host anything. Must outlive its allocations.
class MainMemory : public sc_core::sc_module {
  uint64_t host_budget_;
  uint64_t arena_bytes_;
  Arenas arenas_;
  // Large allocations have an arena of huge pages, which would waste memory on small ones.
  RangeAllocator small_, large_;
  uint64_t host_used_ = 0;

 public:
  MainMemory(const sc_core::sc_module_name& name, uint64_t capacity, uint64_t host_budget);

  Cycles Serve(Allocate& request);
  Cycles Serve(ReserveOnHost& request);

  MemoryTarget socket;
  AllocatorControl::Target control;

 private:
  friend class Allocation;
  void CheckHostRoom(uint64_t bytes, const std::string& purpose) const;
  Allocation Grant(Address address, uint64_t board_bytes, uint64_t host_bytes);
  void Free(const Allocation& allocation) noexcept;
};

}  // namespace torusdrive::engine
