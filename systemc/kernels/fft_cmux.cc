#include "systemc/kernels/fft_cmux.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "systemc/kernels/operations.h"

namespace torusdrive::kernels {
namespace {

// With fewer digits than this to transform, a task takes less time than handing it to another core.
constexpr size_t kMinTaskDigits = 8192;

constexpr size_t kHugePageBytes = size_t{2} << 20;

}  // namespace

bool FftCmux::Suits(const Shape& shape) {
  // A coefficient is a sum of products of uniform digits and uniform key words.
  const auto terms = static_cast<double>(shape.GgswRows() * shape.N);
  const double deviation = std::ldexp(std::sqrt(terms) / 12, static_cast<int>(shape.base_log) + 32);
  return 8 * deviation <= kMagnitudeLimit;
}

FftCmux::FftCmux(const Shape& shape, const uint64_t* bkntt, ThreadPool& pool, const Checkpoint& checkpoint)
    : shape_(shape),
      pool_(pool),
      kernels_(FftKernelsAt(ActiveSimdLevel())),
      // The last row is only ever prefetched.
      key_((shape.BknttWords() + shape.AccumulatorWords()) * sizeof(double)),
      is_32_bit_(shape.n) {
  MakeWorkspaces();
  TransformKey(bkntt, checkpoint);
}

void FftCmux::MakeWorkspaces() {
  const size_t rows = shape_.GgswRows();
  const size_t tasks =
      std::clamp<size_t>(rows * shape_.N / kMinTaskDigits, 1, std::min<size_t>(pool_.threads(), rows));
  const size_t doubles = shape_.AccumulatorWords() + shape_.N + shape_.N / 2;
  // Within a huge page the arrays cover the second-level cache evenly, where scattered pages would collide.
  // The slack lets them start on one.
  const size_t bytes = tasks * doubles * sizeof(double);
  workspace_memory_ = HugeBuffer(bytes + 2 * kHugePageBytes);
  auto* next = workspace_memory_.As<double>();
  next += -reinterpret_cast<uintptr_t>(next) % kHugePageBytes / sizeof(double);
  for (size_t task = 0; task < tasks; ++task, next += doubles) {
    double* spectrum = next + shape_.AccumulatorWords();
    workspaces_.push_back({next, spectrum, reinterpret_cast<int32_t*>(spectrum + shape_.N)});
  }
}

void FftCmux::TransformKey(const uint64_t* bkntt, const Checkpoint& checkpoint) {
  std::atomic<size_t> next{0};
  pool_.Run(pool_.threads(), [&](unsigned) {
    const HugeBuffer residues(shape_.N * sizeof(uint64_t));
    const HugeBuffer scratch(shape_.N * sizeof(double));
    for (size_t index = next++; index < shape_.n; index = next++) {
      if (checkpoint) checkpoint();
      const size_t start = index * shape_.GgswWords();
      is_32_bit_[index] = TransformGgsw(key_.As<double>() + start, bkntt + start, residues.As<uint64_t>(),
                                        scratch.As<double>());
    }
  });
}

bool FftCmux::TransformGgsw(double* out, const uint64_t* ggsw, uint64_t* residues, double* scratch) const {
  const size_t columns = shape_.k + 1;
  for (size_t level = 0; level < shape_.levels; ++level) {
    for (size_t polynomial = 0; polynomial < columns; ++polynomial) {
      double* row = out + (polynomial * shape_.levels + level) * shape_.AccumulatorWords();
      for (size_t column = 0; column < columns; ++column, ggsw += shape_.N) {
        std::copy_n(ggsw, shape_.N, residues);
        InverseNtt(residues, shape_.N);
        if (!kernels_.transform_key(row, column, residues, scratch, shape_)) return false;
      }
    }
  }
  return true;
}

bool FftCmux::TryRun(uint32_t* out, const uint32_t* in, size_t index, uint32_t rotation) {
  if (is_32_bit_[index] == 0) return false;
  const double* ggsw = key_.As<double>() + index * shape_.GgswWords();
  const size_t rows = shape_.GgswRows();
  const size_t tasks = workspaces_.size();
  pool_.Run(tasks, [&](unsigned task) {
    kernels_.multiply_rows(workspaces_[task], ggsw, rows * task / tasks, rows * (task + 1) / tasks, in,
                           rotation, shape_);
  });

  const size_t columns = shape_.k + 1;
  const size_t finishers = std::min(tasks, columns);
  std::atomic<bool> passed{true};
  pool_.Run(finishers, [&](unsigned task) {
    for (size_t column = task; column < columns; column += finishers) {
      if (!kernels_.finish_column(out, in, column, workspaces_.data(), tasks, workspaces_[task].spectrum,
                                  shape_)) {
        passed = false;
      }
    }
  });
  return passed;
}

}  // namespace torusdrive::kernels
