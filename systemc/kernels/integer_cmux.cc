#include "systemc/kernels/integer_cmux.h"

#include <algorithm>

#include "systemc/kernels/operations.h"

namespace torusdrive::kernels {

IntegerCmux::IntegerCmux(const Shape& shape, ThreadPool& pool)
    : shape_(shape),
      pool_(pool),
      digits_(shape.GgswRows() * shape.N),
      products_(shape.AccumulatorWords()),
      sums_(shape.AccumulatorWords()) {}

void IntegerCmux::Run(uint32_t* out, const uint32_t* in, const uint64_t* ggsw, uint32_t rotation) {
  const size_t N = shape_.N;
  const size_t rows = shape_.GgswRows();
  const size_t words = shape_.AccumulatorWords();
  for (size_t start = 0; start < words; start += N) RingRot(out + start, in + start, N, rotation);
  Sub32(out, out, in, words);
  Decompose(digits_.data(), out, words, shape_.base_log, shape_.levels);

  const unsigned tasks = std::min<size_t>(pool_.threads(), rows);
  pool_.Run(tasks, [&](unsigned task) {
    for (size_t row = task; row < rows; row += tasks) ForwardNtt(&digits_[row * N], N);
  });
  pool_.Run(shape_.k + 1, [&](unsigned column) {
    const size_t start = column * N;
    uint64_t* sum = &sums_[start];
    uint64_t* product = &products_[start];
    MulMod64(sum, digits_.data(), ggsw + start, N);
    for (size_t row = 1; row < rows; ++row) {
      MulMod64(product, &digits_[row * N], ggsw + row * words + start, N);
      AddMod64(sum, sum, product, N);
    }
    InverseNtt(sum, N);
    LiftToTorus(out + start, sum, N);
    Add32(out + start, out + start, in + start, N);
  });
}

}  // namespace torusdrive::kernels
