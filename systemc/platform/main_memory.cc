#include "systemc/platform/main_memory.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

namespace torusdrive::engine {
namespace {

// For the gaps between ring registers of several megabytes, and for the samples that tasks hold. Beside a
// small main memory, both are large.
constexpr uint64_t kSpareAddresses = 256 << 20;

static_assert(hal::kLargeBytes == Arenas::kHugePage);

}  // namespace

// An arena is over twice what it can be asked to hold, which leaves room for rounding and for gaps.
MainMemory::MainMemory(const sc_core::sc_module_name& name, const Board& board, HostMemory& host)
    : sc_module(name),
      arena_bytes(2 * RoundUp(std::min(board.main_memory_bytes, host.budget()), hal::kLargeBytes) +
                  kSpareAddresses),
      data("data", board, board.main_memory,
           [this](uint64_t offset) { return Memory::Within(arenas_.data(), 2 * arena_bytes, offset); }),
      host_(host) {
  registers.OnWrite(hal::kCommit, [this](const hal::Range& range) {
    SetText(refusal_, Commit(range.address % hal::kSpaceBytes, range.bytes));
  });
  registers.OnRead(hal::kRefusal, [this] { return refusal_; });
  registers.OnWrite(hal::kDiscard, [this](const hal::Range& range) {
    Discard(range.address % hal::kSpaceBytes, range.bytes);
  });
}

std::string MainMemory::Commit(uint64_t offset, uint64_t bytes) {
  if (!host_.Take(bytes)) return host_.Refusal(bytes);
  if (arenas_.Cover(offset, bytes)) return {};
  host_.Give(bytes);
  return fmt::format("the emulator cannot map {} more bytes; lift its `ulimit -v`", bytes);
}

void MainMemory::Discard(uint64_t offset, uint64_t bytes) {
  host_.Give(bytes);
  // Where pages are larger than a block, a neighbour may share the first or the last.
  const auto page = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  const uint64_t first = RoundUp(offset, page), end = (offset + bytes) / page * page;
  if (first < end) arenas_.Clear(first, end - first);
}

}  // namespace torusdrive::engine
