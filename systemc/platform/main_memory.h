// The main memory: the HBM that holds registers, working copies and the stack, with its controller.
#pragma once

#include <string>

#include "systemc/platform/arenas.h"
#include "systemc/platform/host_memory.h"
#include "systemc/platform/memory.h"

namespace torusdrive::engine {

// Only the ranges that the firmware has committed cost the host anything, and only once they are written.
class MainMemory : public sc_core::sc_module {
 public:
  MainMemory(const sc_core::sc_module_name& name, const Board& board, HostMemory& host);

  // As Arenas::Borrow. It takes no device time.
  bool Borrow(Address address, uint64_t bytes, int file, uint64_t file_offset) {
    return hal::SpaceOf(address) == hal::Space::kMainMemory &&
           arenas_.Borrow(address % hal::kSpaceBytes, bytes, file, file_offset);
  }

  // The size of each of hal.h's two arenas.
  const uint64_t arena_bytes;
  Memory data;
  RegisterFile registers;

 private:
  // Gives the refusal, or nothing.
  std::string Commit(uint64_t offset, uint64_t bytes);
  void Discard(uint64_t offset, uint64_t bytes);

  HostMemory& host_;
  Arenas arenas_{arena_bytes};
  hal::Message refusal_{};
};

}  // namespace torusdrive::engine
