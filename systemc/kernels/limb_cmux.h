// The 64-bit CMux by floating-point FFT: its form of the key, its memory and its threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "systemc/kernels/fft_cmux.h"
#include "systemc/kernels/huge_buffer.h"
#include "systemc/kernels/limb_kernels.h"
#include "systemc/kernels/thread_pool.h"
#include "systemc/protocol/shape.h"

namespace torusdrive::kernels {

// As FftCmux.
class LimbCmux {
 public:
  using Operand = CmuxOperand<uint64_t>;

  static size_t GgswDoubles(const Shape& shape);
  static void Transform(double* out, const uint64_t* ggsw, uint64_t* residues, double* scratch,
                        const Shape& shape);

  LimbCmux(const Shape& shape, ThreadPool& pool);

  size_t max_parts() const;

  void TryWhole(std::vector<Operand>& operands, const double* ggsw, size_t thread) const;
  void TryInParts(std::vector<Operand>& operands, const double* ggsw, size_t parts) const;

 private:
  void TransformDigits(const Operand& operand, size_t polynomial, size_t owner, size_t thread,
                       Prefetcher& prefetcher) const;
  bool AddColumn(const Operand& operand, const double* ggsw, size_t column, size_t owner, size_t thread,
                 Prefetcher& prefetcher) const;
  void Settle(Operand& operand, bool passed, const double* ggsw, size_t owner) const;

  // Each thread has a spectrum for every row, and scratch.
  size_t ThreadDoubles() const {
    return shape_.GgswRows() * shape_.N + limbs_ * (shape_.N + kLimbGapDoubles);
  }
  size_t ColumnDoubles() const { return limbs_ * shape_.GgswRows() * shape_.N; }
  double* Spectra(size_t thread) const {
    return workspaces_.FromHugePage<double>() + thread * ThreadDoubles();
  }
  double* Scratch(size_t thread) const { return Spectra(thread) + shape_.GgswRows() * shape_.N; }

  Shape shape_;
  ThreadPool& pool_;
  size_t limbs_;
  LimbKernels kernels_;
  HugeBuffer workspaces_;
};

}  // namespace torusdrive::kernels
