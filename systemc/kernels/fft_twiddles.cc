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

LimbTwiddles::LimbTwiddles() : below_re(), below_im(), cyclic_re(), cyclic_im(), scale(), tangent() {
  const FftTwiddles& tree = FftTwiddles::Get();
  for (size_t v = 1; v < std::size(below_re[0]); ++v) {
    const size_t nodes[] = {v, 2 * v, 4 * v, 4 * v + 2};
    for (size_t i = 0; i < std::size(nodes) && nodes[i] < std::size(tree.re); ++i) {
      below_re[i][v] = tree.re[nodes[i]];
      below_im[i][v] = tree.im[nodes[i]];
    }
  }
  const long double pi = std::acos(-1.0L);
  for (size_t h = 1; h < std::size(scale); h *= 2) {
    for (size_t j = 0; j < h; ++j) {
      const long double angle = pi * j / h;
      scale[h + j] = static_cast<double>(std::cos(angle / 2) / h);
      tangent[h + j] = static_cast<double>(std::tan(angle / 2));
      if (h + j >= std::size(cyclic_re)) continue;
      cyclic_re[h + j] = static_cast<double>(std::cos(angle));
      cyclic_im[h + j] = static_cast<double>(std::sin(angle));
    }
  }
}

const LimbTwiddles& LimbTwiddles::Get() {
  static const LimbTwiddles twiddles;
  return twiddles;
}

}  // namespace torusdrive::kernels
