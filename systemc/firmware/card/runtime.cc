// What C++ needs on a soft core besides picolibc: a heap, an end for fatal errors, and quick copies.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <new>
#include <utility>

#include "systemc/firmware/card/processor.h"

extern "C" char __heap_end[];  // NOLINT(bugprone-reserved-identifier)

namespace {

using torusdrive::card::Register;

[[noreturn]] void Halt(const void* address) {
  for (;;) At(Register::kHalt) = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(address));
}

[[gnu::aligned(4)]] void OnTrap() {
  const void* address = nullptr;
  asm volatile(".insn i 0x73, 2, %0, x0, 0x341" : "=r"(address));  // Reads mepc.
  Halt(address);
}

[[gnu::constructor]] void CatchTraps() {
  asm volatile(".insn i 0x73, 1, x0, %0, 0x305" ::"r"(OnTrap));  // Writes mtvec.
}

// picolibc's malloc and free search a list, so freed blocks of each small size are kept until the heap runs
// out.
constexpr size_t kGrain = 16, kLargestSpare = 1024;
std::array<void*, kLargestSpare / kGrain + 1> spares;  // Each block starts with the address of the next.

void* Pop(void*& first) { return std::exchange(first, *static_cast<void**>(first)); }

// The heap has a gap of at least this size. HeapHas keeps it, since its probes are slow: malloc fills what it
// gives with zeros.
size_t known_gap;

void* Allocate(size_t bytes) {
  constexpr size_t kOverhead = 32;  // More than a block's header and padding.
  known_gap -= std::min(known_gap, bytes + kOverhead);
  if (void* const room = std::malloc(bytes)) return room;
  for (void*& first : spares) {
    while (first != nullptr) std::free(Pop(first));
  }
  return std::malloc(bytes);
}

size_t GrainsOf(size_t bytes) { return bytes == 0 ? 1 : (bytes + kGrain - 1) / kGrain; }

using Word [[gnu::may_alias]] = uint32_t;

}  // namespace

bool torusdrive::card::HeapHas(size_t bytes) {
  if (bytes < known_gap) return true;
  known_gap = static_cast<size_t>(__heap_end - static_cast<char*>(sbrk(0)));
  if (bytes < known_gap) return true;
  // The first size has some bytes over, so that the next calls need no probe.
  for (const size_t size : {std::max(bytes, bytes + bytes / 8), bytes}) {
    void* volatile room = Allocate(size);
    if (room == nullptr) continue;
    std::free(room);
    known_gap = size;
    return true;
  }
  return false;
}

// Firmware asks HeapHas before it allocates what a host has sized, so this does not fail.
void* operator new(size_t bytes) {
  if (bytes <= kLargestSpare) {
    if (void*& first = spares[GrainsOf(bytes)]; first != nullptr) return Pop(first);
    bytes = GrainsOf(bytes) * kGrain;
  }
  void* const room = Allocate(bytes);
  if (room == nullptr) Halt(__builtin_return_address(0));
  return room;
}

void operator delete(void* room) noexcept { std::free(room); }

void operator delete(void* room, size_t bytes) noexcept {
  if (room == nullptr || bytes > kLargestSpare) return std::free(room);
  *static_cast<void**>(room) = std::exchange(spares[GrainsOf(bytes)], room);
}

const std::nothrow_t std::nothrow{};

void* operator new[](size_t bytes, const std::nothrow_t& /*tag*/) noexcept { return Allocate(bytes); }

void operator delete[](void* room) noexcept { std::free(room); }

void operator delete[](void* room, size_t /*bytes*/) noexcept { std::free(room); }

extern "C" {

void __cxa_pure_virtual() { Halt(__builtin_return_address(0)); }  // NOLINT(bugprone-reserved-identifier)

void abort() noexcept { Halt(__builtin_return_address(0)); }

// picolibc's own go a byte at a time.
void* memcpy(void* to, const void* from, size_t bytes) noexcept {
  auto* target = static_cast<char*>(to);
  const auto* source = static_cast<const char*>(from);
  if ((reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from)) % sizeof(Word) == 0) {
    for (; bytes >= 4 * sizeof(Word); bytes -= 4 * sizeof(Word)) {
      for (int i = 0; i < 4; ++i, target += sizeof(Word), source += sizeof(Word))
        *reinterpret_cast<Word*>(target) = *reinterpret_cast<const Word*>(source);
    }
    for (; bytes >= sizeof(Word); bytes -= sizeof(Word), target += sizeof(Word), source += sizeof(Word))
      *reinterpret_cast<Word*>(target) = *reinterpret_cast<const Word*>(source);
  }
  for (; bytes > 0; --bytes) *target++ = *source++;
  return to;
}

void* memset(void* to, int value, size_t bytes) noexcept {
  auto* target = static_cast<char*>(to);
  for (; bytes > 0 && reinterpret_cast<uintptr_t>(target) % sizeof(Word) != 0; --bytes)
    *target++ = static_cast<char>(value);
  const Word word = static_cast<uint8_t>(value) * 0x0101'0101U;
  for (; bytes >= 4 * sizeof(Word); bytes -= 4 * sizeof(Word)) {
    for (int i = 0; i < 4; ++i, target += sizeof(Word)) *reinterpret_cast<Word*>(target) = word;
  }
  for (; bytes >= sizeof(Word); bytes -= sizeof(Word), target += sizeof(Word))
    *reinterpret_cast<Word*>(target) = word;
  for (; bytes > 0; --bytes) *target++ = static_cast<char>(value);
  return to;
}

}  // extern "C"
