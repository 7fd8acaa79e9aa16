#include "systemc/firmware/memory.h"

#include <algorithm>

namespace torusdrive::firmware {
namespace {

constexpr uint64_t kMostSpareBytes = 32 << 20;
constexpr size_t kMostSpareBlocks = 1024;

}  // namespace

Block::~Block() { memory.Free(*this); }

Memory::Memory(Hardware& hardware)
    : hardware_(hardware),
      small_(hal::At(hal::Space::kMainMemory), hardware.config.arena_bytes),
      large_(hal::At(hal::Space::kMainMemory, hardware.config.arena_bytes), hardware.config.arena_bytes) {
  spare_.reserve(kMostSpareBlocks);
}

Outcome Memory::Allocate(uint64_t bytes, std::string_view purpose, Buffer& buffer) {
  const uint64_t blocks = RoundUp(bytes, wire::kBlockBytes);
  hal::Range range{0, blocks >= hal::kLargeBytes ? RoundUp(blocks, hal::kLargeBytes) : blocks};

  const auto spare = std::find_if(spare_.rbegin(), spare_.rend(),
                                  [&](const hal::Range& one) { return one.bytes == range.bytes; });
  if (spare != spare_.rend()) {
    range = std::exchange(*spare, spare_.back());
    spare_.pop_back();
    spare_bytes_ -= range.bytes;
  } else {
    TRY(hardware_.ExpectHeap(0, purpose));
    const std::optional<Address> address = ArenaFor(range.bytes).Take(range.bytes);
    REQUIRE(address, Status::kOutOfMemory, "No room for {}: main memory has no gap of {} bytes.", purpose,
            bytes);
    range.address = *address;
    hardware_.Write(hal::kCommit, range);
    if (const hal::Message refusal = hardware_.Read(hal::kRefusal); refusal[0] != 0) {
      ArenaFor(range.bytes).Give(range.address, range.bytes);
      return Fault(Status::kOutOfMemory, "No room for {}: {}.", purpose, TextOf(refusal));
    }
  }
  buffer = Buffer::Make(*this, range);
  return {};
}

void Memory::Trim() {
  for (const hal::Range& range : spare_) Discard(range);
  spare_.clear();
  spare_bytes_ = 0;
}

void Memory::Free(const Block& block) {
  if (block.is_bkntt) hardware_.Write(hal::kForgetKey, block.address());
  if (spare_.size() == kMostSpareBlocks || spare_bytes_ + block.range.bytes > kMostSpareBytes)
    return Discard(block.range);
  spare_.push_back(block.range);
  spare_bytes_ += block.range.bytes;
}

void Memory::Discard(const hal::Range& range) {
  hardware_.Write(hal::kDiscard, range);
  ArenaFor(range.bytes).Give(range.address, range.bytes);
}

}  // namespace torusdrive::firmware
