// Limits Highway to the three SIMD levels. Include it before any header of Highway's.
#pragma once

#include "systemc/kernels/simd.h"

// Highway otherwise chooses between two fallbacks by the compiler's version. This keeps the portable level
// the same one-lane code everywhere.
#define HWY_BROKEN_EMU128 1
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_SCALAR))
#define HWY_COMPILE_ALL_ATTAINABLE

namespace torusdrive::kernels {

template <typename Avx512, typename Avx2, typename Function>
Function* ForLevel(SimdLevel level, Avx512 avx512, Avx2 avx2, Function* portable) {
  if (level == SimdLevel::kAvx512) return avx512;
  if (level == SimdLevel::kAvx2) return avx2;
  return portable;
}

}  // namespace torusdrive::kernels

// The copy of the per-target function `name` for a supported level. Highway's own dispatch has one choice
// for the whole process, which a key laid out for one vector width cannot follow.
#define KERNEL_AT(level, name) \
  ForLevel(level, HWY_CHOOSE_AVX3(name), HWY_CHOOSE_AVX2(name), HWY_CHOOSE_FALLBACK(name))
#define ACTIVE_KERNEL(name) KERNEL_AT(ActiveSimdLevel(), name)
