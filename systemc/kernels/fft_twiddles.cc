#include "systemc/kernels/fft_twiddles.h"

#include <cmath>
#include <complex>
#include <iterator>

namespace torusdrive::kernels {
namespace {

constexpr long double kPi = 3.141592653589793238462643383279502884L;

double TreeAngle(size_t node) {
  return node == 1 ? 0.25 : (TreeAngle(node / 2) + static_cast<double>(node % 2)) / 2;
}

double CyclicAngle(size_t index) { return std::ldexp(index, -std::ilogb(index)) - 1; }

}  // namespace

// The angles are exact and the products have bits to spare, so each twiddle is rounded only once.
RootPowers::RootPowers(double (*angle)(size_t index)) : re(), im() {
  for (size_t index = 1; index < kRoots; ++index) {
    const std::complex<long double> root = std::polar(1.0L, kPi * angle(index) / 4);
    std::complex<long double> power = 1;
    for (size_t exponent = 0; exponent < std::size(re); ++exponent, power *= root) {
      re[exponent][index] = static_cast<double>(power.real());
      im[exponent][index] = static_cast<double>(power.imag());
    }
  }
}

FftTwiddles::FftTwiddles() : RootPowers(TreeAngle) {}

const FftTwiddles& FftTwiddles::Get() {
  static const FftTwiddles twiddles;
  return twiddles;
}

LimbTwiddles::LimbTwiddles() : cyclic(CyclicAngle), scale(), tangent() {
  for (size_t index = 1; index < std::size(scale); ++index) {
    const long double angle = kPi * CyclicAngle(index) / 2;
    scale[index] = static_cast<double>(std::ldexp(std::cos(angle), -std::ilogb(index)));
    tangent[index] = static_cast<double>(std::tan(angle));
  }
}

const LimbTwiddles& LimbTwiddles::Get() {
  static const LimbTwiddles twiddles;
  return twiddles;
}

}  // namespace torusdrive::kernels
