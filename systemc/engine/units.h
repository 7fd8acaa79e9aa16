// The engine's units.
#pragma once

#include <cstdint>

namespace torusdrive::engine {

using Cycles = uint64_t;   // Device time, at the board's clock.
using Address = uint64_t;  // A byte in main memory, in the cache or on the SSD.

// The paper's virtual address has 38 bits: a page number, then an offset.
using VirtualAddress = uint64_t;
constexpr unsigned kPageNumberBits = 26;
constexpr unsigned kOffsetBits = 12;
constexpr uint64_t kPageBytes = uint64_t{1} << kOffsetBits;
constexpr uint64_t kVirtualBytes = kPageBytes << kPageNumberBits;

constexpr uint64_t PageNumber(VirtualAddress address) { return address >> kOffsetBits; }

template <typename T>
constexpr T DivideUp(T value, T unit) {
  return value / unit + (value % unit != 0);
}

constexpr uint64_t RoundUp(uint64_t value, uint64_t unit) { return DivideUp(value, unit) * unit; }

}  // namespace torusdrive::engine
