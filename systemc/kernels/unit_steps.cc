#include "systemc/kernels/unit_steps.h"

#include <algorithm>
#include <vector>

#include "systemc/kernels/checks.h"
#include "systemc/kernels/operations.h"

namespace torusdrive::kernels {
namespace {

// The spectrum of X^exponent - 1.
void Monomial(uint64_t* words, size_t N, uint32_t exponent) {
  std::fill_n(words, N, 0);
  words[exponent % N] = exponent / N % 2 == 0 ? 1 : kModulus - 1;
  words[0] = words[0] == 0 ? kModulus - 1 : words[0] - 1;
  ForwardNtt(words, N);
}

}  // namespace

void UnitSteps(uint32_t* accumulator, const uint32_t* rotations, size_t first, size_t last,
               const uint64_t* bkntt, const Shape& shape) {
  CheckShape(shape, 32);
  const size_t N = shape.N, words = shape.AccumulatorWords(), rows = shape.GgswRows();
  std::vector<uint64_t> digits(rows * N), sums(words), factor(N), term(N), product(N);
  std::vector<uint32_t> lifted(words);
  for (size_t step = first; step < last; ++step) {
    Decompose(digits.data(), accumulator, words, shape.base_log, shape.levels);
    for (size_t row = 0; row < rows; ++row) ForwardNtt(&digits[row * N], N);

    const uint32_t a = rotations[step] & 0xFFFF, b = rotations[step] >> 16, exponents[] = {a + b, a, b};
    const uint64_t* ggsw = bkntt + shape.KeyOffset(step, 0);
    std::fill(sums.begin(), sums.end(), 0);
    for (size_t t = 0; t < shape.Terms(); ++t, ggsw += shape.GgswWords()) {
      Monomial(factor.data(), N, exponents[t]);
      for (size_t column = 0; column < words; column += N) {
        MulMod64(term.data(), digits.data(), ggsw + column, N);
        for (size_t row = 1; row < rows; ++row) {
          MulMod64(product.data(), &digits[row * N], ggsw + row * words + column, N);
          AddMod64(term.data(), term.data(), product.data(), N);
        }
        MulMod64(term.data(), term.data(), factor.data(), N);
        AddMod64(&sums[column], &sums[column], term.data(), N);
      }
    }
    for (size_t column = 0; column < words; column += N) InverseNtt(&sums[column], N);
    LiftToTorus(lifted.data(), sums.data(), words);
    Add(accumulator, accumulator, lifted.data(), words);
  }
}

}  // namespace torusdrive::kernels
