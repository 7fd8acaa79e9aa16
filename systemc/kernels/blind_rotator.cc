#include "systemc/kernels/blind_rotator.h"

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>
#include <string>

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

  void Run(const Lane* lanes, size_t count, size_t first, size_t last) {
    CheckLaneCount(count);
    if (first > last || last > shape_.n) {
      throw std::invalid_argument("CMuxes [" + std::to_string(first) + ", " + std::to_string(last) +
                                  ") are not a range within the key's " + std::to_string(shape_.n));
    }
    std::array<FftCmux::Operand, kMaxLanes> operands{};
    for (size_t i = first; i < last; ++i) {
      for (size_t lane = 0; lane < count; ++lane) {
        operands[lane] = {lanes[lane].accumulator, lanes[lane].rotations[i]};
      }
      if (fft_) fft_->TryRun(operands.data(), count, i);
      for (size_t lane = 0; lane < count; ++lane) {
        if (!operands[lane].done) FallBack(lanes[lane], i);
      }
    }
  }

  uint64_t fallbacks() const { return fallbacks_; }

 private:
  void FallBack(const Lane& lane, size_t index) {
    auto* out = spare_.As<uint32_t>();
    integer_.Run(out, lane.accumulator, bkntt_ + index * shape_.GgswWords(), lane.rotations[index]);
    std::copy_n(out, shape_.AccumulatorWords(), lane.accumulator);
    ++fallbacks_;
  }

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
  const Lane lane{accumulator, rotations};
  impl_->Run(&lane, 1, first, last);
}

void BlindRotator::RunMany(const std::vector<Lane>& lanes, size_t first, size_t last) {
  impl_->Run(lanes.data(), lanes.size(), first, last);
}

uint64_t BlindRotator::fallbacks() const { return impl_->fallbacks(); }

}  // namespace torusdrive::kernels
