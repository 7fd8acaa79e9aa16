// The roots of unity of the floating-point FFT.
//
// With M = N/2, a real polynomial modulo X^N + 1 is the complex one a[j] + i a[j + M] modulo X^M - i. A
// stage splits X^2m - w^2 into X^m - w and X^m + w. Numbering that tree's nodes from 1, with the children
// of v at 2v and 2v + 1, gives each node a w that does not depend on N, and w[2v + 1] = i w[2v].
#pragma once

#include "systemc/protocol/shape.h"

namespace torusdrive::kernels {

// For each of some roots w, the powers of its fourth root u. So power 4 is w itself.
class RootPowers {
 public:
  static constexpr size_t kRoots = kMaxRingDegree / 2;

  // Each root's angle is in half turns.
  explicit RootPowers(double (*angle)(size_t index));

  // The extra line keeps the rows out of each other's cache sets.
  alignas(64) double re[8][kRoots + 8];
  alignas(64) double im[8][kRoots + 8];
};

// Those of the tree's nodes.
struct FftTwiddles : RootPowers {
  static const FftTwiddles& Get();

 private:
  FftTwiddles();
};

// What the 64-bit CMux needs as well.
struct LimbTwiddles {
  static const LimbTwiddles& Get();

  // Root h + j, for a power of two h > j, is e^(i pi j / h).
  RootPowers cyclic;
  // [M + j]: the twist e^(i pi j / N) / M, as scale * (1 + i tangent).
  alignas(64) double scale[kMaxRingDegree];
  alignas(64) double tangent[kMaxRingDegree];

 private:
  LimbTwiddles();
};

}  // namespace torusdrive::kernels
