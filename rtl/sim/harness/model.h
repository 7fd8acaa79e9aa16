// A Verilated core, as the harness sees it. model.cc.in implements this for each core.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "rtl/sim/harness/ports.h"

namespace torusdrive::rtl {

// One port. Where the core lacks it, writes are lost and reads give 0.
struct Pin {
  void* value = nullptr;
  size_t bytes = 0;
  unsigned bits = 0;

  void Set(uint64_t number) const {
    if (bits < 64) number &= (uint64_t{1} << bits) - 1;
    if (value != nullptr) std::memcpy(value, &number, std::min(bytes, sizeof number));
  }
  uint64_t Get() const {
    uint64_t number = 0;
    if (value != nullptr) std::memcpy(&number, value, std::min(bytes, sizeof number));
    return number;
  }
  void SetWords(const uint64_t* words) const {
    if (value != nullptr) std::memcpy(value, words, bytes);
  }
  size_t Words() const { return bits / 64; }
};

using Pins = std::array<Pin, kPorts>;

// Registers start with arbitrary values, the same in each run. `waves` names an FST file for
// `wave_cycles` cycles from `first_cycle`, or is null.
Pins OpenModel(const char* waves, uint64_t first_cycle, uint64_t wave_cycles);
// After each edge of the clock.
void EvaluateModel();
void CloseModel();

}  // namespace torusdrive::rtl
