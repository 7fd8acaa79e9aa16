// Reading a key ahead of the arithmetic that needs it.
#pragma once

#include <cstddef>

namespace torusdrive::kernels {

inline constexpr size_t kLineDoubles = 8;

// Brings the key in from memory a few lines at a time, all through the transforms, so that the wait for
// it overlaps their arithmetic. A default one does nothing. The range need not be mapped.
struct Prefetcher {
  const double* next = nullptr;
  const double* limit = nullptr;
  unsigned stride = 1;  // It acts on one call in so many.
  unsigned wait = 1;

  static Prefetcher SharedBy(size_t lanes, const double* start, size_t doubles) {
    return {start, start + doubles, static_cast<unsigned>(lanes)};
  }

  // A pass calls this for each kPoints complex points that it handles. A transform has about four passes,
  // which makes two spectra: what goes with it in a key for k = 1.
  template <size_t kPoints>
  [[gnu::always_inline]] void Advance() {
    constexpr size_t kLines = (kPoints + kLineDoubles - 1) / kLineDoubles;
    if (next >= limit || --wait != 0) return;
    wait = stride;
#pragma GCC unroll 8
    for (size_t line = 0; line < kLines; ++line) __builtin_prefetch(next + line * kLineDoubles, 0, 2);
    next += kLines * kLineDoubles;
  }
};

}  // namespace torusdrive::kernels
