#include "systemc/kernels/simd.h"

#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <string>

#include "systemc/kernels/dispatch.h"

#include <hwy/targets.h>

namespace torusdrive::kernels {
namespace {

std::atomic<SimdLevel>& Active() {
  static std::atomic<SimdLevel> level{SupportedSimdLevels().front()};
  return level;
}

}  // namespace

std::vector<SimdLevel> SupportedSimdLevels() {
  const int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  std::vector<SimdLevel> levels;
  if ((targets & HWY_AVX3) != 0) levels.push_back(SimdLevel::kAvx512);
  if ((targets & HWY_AVX2) != 0) levels.push_back(SimdLevel::kAvx2);
  levels.push_back(SimdLevel::kPortable);
  return levels;
}

std::string_view SimdLevelName(SimdLevel level) {
  if (level == SimdLevel::kAvx512) return "avx512";
  if (level == SimdLevel::kAvx2) return "avx2";
  return "portable";
}

SimdLevel ParseSimdLevel(std::string_view name) {
  for (const SimdLevel level : {SimdLevel::kAvx512, SimdLevel::kAvx2, SimdLevel::kPortable}) {
    if (name == SimdLevelName(level)) return level;
  }
  throw std::invalid_argument("unknown SIMD level '" + std::string(name) + "': use avx512, avx2 or portable");
}

SimdLevel ActiveSimdLevel() { return Active().load(std::memory_order_relaxed); }

void ForceSimdLevel(SimdLevel level) {
  const std::vector<SimdLevel> supported = SupportedSimdLevels();
  if (std::find(supported.begin(), supported.end(), level) == supported.end()) {
    std::string message = "this CPU lacks the SIMD level " + std::string(SimdLevelName(level)) + "; it has:";
    for (const SimdLevel other : supported) message.append(" ").append(SimdLevelName(other));
    throw std::invalid_argument(message);
  }
  Active().store(level, std::memory_order_relaxed);
}

}  // namespace torusdrive::kernels
