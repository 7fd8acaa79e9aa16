#include "systemc/kernels/fft_twiddles.h"

#include <cmath>
#include <iterator>
#include <vector>

namespace torusdrive::kernels {

FftTwiddles::FftTwiddles() : re(), im() {
  const long double pi = std::acos(-1.0L);
  // In half turns the angles are exact, so each twiddle is rounded only once.
  std::vector<double> angles(std::size(re));
  for (size_t node = 1; node < angles.size(); ++node) {
    angles[node] = node == 1 ? 0.25 : (angles[node / 2] + static_cast<double>(node % 2)) / 2;
    re[node] = static_cast<double>(std::cos(pi * angles[node]));
    im[node] = static_cast<double>(std::sin(pi * angles[node]));
  }
}

const FftTwiddles& FftTwiddles::Get() {
  static const FftTwiddles twiddles;
  return twiddles;
}

}  // namespace torusdrive::kernels
