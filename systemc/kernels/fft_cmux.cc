#include "systemc/kernels/fft_cmux.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>

#include "systemc/kernels/operations.h"

namespace torusdrive::kernels {
namespace {

// With fewer digits than this to transform, a task takes less time than handing it to another core.
constexpr size_t kMinTaskDigits = 8192;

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
      max_parts_(std::clamp<size_t>(shape.GgswRows() * shape.N / kMinTaskDigits, 1, shape.GgswRows())),
      // The last row is only ever prefetched.
      key_((shape.BknttWords() + shape.AccumulatorWords()) * sizeof(double)),
      is_32_bit_(shape.n) {
  MakeWorkspaces();
  TransformKey(bkntt, checkpoint);
}

void FftCmux::MakeWorkspaces() {
  const size_t tasks = std::min<size_t>(pool_.threads(), kMaxLanes * max_parts_);
  const size_t doubles = shape_.AccumulatorWords() + shape_.N + shape_.N / 2;
  const size_t bytes = tasks * doubles * sizeof(double);
  workspace_memory_ = HugeBuffer(bytes + 2 * kHugePageBytes);
  auto* next = workspace_memory_.FromHugePage<double>();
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

void FftCmux::TryRun(Operand* operands, size_t count, size_t index) {
  if (is_32_bit_[index] == 0) return;
  const double* ggsw = key_.As<double>() + index * shape_.GgswWords();
  // Cutting up a lane makes cores exchange their sums, so it is only for the lanes that are left over
  // when every thread has the same number.
  const size_t left_over = count % workspaces_.size();
  const size_t parts = left_over == 0 ? 1 : std::min(workspaces_.size() / left_over, max_parts_);
  const size_t whole = parts == 1 ? count : count - left_over;
  RunWhole(operands, whole, ggsw);
  if (whole < count) RunInParts(operands + whole, left_over, parts, ggsw);
}

void FftCmux::RunWhole(Operand* operands, size_t count, const double* ggsw) {
  const size_t tasks = std::min(count, workspaces_.size());
  pool_.Run(tasks, [&](unsigned task) {
    const FftWorkspace& workspace = workspaces_[task];
    for (size_t lane = task; lane < count; lane += tasks) {
      Operand& operand = operands[lane];
      kernels_.multiply_rows(workspace, ggsw, 0, shape_.GgswRows(), operand.accumulator, operand.rotation,
                             shape_);
      bool passed = true;
      for (size_t column = 0; column <= shape_.k; ++column) {
        passed &= kernels_.add_column(operand.accumulator, column, &workspace, 1, workspace.spectrum, shape_);
      }
      Settle(operand, passed, &workspace, 1);
    }
  });
}

void FftCmux::RunInParts(Operand* operands, size_t count, size_t parts, const double* ggsw) {
  const size_t rows = shape_.GgswRows();
  pool_.Run(count * parts, [&](unsigned task) {
    const Operand& operand = operands[task / parts];
    const size_t part = task % parts;
    kernels_.multiply_rows(workspaces_[task], ggsw, rows * part / parts, rows * (part + 1) / parts,
                           operand.accumulator, operand.rotation, shape_);
  });

  const size_t columns = shape_.k + 1;
  const size_t finishers = std::min(parts, columns);
  std::array<std::atomic<bool>, kMaxLanes> doubted{};
  pool_.Run(count * finishers, [&](unsigned task) {
    const size_t lane = task / finishers;
    const size_t finisher = task % finishers;
    const FftWorkspace* workspaces = &workspaces_[lane * parts];
    for (size_t column = finisher; column < columns; column += finishers) {
      if (!kernels_.add_column(operands[lane].accumulator, column, workspaces, parts,
                               workspaces[finisher].spectrum, shape_)) {
        doubted[lane] = true;
      }
    }
  });
  for (size_t lane = 0; lane < count; ++lane) {
    Settle(operands[lane], !doubted[lane], &workspaces_[lane * parts], parts);
  }
}

// Taking a doubted product back off the accumulator is rare, and saves every other CMux a copy.
void FftCmux::Settle(Operand& operand, bool passed, const FftWorkspace* workspaces, size_t parts) const {
  operand.done = passed;
  if (passed) return;
  for (size_t column = 0; column <= shape_.k; ++column) {
    kernels_.undo_column(operand.accumulator, column, workspaces, parts, workspaces->spectrum, shape_);
  }
}

}  // namespace torusdrive::kernels
