#include "systemc/kernels/fft_cmux.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "systemc/kernels/operations.h"

namespace torusdrive::kernels {
namespace {

// With fewer digits than this to transform, a task takes less time than handing it to another core.
constexpr size_t kMinTaskDigits = 8192;
// With more parts than this, adding up their sums takes longer than they save.
constexpr size_t kMaxParts = 5;

// Starts a GGSW that is not one of a 32-bit key. No spectrum has it.
constexpr double kUnfit = 0x1p1000;

}  // namespace

size_t FftCmux::GgswDoubles(const Shape& shape) {
  // A coefficient is a sum of products of uniform digits and uniform key words.
  const auto terms = static_cast<double>(shape.GgswRows() * shape.N);
  const double deviation = std::ldexp(std::sqrt(terms) / 12, static_cast<int>(shape.base_log) + 32);
  return 8 * deviation <= kMagnitudeLimit ? shape.GgswWords() : 0;
}

void FftCmux::Transform(double* out, const uint64_t* ggsw, uint64_t* residues, double* scratch,
                        const Shape& shape) {
  const FftKernels kernels = FftKernelsAt(ActiveSimdLevel());
  const size_t columns = shape.k + 1;
  bool fits = true;
  for (size_t level = 0; level < shape.levels; ++level) {
    for (size_t polynomial = 0; polynomial < columns; ++polynomial) {
      double* row = out + (polynomial * shape.levels + level) * shape.AccumulatorWords();
      for (size_t column = 0; column < columns; ++column, ggsw += shape.N) {
        std::copy_n(ggsw, shape.N, residues);
        InverseNtt(residues, shape.N);
        fits &= kernels.transform_key(row, column, residues, scratch, shape);
      }
    }
  }
  if (!fits) out[0] = kUnfit;
}

FftCmux::FftCmux(const Shape& shape, ThreadPool& pool)
    : shape_(shape), pool_(pool), kernels_(FftKernelsAt(ActiveSimdLevel())) {
  const size_t doubles = shape_.AccumulatorWords() + shape_.N + shape_.N / 2;
  workspace_memory_ = HugeBuffer(pool.threads() * doubles * sizeof(double) + 2 * kHugePageBytes);
  auto* next = workspace_memory_.FromHugePage<double>();
  for (size_t thread = 0; thread < pool.threads(); ++thread, next += doubles) {
    double* spectrum = next + shape_.AccumulatorWords();
    workspaces_.push_back({next, spectrum, reinterpret_cast<int32_t*>(spectrum + shape_.N)});
  }
}

size_t FftCmux::max_parts() const {
  const size_t rows = shape_.GgswRows();
  return std::clamp<size_t>(rows * shape_.N / kMinTaskDigits, 1, std::min(rows, kMaxParts));
}

void FftCmux::TryWhole(std::vector<Operand>& operands, const double* ggsw, size_t thread) const {
  if (ggsw[0] == kUnfit) return;
  const FftWorkspace& workspace = workspaces_[thread];
  for (Operand& operand : operands) {
    kernels_.multiply_rows(workspace, ggsw, 0, shape_.GgswRows(), operand.accumulator, operand.rotation,
                           shape_);
    bool passed = true;
    for (size_t column = 0; column <= shape_.k; ++column) {
      passed &= kernels_.add_column(operand.accumulator, column, &workspace, 1, workspace.spectrum, shape_);
    }
    Settle(operand, passed, &workspace, 1);
  }
}

void FftCmux::TryInParts(std::vector<Operand>& operands, const double* ggsw, size_t parts) const {
  if (ggsw[0] == kUnfit) return;
  const size_t rows = shape_.GgswRows(), count = operands.size();
  pool_.Run(count * parts, [&](unsigned task) {
    const Operand& operand = operands[task / parts];
    const size_t part = task % parts;
    kernels_.multiply_rows(workspaces_[task], ggsw, rows * part / parts, rows * (part + 1) / parts,
                           operand.accumulator, operand.rotation, shape_);
  });

  const size_t columns = shape_.k + 1;
  const size_t finishers = std::min(parts, columns);
  std::vector<std::atomic<bool>> doubted(count);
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
