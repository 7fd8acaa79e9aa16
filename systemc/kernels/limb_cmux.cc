#include "systemc/kernels/limb_cmux.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <vector>

#include "systemc/kernels/operations.h"

namespace torusdrive::kernels {
namespace {

// Below this, a polynomial's part of a CMux takes less time than handing it to another core.
constexpr size_t kMinSharedRingDegree = 2048;

// A CMux prefetches this much of the next one's GGSW, so that the stream from memory stays ahead.
constexpr size_t kLookAheadDoubles = 4096;

}  // namespace

size_t LimbCmux::Limbs(const Shape& shape) {
  // The digits are taken from 32-bit numbers.
  if (shape.base_log * shape.levels > 31) return 0;
  const auto terms = static_cast<double>(shape.GgswRows() * shape.N);
  for (size_t limbs = kMinLimbs; limbs <= kMaxLimbs; ++limbs) {
    // A coefficient is a sum of products of uniform digits and uniform limbs, of which the last is widest.
    const int bits = static_cast<int>(shape.base_log) + 64 - LimbShift(limbs - 1, limbs);
    if (8 * std::ldexp(std::sqrt(terms) / 12, bits) <= kLimbSumLimit) return limbs;
  }
  return 0;
}

LimbCmux::LimbCmux(const Shape& shape, const uint64_t* bkntt, ThreadPool& pool, const Checkpoint& checkpoint)
    : shape_(shape),
      pool_(pool),
      limbs_(Limbs(shape)),
      kernels_(LimbKernelsAt(ActiveSimdLevel(), limbs_)),
      tasks_(std::min<size_t>(pool.threads(), kMaxLanes * (shape.k + 1))),
      // The end is only ever prefetched.
      key_((limbs_ * shape.BknttWords() + 2 * kLookAheadDoubles) * sizeof(double)),
      workspaces_(tasks_ * TaskDoubles() * sizeof(double) + 2 * kHugePageBytes) {
  TransformKey(bkntt, checkpoint);
}

double* LimbCmux::Column(size_t index, size_t column) const {
  return key_.As<double>() + (index * (shape_.k + 1) + column) * ColumnDoubles();
}

double* LimbCmux::Spectra(size_t task) const {
  return workspaces_.FromHugePage<double>() + task * TaskDoubles();
}

void LimbCmux::TransformKey(const uint64_t* bkntt, const Checkpoint& checkpoint) {
  const size_t columns = shape_.k + 1;
  std::atomic<size_t> next{0};
  pool_.Run(tasks_, [&](unsigned task) {
    const HugeBuffer buffer(shape_.N * sizeof(uint64_t));
    auto* residues = buffer.As<uint64_t>();
    for (size_t index = next++; index < shape_.n; index = next++) {
      if (checkpoint) checkpoint();
      for (size_t i = 0; i < shape_.GgswRows() * columns; ++i) {
        std::copy_n(bkntt + index * shape_.GgswWords() + i * shape_.N, shape_.N, residues);
        InverseNtt(residues, shape_.N);
        kernels_.transform_key(Column(index, i % columns), i / columns, residues, Scratch(task), shape_);
      }
    }
  });
}

void LimbCmux::TryRun(Operand* operands, size_t count, size_t index) {
  // Without a rotation every digit is 0, and so is the product, whatever the key.
  std::array<Operand*, kMaxLanes> busy{};
  size_t lanes = 0;
  for (Operand* operand = operands; operand != operands + count; ++operand) {
    operand->done = operand->rotation % (2 * shape_.N) == 0;
    if (!operand->done) busy[lanes++] = operand;
  }
  const size_t left_over = shape_.N < kMinSharedRingDegree ? 0 : lanes % tasks_;
  const size_t parts = left_over == 0 ? 1 : std::min<size_t>(tasks_ / left_over, shape_.k + 1);
  const size_t whole = parts == 1 ? lanes : lanes - left_over;
  RunWhole(busy.data(), whole, index);
  if (whole < lanes) RunInParts(busy.data() + whole, left_over, parts, index);
}

void LimbCmux::RunWhole(Operand* const* operands, size_t count, size_t index) {
  const size_t tasks = std::min(count, tasks_);
  pool_.Run(tasks, [&](unsigned task) {
    Prefetcher prefetcher{Column(index, 0) + kLookAheadDoubles, Column(index + 1, 0) + kLookAheadDoubles};
    for (size_t lane = task; lane < count; lane += tasks) {
      Operand& operand = *operands[lane];
      for (size_t i = 0; i <= shape_.k; ++i) TransformDigits(operand, i, task, task, prefetcher);
      bool passed = true;
      for (size_t i = 0; i <= shape_.k; ++i) passed &= AddColumn(operand, index, i, task, task, prefetcher);
      Settle(operand, passed, index, task);
    }
  });
}

// Each task keeps the same polynomials in both steps, so cores exchange only the digits' spectra.
void LimbCmux::RunInParts(Operand* const* operands, size_t count, size_t parts, size_t index) {
  pool_.Run(count * parts, [&](unsigned task) {
    const size_t part = task % parts;
    Prefetcher prefetcher{Column(index, part), Column(index, part + 1)};
    for (size_t i = part; i <= shape_.k; i += parts) {
      TransformDigits(*operands[task / parts], i, task - part, task, prefetcher);
    }
  });
  std::array<std::atomic<bool>, kMaxLanes> doubted{};
  pool_.Run(count * parts, [&](unsigned task) {
    const size_t part = task % parts;
    for (size_t i = part; i <= shape_.k; i += parts) {
      Prefetcher prefetcher{Column(index, i) + shape_.levels * shape_.N, Column(index, i + 1)};
      if (!AddColumn(*operands[task / parts], index, i, task - part, task, prefetcher)) {
        doubted[task / parts] = true;
      }
    }
  });
  for (size_t lane = 0; lane < count; ++lane) Settle(*operands[lane], !doubted[lane], index, lane * parts);
}

// A lane's spectra are those of the task `owner`.
void LimbCmux::TransformDigits(const Operand& operand, size_t polynomial, size_t owner, size_t task,
                               Prefetcher& prefetcher) const {
  const size_t start = polynomial * shape_.N;
  kernels_.transform_digits(Spectra(owner) + start, operand.accumulator + start, operand.rotation,
                            Scratch(task), shape_, prefetcher);
}

bool LimbCmux::AddColumn(const Operand& operand, size_t index, size_t column, size_t owner, size_t task,
                         Prefetcher& prefetcher) const {
  return kernels_.add_column(operand.accumulator + column * shape_.N, Spectra(owner), Column(index, column),
                             Scratch(task), shape_, prefetcher);
}

void LimbCmux::Settle(Operand& operand, bool passed, size_t index, size_t owner) const {
  operand.done = passed;
  if (passed) return;
  // The same code on the same spectra rounds in the same way, so this is just what was added.
  std::vector<uint64_t> product(shape_.AccumulatorWords());
  Prefetcher idle;
  for (size_t i = 0; i <= shape_.k; ++i) AddColumn({product.data(), 0}, index, i, owner, owner, idle);
  Sub(operand.accumulator, operand.accumulator, product.data(), product.size());
}

}  // namespace torusdrive::kernels
