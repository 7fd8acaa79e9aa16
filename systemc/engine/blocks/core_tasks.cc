#include "systemc/engine/blocks/core_tasks.h"

#include <algorithm>

#include "systemc/engine/units.h"
#include "systemc/kernels/fhew_steps.h"

namespace torusdrive::engine {
namespace {

using Op = rtl::CoreOperation;

rtl::Ring RingOf(const kernels::Shape& shape) {
  const unsigned log_n = __builtin_ctz(shape.N);
  return shape.IsFhew() ? rtl::Ring{log_n, kernels::kFhewModulus, kernels::kFhewPsi}
                        : rtl::RingOf(rtl::kGoldilocks, log_n);
}

}  // namespace

CoreTasks::CoreTasks(const rtl::CoreSpec& spec, const kernels::Shape& shape)
    : width_(spec.polynomials), shape_(shape), ring_(RingOf(shape)) {}

template <typename Word, typename Convert>
Polynomials CoreTasks::Read(const void* words, size_t count, Convert convert) const {
  Polynomials polynomials(count, rtl::Polynomial(shape_.N));
  for (size_t i = 0; words != nullptr && i < count; ++i) {
    const Word* first = static_cast<const Word*>(words) + i * shape_.N;
    std::transform(first, first + shape_.N, polynomials[i].begin(), convert);
  }
  return polynomials;
}

Polynomials CoreTasks::Residues(const uint64_t* words, size_t count) const {
  return Read<uint64_t>(words, count, [](uint64_t word) { return std::min(word, word - rtl::kGoldilocks); });
}

// The core takes a word of the 32-bit torus in the top half.
Polynomials CoreTasks::ReadAccumulator(const void* words) const {
  if (shape_.torus_bits == 64) return Read<uint64_t>(words, shape_.k + 1, [](uint64_t word) { return word; });
  return Read<uint32_t>(words, shape_.k + 1,
                        [&](uint64_t word) { return shape_.IsFhew() ? word : word << 32; });
}

// FHEW's comes from an inverse transform, and so is N times too large.
void CoreTasks::WriteAccumulator(void* words, const Polynomials& accumulator) const {
  const uint64_t scale = ring_.Invert(shape_.N);
  for (size_t i = 0; i < shape_.AccumulatorWords(); ++i) {
    const uint64_t word = accumulator[i / shape_.N][i % shape_.N];
    if (shape_.torus_bits == 64) {
      static_cast<uint64_t*>(words)[i] = word;
    } else {
      static_cast<uint32_t*>(words)[i] = shape_.IsFhew() ? ring_.Multiply(word, scale) : word >> 32;
    }
  }
}

Tasks CoreTasks::Each(Op operation, const Polynomials& data, const Polynomials& operands) const {
  Tasks tasks(DivideUp(data.size(), width_), {operation});
  const rtl::Polynomial zeros(shape_.N);
  for (size_t i = 0; i < tasks.size() * width_; ++i) {
    tasks[i / width_].data.push_back(i < data.size() ? data[i] : zeros);
    if (!operands.empty()) tasks[i / width_].operands.push_back(i < data.size() ? operands[i] : zeros);
  }
  return tasks;
}

Tasks CoreTasks::Loads(const Polynomials& accumulator, unsigned first_slot) const {
  Tasks tasks = Each(Op::kLoad, accumulator);
  for (rtl::Task& task : tasks) task.slot = first_slot++;
  return tasks;
}

Tasks CoreTasks::Stores() const {
  Tasks tasks;
  for (unsigned slot = 0; slot * width_ <= shape_.k; ++slot) tasks.push_back({Op::kStore, slot});
  return tasks;
}

rtl::Task CoreTasks::Step(const void* key, uint64_t rotation) const {
  rtl::Task task{Op::kStep};
  task.word = {{static_cast<uint16_t>(rotation), static_cast<uint16_t>(rotation >> 16)},
               static_cast<uint8_t>(shape_.base_log),
               static_cast<uint8_t>(shape_.levels),
               static_cast<uint8_t>(shape_.k),
               shape_.torus_bits == 64,
               shape_.unrolled};
  const size_t count = shape_.Terms() * shape_.GgswWords() / shape_.N;
  const auto fhew = [](uint32_t word) { return (word & kernels::kFhewKeyMask) % kernels::kFhewModulus; };
  task.operands =
      shape_.IsFhew() ? Read<uint32_t>(key, count, fhew) : Residues(static_cast<const uint64_t*>(key), count);
  return task;
}

}  // namespace torusdrive::engine
