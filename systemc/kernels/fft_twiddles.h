// The roots of unity of the floating-point FFT.
//
// With M = N/2, a real polynomial modulo X^N + 1 is the complex one a[j] + i a[j + M] modulo X^M - i. A
// stage splits X^2m - w^2 into X^m - w and X^m + w. Numbering that tree's nodes from 1, with the children
// of v at 2v and 2v + 1, gives each node a w that does not depend on N, and w[2v + 1] = i w[2v].
#pragma once

#include "systemc/kernels/shape.h"

namespace torusdrive::kernels {

struct FftTwiddles {
  static const FftTwiddles& Get();

  alignas(64) double re[kMaxRingDegree / 2];
  alignas(64) double im[kMaxRingDegree / 2];

 private:
  FftTwiddles();
};

}  // namespace torusdrive::kernels
