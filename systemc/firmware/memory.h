// The allocator of main memory's addresses.
#pragma once

#include <vector>

#include "systemc/firmware/hardware.h"
#include "systemc/firmware/list.h"
#include "systemc/firmware/range_allocator.h"
#include "systemc/firmware/shared.h"

namespace torusdrive::firmware {

class Memory;
struct Reader;

// A range of main memory, which is freed with its last reference. A task holds references to its operands, so
// they stay where they are whatever happens to their registers.
struct Block {
  Block(Memory& memory, hal::Range range) : memory(memory), range(range) {}
  ~Block();
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  Address address() const { return range.address; }

  Memory& memory;
  const hal::Range range;
  uint32_t writers = 0;  // Tasks that have yet to write it.
  List<Reader> readers;  // The tasks that wait for those, in the order in which they were added.
  bool is_bkntt = false;
};

using Buffer = Shared<Block>;

// Must outlive its buffers.
class Memory {
 public:
  explicit Memory(Hardware& hardware);

  // `bytes` is not 0. It fails with Out of Memory, and names the purpose.
  Outcome Allocate(uint64_t bytes, std::string_view purpose, Buffer& buffer);
  // Gives back the blocks that were kept for the next allocations.
  void Trim();

 private:
  friend struct Block;

  void Free(const Block& block);
  Outcome Commit(hal::Range& range, uint64_t bytes, std::string_view purpose);
  void Discard(const hal::Range& range);
  RangeAllocator& ArenaFor(uint64_t bytes) { return bytes >= hal::kLargeBytes ? large_ : small_; }

  Hardware& hardware_;
  RangeAllocator small_, large_;
  // A program frees and allocates blocks of one size at every instruction.
  std::vector<hal::Range> spare_;
  uint64_t spare_bytes_ = 0;
};

}  // namespace torusdrive::firmware
