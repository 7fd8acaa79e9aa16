#include "systemc/kernels/blind_rotator.h"

#include <array>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "systemc/kernels/checks.h"
#include "systemc/kernels/fft_cmux.h"
#include "systemc/kernels/integer_cmux.h"
#include "systemc/kernels/limb_cmux.h"

namespace torusdrive::kernels {

template <typename Word>
class BlindRotatorOf<Word>::Impl {
 public:
  Impl(const Shape& shape, const uint64_t* bkntt, ThreadPool& pool, const Checkpoint& checkpoint)
      : shape_(shape), bkntt_(bkntt), integer_(shape, pool) {
    if (Fft::Suits(shape)) fft_.emplace(shape, bkntt, pool, checkpoint);
  }

  void Run(const Lane* lanes, size_t count, size_t first, size_t last) {
    CheckLaneCount(count);
    if (first > last || last > shape_.n) {
      throw std::invalid_argument("CMuxes [" + std::to_string(first) + ", " + std::to_string(last) +
                                  ") are not a range within the key's " + std::to_string(shape_.n));
    }
    std::array<CmuxOperand<Word>, kMaxLanes> operands{};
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
  using Fft = std::conditional_t<kBitsOf<Word> == 32, FftCmux, LimbCmux>;

  void FallBack(const Lane& lane, size_t index) {
    integer_.Rotate(lane.accumulator, bkntt_ + index * shape_.GgswWords(), lane.rotations[index]);
    ++fallbacks_;
  }

  Shape shape_;
  const uint64_t* bkntt_;
  IntegerCmux<Word> integer_;
  std::optional<Fft> fft_;
  uint64_t fallbacks_ = 0;
};

template <typename Word>
BlindRotatorOf<Word>::BlindRotatorOf(const Shape& shape, const uint64_t* bkntt, ThreadPool& pool,
                                     const Checkpoint& checkpoint) {
  CheckShape(shape, kBitsOf<Word>);
  if (shape.rotation != Rotation::kCmux) throw std::invalid_argument("this rotator does only CMuxes");
  impl_ = std::make_unique<Impl>(shape, bkntt, pool, checkpoint);
}

template <typename Word>
BlindRotatorOf<Word>::~BlindRotatorOf() = default;
template <typename Word>
BlindRotatorOf<Word>::BlindRotatorOf(BlindRotatorOf&&) noexcept = default;
template <typename Word>
BlindRotatorOf<Word>& BlindRotatorOf<Word>::operator=(BlindRotatorOf&&) noexcept = default;

template <typename Word>
void BlindRotatorOf<Word>::Run(Word* accumulator, const uint32_t* rotations, size_t first, size_t last) {
  const Lane lane{accumulator, rotations};
  impl_->Run(&lane, 1, first, last);
}

template <typename Word>
void BlindRotatorOf<Word>::RunMany(const std::vector<Lane>& lanes, size_t first, size_t last) {
  impl_->Run(lanes.data(), lanes.size(), first, last);
}

template <typename Word>
uint64_t BlindRotatorOf<Word>::fallbacks() const {
  return impl_->fallbacks();
}

template class BlindRotatorOf<uint32_t>;
template class BlindRotatorOf<uint64_t>;

size_t KeyCopyBytes(const Shape& shape) {
  if (shape.rotation != Rotation::kCmux) return 0;
  const size_t copies = shape.torus_bits == 64 ? LimbCmux::Limbs(shape) : FftCmux::Suits(shape) ? 1 : 0;
  return copies * shape.BknttWords() * sizeof(double);
}

}  // namespace torusdrive::kernels
