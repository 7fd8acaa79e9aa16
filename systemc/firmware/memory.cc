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

[[gnu::hot]] Outcome Memory::Allocate(uint64_t bytes, std::string_view purpose, Buffer& buffer) {
  const uint64_t blocks = RoundUp(bytes, wire::kBlockBytes);
  hal::Range range{0, blocks >= hal::kLargeBytes ? RoundUp(blocks, hal::kLargeBytes) : blocks};

  auto spare = spare_.rbegin();
  while (spare != spare_.rend() && spare->bytes != range.bytes) ++spare;
  if (spare != spare_.rend()) {
    range = std::exchange(*spare, spare_.back());
    spare_.pop_back();
    spare_bytes_ -= range.bytes;
  } else {
    TRY(Commit(range, bytes, purpose));
  }
  buffer = Buffer::Make(*this, range);
  return {};
}

void Memory::Trim() {
  // In this order, each block usually just extends the gap that the one before it left.
  std::sort(spare_.begin(), spare_.end(), [](const auto& a, const auto& b) { return a.address < b.address; });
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

// Gives the range its address. `bytes` is what was asked for.
[[gnu::noinline]] Outcome Memory::Commit(hal::Range& range, uint64_t bytes, std::string_view purpose) {
  TRY(hardware_.ExpectHeap(0, purpose));
  const std::optional<Address> address = ArenaFor(range.bytes).Take(range.bytes);
  REQUIRE(address, Status::kOutOfMemory, "No room for {}: main memory has no gap of {} bytes.", purpose,
          bytes);
  range.address = *address;
  hardware_.Write(hal::kCommit, range);
  const hal::Message refusal = hardware_.Read(hal::kRefusal);
  if (refusal[0] == 0) return {};
  ArenaFor(range.bytes).Give(range.address, range.bytes);
  return Fault(Status::kOutOfMemory, "No room for {}: {}.", purpose, TextOf(refusal));
}

[[gnu::noinline]] void Memory::Discard(const hal::Range& range) {
  hardware_.Write(hal::kDiscard, range);
  ArenaFor(range.bytes).Give(range.address, range.bytes);
}

}  // namespace torusdrive::firmware
