// The engine's units.
#pragma once

#include <cstdint>

namespace torusdrive::engine {

using Cycles = uint64_t;   // Device time, at the board's clock.
using Address = uint64_t;  // A byte in main memory, in the cache or on the SSD.

template <typename T>
constexpr T DivideUp(T value, T unit) {
  return value / unit + (value % unit != 0);
}

constexpr uint64_t RoundUp(uint64_t value, uint64_t unit) { return DivideUp(value, unit) * unit; }

}  // namespace torusdrive::engine
