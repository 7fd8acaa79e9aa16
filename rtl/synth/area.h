// Estimates a core's area on UltraScale+ with Yosys. There is no place and route.
#pragma once

#include <cstdint>
#include <functional>

#include "rtl/sim/core_spec.h"

namespace torusdrive::rtl {

struct Area {
  uint64_t luts;  // With those that serve as memory or as shift registers.
  uint64_t registers;
  uint64_t dsps;
  double brams;  // Of 36 Kibit.
  uint64_t urams;
};

// The result is cached like a simulator. Throws std::runtime_error, with the tool's errors.
Area Synthesize(const CoreSpec& spec, const std::function<void()>& before_synthesis = {});

}  // namespace torusdrive::rtl
