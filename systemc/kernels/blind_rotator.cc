#include "systemc/kernels/blind_rotator.h"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "systemc/kernels/checks.h"
#include "systemc/kernels/fft_cmux.h"
#include "systemc/kernels/huge_buffer.h"
#include "systemc/kernels/integer_cmux.h"

namespace torusdrive::kernels {

class BlindRotator::Impl {
 public:
  Impl(const Shape& shape, const uint64_t* bkntt, ThreadPool& pool, const Checkpoint& checkpoint)
      : shape_(shape),
        bkntt_(bkntt),
        spare_(shape.AccumulatorWords() * sizeof(uint32_t)),
        integer_(shape, pool) {
    if (FftCmux::Suits(shape)) fft_.emplace(shape, bkntt, pool, checkpoint);
  }

  void Run(uint32_t* accumulator, const uint32_t* rotations, size_t first, size_t last) {
    if (first > last || last > shape_.n) {
      throw std::invalid_argument("CMuxes [" + std::to_string(first) + ", " + std::to_string(last) +
                                  ") are not a range within the key's " + std::to_string(shape_.n));
    }
    // A CMux never overwrites its input, so one that a guard rejects can be redone.
    uint32_t* in = accumulator;
    auto* out = spare_.As<uint32_t>();
    for (size_t i = first; i < last; ++i) {
      if (!fft_ || !fft_->TryRun(out, in, i, rotations[i])) {
        integer_.Run(out, in, bkntt_ + i * shape_.GgswWords(), rotations[i]);
        ++fallbacks_;
      }
      std::swap(in, out);
    }
    if (in != accumulator) std::copy_n(in, shape_.AccumulatorWords(), accumulator);
  }

  uint64_t fallbacks() const { return fallbacks_; }

 private:
  Shape shape_;
  const uint64_t* bkntt_;
  HugeBuffer spare_;
  IntegerCmux integer_;
  std::optional<FftCmux> fft_;
  uint64_t fallbacks_ = 0;
};

BlindRotator::BlindRotator(const Shape& shape, const uint64_t* bkntt, ThreadPool& pool,
                           const Checkpoint& checkpoint) {
  CheckShape(shape);
  impl_ = std::make_unique<Impl>(shape, bkntt, pool, checkpoint);
}

BlindRotator::~BlindRotator() = default;
BlindRotator::BlindRotator(BlindRotator&&) noexcept = default;
BlindRotator& BlindRotator::operator=(BlindRotator&&) noexcept = default;

void BlindRotator::Run(uint32_t* accumulator, const uint32_t* rotations, size_t first, size_t last) {
  impl_->Run(accumulator, rotations, first, last);
}

uint64_t BlindRotator::fallbacks() const { return impl_->fallbacks(); }

}  // namespace torusdrive::kernels
