#include "systemc/kernels/blind_rotator.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "systemc/kernels/checks.h"
#include "systemc/kernels/fft_cmux.h"
#include "systemc/kernels/integer_cmux.h"
#include "systemc/kernels/limb_cmux.h"

namespace torusdrive::kernels {
namespace {

// With so many lanes for each thread, an uneven share costs less than a barrier at each CMux. The usual
// 64-bit CMux is a tenth as long as the paper's, so its barriers weigh more.
template <typename Word>
constexpr size_t kEnoughLanes = kBitsOf<Word> == 64 ? 1 : 4;

void CheckCmuxShape(const Shape& shape, uint32_t torus_bits) {
  CheckShape(shape, torus_bits);
  if (shape.rotation != Rotation::kCmux) throw std::invalid_argument("this rotator does only CMuxes");
}

size_t GgswCopyDoubles(const Shape& shape) {
  if (shape.rotation != Rotation::kCmux) return 0;
  return shape.IsWide() ? LimbCmux::GgswDoubles(shape) : FftCmux::GgswDoubles(shape);
}

}  // namespace

template <typename Word>
class BlindRotatorOf<Word>::Impl {
 public:
  Impl(const Shape& shape, const uint64_t* bkntt, const void* copy, ThreadPool& pool)
      : shape_(shape),
        bkntt_(bkntt),
        copy_(static_cast<const double*>(copy)),
        ggsw_doubles_(GgswCopyDoubles(shape)),
        pool_(pool),
        integer_(shape, pool) {
    if (ggsw_doubles_ != 0) fft_.emplace(shape, pool);
  }

  // Cutting up a lane makes cores exchange their sums, so it is only for the few lanes that are left over
  // when every thread has the same number.
  void Run(const Lane* lanes, size_t count, size_t first, size_t last) {
    if (first > last || last > shape_.n) {
      throw std::invalid_argument("CMuxes [" + std::to_string(first) + ", " + std::to_string(last) +
                                  ") are not a range within the key's " + std::to_string(shape_.n));
    }
    const size_t threads = pool_.threads(), left_over = count % threads;
    const bool cuts = left_over != 0 && count < kEnoughLanes<Word> * threads;
    const size_t parts = cuts ? std::min(threads / left_over, fft_ ? fft_->max_parts() : threads) : 1;
    if (parts == 1) return RunWhole(lanes, count, first, last);
    for (size_t index = first; index < last; ++index) {
      RunWhole(lanes, count - left_over, index, index + 1);
      RunInParts(lanes + count - left_over, left_over, parts, index);
    }
  }

  uint64_t fallbacks() const { return fallbacks_; }
  uint64_t serial_cmuxes() const { return serial_cmuxes_; }

 private:
  using Fft = std::conditional_t<kBitsOf<Word> == 32, FftCmux, LimbCmux>;
  using Operands = std::vector<CmuxOperand<Word>>;

  // Each thread takes its own lanes through all the CMuxes, and waits for no other.
  void RunWhole(const Lane* lanes, size_t count, size_t first, size_t last) {
    std::vector<uint64_t> cmuxes(std::min<size_t>(count, pool_.threads()));
    pool_.Run(cmuxes.size(), [&](unsigned task) {
      const size_t start = count * task / cmuxes.size();
      Operands operands(count * (task + 1) / cmuxes.size() - start);
      for (size_t index = first; index < last; ++index) {
        Bind(operands, lanes + start, index);
        if (fft_) fft_->TryWhole(operands, copy_ + index * ggsw_doubles_, task);
        if (std::all_of(operands.begin(), operands.end(), [](const auto& one) { return one.done; })) continue;
        ThreadPool alone(1);
        IntegerCmux<Word> integer(shape_, alone);
        FallBack(operands, index, integer);
      }
      cmuxes[task] = operands.size() * (last - first);
    });
    if (count != 0) serial_cmuxes_ += *std::max_element(cmuxes.begin(), cmuxes.end());
  }

  void RunInParts(const Lane* lanes, size_t count, size_t parts, size_t index) {
    Operands operands(count);
    Bind(operands, lanes, index);
    if (fft_) fft_->TryInParts(operands, copy_ + index * ggsw_doubles_, parts);
    FallBack(operands, index, integer_);
    ++serial_cmuxes_;
  }

  static void Bind(Operands& operands, const Lane* lanes, size_t index) {
    for (size_t i = 0; i < operands.size(); ++i)
      operands[i] = {lanes[i].accumulator, lanes[i].rotations[index]};
  }

  void FallBack(const Operands& operands, size_t index, IntegerCmux<Word>& integer) {
    for (const CmuxOperand<Word>& operand : operands) {
      if (operand.done) continue;
      integer.Rotate(operand.accumulator, bkntt_ + index * shape_.GgswWords(), operand.rotation);
      ++fallbacks_;
    }
  }

  Shape shape_;
  const uint64_t* bkntt_;
  const double* copy_;
  size_t ggsw_doubles_;
  ThreadPool& pool_;
  IntegerCmux<Word> integer_;
  std::optional<Fft> fft_;
  std::atomic<uint64_t> fallbacks_{0};
  uint64_t serial_cmuxes_ = 0;
};

template <typename Word>
BlindRotatorOf<Word>::BlindRotatorOf(const Shape& shape, const uint64_t* bkntt, const void* copy,
                                     ThreadPool& pool) {
  CheckCmuxShape(shape, kBitsOf<Word>);
  impl_ = std::make_unique<Impl>(shape, bkntt, copy, pool);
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

template <typename Word>
uint64_t BlindRotatorOf<Word>::serial_cmuxes() const {
  return impl_->serial_cmuxes();
}

template class BlindRotatorOf<uint32_t>;
template class BlindRotatorOf<uint64_t>;

size_t KeyCopyBytes(const Shape& shape) { return shape.n * GgswCopyDoubles(shape) * sizeof(double); }

void MakeKeyCopy(void* copy, const Shape& shape, const uint64_t* bkntt, ThreadPool& pool,
                 const Checkpoint& checkpoint) {
  const size_t doubles = GgswCopyDoubles(shape);
  if (doubles == 0) return;
  CheckCmuxShape(shape, shape.torus_bits);
  const auto transform = shape.IsWide() ? LimbCmux::Transform : FftCmux::Transform;
  const size_t tasks = std::min<size_t>(pool.threads(), shape.n);
  pool.Run(tasks, [&](unsigned task) {
    const HugeBuffer scratch(size_t{3} * shape.N * sizeof(double));
    for (size_t index = shape.n * task / tasks; index < shape.n * (task + 1) / tasks; ++index) {
      if (checkpoint) checkpoint();
      transform(static_cast<double*>(copy) + index * doubles, bkntt + index * shape.GgswWords(),
                scratch.As<uint64_t>(), scratch.As<double>() + shape.N, shape);
    }
  });
}

bool StartsAsKeyCopy(const void* copy, const Shape& shape, const uint64_t* bkntt) {
  Shape start = shape;
  start.n = 1;
  const HugeBuffer expected(KeyCopyBytes(start));
  ThreadPool alone(1);
  MakeKeyCopy(expected.As<void>(), start, bkntt, alone);
  return expected.bytes() == 0 || std::memcmp(copy, expected.As<void>(), expected.bytes()) == 0;
}

}  // namespace torusdrive::kernels
