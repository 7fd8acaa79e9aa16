#include "systemc/platform/arenas.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "systemc/protocol/units.h"

namespace torusdrive::engine {
namespace {

// The addresses that one pair of arenas may grow into, and how many such slots are tried.
constexpr uint64_t kSlotBytes = uint64_t{1} << 41;
constexpr unsigned kSlots = 16;

// Null if it fails. `place` is a wish, which the kernel grants if nothing else is there.
uint8_t* Map(uint8_t* place, uint64_t bytes, int more_flags = 0) {
  void* start = mmap(place, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | more_flags, -1, 0);
  return start == MAP_FAILED ? nullptr : static_cast<uint8_t*>(start);
}

uint8_t* AlignToHugePage(uint8_t* start) {
  const auto address = reinterpret_cast<uintptr_t>(start);
  return start + (RoundUp(address, Arenas::kHugePage) - address);
}

}  // namespace

Arenas::Arenas(uint64_t arena_bytes) : arena_bytes_(arena_bytes) {
  // Linux puts a new mapping next to the earlier ones, so the addresses halfway down from those stay free.
  if (uint8_t* const probe = 2 * arena_bytes_ <= kSlotBytes ? Map(nullptr, kHugePage) : nullptr) {
    munmap(probe, kHugePage);
    const auto address = reinterpret_cast<uintptr_t>(probe);
    uint8_t* const first = probe - (address - RoundUp(address / 2, kSlotBytes));
    for (unsigned slot = 0; slot < kSlots; ++slot) {
      // Its first page marks a slot as taken.
      data_ = first - slot * kSlotBytes;
      if (Cover(0, kHugePage)) return;
    }
  }
  uint8_t* const whole = Map(nullptr, 2 * arena_bytes_ + kHugePage);
  if (whole == nullptr)
    throw std::system_error(errno, std::generic_category(), "cannot map main memory; lift `ulimit -v`");
  whole_ = whole;
  data_ = AlignToHugePage(whole);
  mapped_.fill(arena_bytes_);
  for (const unsigned arena : {0, 1}) Advise(arena, 0, arena_bytes_);
}

Arenas::~Arenas() {
  if (whole_ != nullptr) {
    munmap(whole_, 2 * arena_bytes_ + kHugePage);
    return;
  }
  for (const unsigned arena : {0, 1}) munmap(data_ + arena * arena_bytes_, mapped_[arena]);
}

bool Arenas::Cover(uint64_t offset, uint64_t bytes) {
  const unsigned arena = offset < arena_bytes_ ? 0 : 1;
  const uint64_t start = arena * arena_bytes_, from = mapped_[arena];
  const uint64_t to = std::min(arena_bytes_, RoundUp(offset + bytes - start, kHugePage));
  if (to <= from) return true;
  uint8_t* const place = data_ + start + from;
  if (uint8_t* const given = Map(place, to - from); given != place) {
    if (given != nullptr) munmap(given, to - from);
    return false;
  }
  Advise(arena, from, to);
  mapped_[arena] = to;
  return true;
}

bool Arenas::Borrow(uint64_t offset, uint64_t bytes, int file, uint64_t file_offset) {
  if (offset < arena_bytes_) return false;
  if (mmap(data_ + offset, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file,
           static_cast<off_t>(file_offset)) != MAP_FAILED) {
    return true;
  }
  Clear(offset, bytes);  // A failure may have left a hole.
  return false;
}

void Arenas::Clear(uint64_t offset, uint64_t bytes) {
  if (offset < arena_bytes_) {
    madvise(data_ + offset, bytes, MADV_DONTNEED);
  } else {
    // Pages that were borrowed would still belong to their file.
    Map(data_ + offset, bytes, MAP_FIXED);
    Advise(1, offset - arena_bytes_, offset + bytes - arena_bytes_);
  }
}

// Only a hint: a kernel without huge pages refuses it.
void Arenas::Advise(unsigned arena, uint64_t from, uint64_t to) const {
  madvise(data_ + arena * arena_bytes_ + from, to - from, arena == 0 ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
}

}  // namespace torusdrive::engine
