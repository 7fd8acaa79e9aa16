// Included ahead of each Verilated file. Verilator multiplies numbers of over 64 bits in 32-bit pieces, which
// is most of a core's time. This gives the same products from 64-bit pieces.
#pragma once

#include <verilated.h>

#include <cstdint>
#include <cstring>

// WDataOutP and WDataInP are pointers in older Verilators and classes in newer ones. Both can be indexed.
template <int kWords>
inline WDataOutP WideMultiply(WDataOutP out, WDataInP a, WDataInP b) {
  constexpr int kLimbs = (kWords + 1) / 2;
  uint64_t left[kLimbs] = {}, right[kLimbs] = {}, product[kLimbs] = {};
  std::memcpy(left, &a[0], kWords * sizeof(EData));
  std::memcpy(right, &b[0], kWords * sizeof(EData));
#pragma GCC unroll 4
  for (int i = 0; i < kLimbs; ++i) {
    unsigned __int128 carry = 0;
#pragma GCC unroll 4
    for (int j = 0; i + j < kLimbs; ++j) {
      carry += static_cast<unsigned __int128>(left[i]) * right[j] + product[i + j];
      product[i + j] = static_cast<uint64_t>(carry);
      carry >>= 64;
    }
  }
  std::memcpy(&out[0], product, kWords * sizeof(EData));
  return out;
}

#define VL_MUL_W(words, out, a, b) WideMultiply<words>(out, a, b)
