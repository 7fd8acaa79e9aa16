#include "systemc/kernels/integer_cmux.h"

#include <algorithm>

#include "systemc/kernels/checks.h"
#include "systemc/kernels/operations.h"

namespace torusdrive::kernels {

template <typename Word>
IntegerCmux<Word>::IntegerCmux(const Shape& shape, ThreadPool& pool) : shape_(shape), pool_(pool) {
  CheckShape(shape, kBitsOf<Word>);
  spare_.resize(shape.AccumulatorWords());
  digits_.resize(shape.GgswRows() * shape.N);
  products_.resize(shape.AccumulatorWords());
  sums_.resize(shape.AccumulatorWords());
}

template <typename Word>
void IntegerCmux<Word>::Rotate(Word* accumulator, const uint64_t* ggsw, uint32_t rotation) {
  for (size_t start = 0; start < spare_.size(); start += shape_.N) {
    RingRot(&spare_[start], accumulator + start, shape_.N, rotation);
  }
  Select(accumulator, ggsw, accumulator, spare_.data());
}

template <typename Word>
void IntegerCmux<Word>::Select(Word* out, const uint64_t* ggsw, const Word* a, const Word* b) {
  const size_t N = shape_.N;
  const size_t rows = shape_.GgswRows();
  const size_t words = shape_.AccumulatorWords();
  Sub(spare_.data(), b, a, words);
  Decompose(digits_.data(), spare_.data(), words, shape_.base_log, shape_.levels);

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
    LiftToTorus(&spare_[start], sum, N);
    Add(out + start, a + start, &spare_[start], N);
  });
}

template class IntegerCmux<uint32_t>;
template class IntegerCmux<uint64_t>;

}  // namespace torusdrive::kernels
