// The CMux by floating-point FFT: its form of the key, its memory and its threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "systemc/kernels/fft_kernels.h"
#include "systemc/kernels/huge_buffer.h"
#include "systemc/kernels/thread_pool.h"
#include "systemc/protocol/shape.h"

namespace torusdrive::kernels {

// One lane's part in a CMux.
template <typename Word>
struct CmuxOperand {
  Word* accumulator;
  uint32_t rotation;
  bool done = false;
};

// A CMux is accumulator += GGSW * (accumulator * X^rotation - accumulator). If a guard doubts the result, the
// operand is left as it was. Otherwise `done` is set.
class FftCmux {
 public:
  using Operand = CmuxOperand<uint32_t>;

  // The size of a transformed GGSW, or 0 unless the guards would nearly always pass with a real key.
  static size_t GgswDoubles(const Shape& shape);
  // `residues` has room for N words, and `scratch` for 2N.
  static void Transform(double* out, const uint64_t* ggsw, uint64_t* residues, double* scratch,
                        const Shape& shape);

  FftCmux(const Shape& shape, ThreadPool& pool);

  // The most threads that one lane's CMux is worth cutting up for.
  size_t max_parts() const;

  // On the calling thread, in the memory of one of the pool's. Meanwhile it may prefetch the next GGSW.
  void TryWhole(std::vector<Operand>& operands, const double* ggsw, size_t thread) const;
  // On `parts` of the pool's threads for each operand.
  void TryInParts(std::vector<Operand>& operands, const double* ggsw, size_t parts) const;

 private:
  void Settle(Operand& operand, bool passed, const FftWorkspace* workspaces, size_t parts) const;

  Shape shape_;
  ThreadPool& pool_;
  FftKernels kernels_;
  HugeBuffer workspace_memory_;
  std::vector<FftWorkspace> workspaces_;  // One for each thread.
};

}  // namespace torusdrive::kernels
