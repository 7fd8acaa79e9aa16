// The CMux by floating-point FFT: its copy of the key, its memory and its threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "systemc/kernels/fft_kernels.h"
#include "systemc/kernels/huge_buffer.h"
#include "systemc/kernels/shape.h"
#include "systemc/kernels/thread_pool.h"

namespace torusdrive::kernels {

class FftCmux {
 public:
  // Whether the guards would nearly always pass with a real key of this shape.
  static bool Suits(const Shape& shape);

  FftCmux(const Shape& shape, const uint64_t* bkntt, ThreadPool& pool, const Checkpoint& checkpoint = {});

  // out = in + GGSW `index` * (in * X^rotation - in). The two accumulators must not overlap.
  // Returns false, with nothing of use in `out`, if a guard doubts the result.
  bool TryRun(uint32_t* out, const uint32_t* in, size_t index, uint32_t rotation);

 private:
  void MakeWorkspaces();
  void TransformKey(const uint64_t* bkntt, const Checkpoint& checkpoint);
  bool TransformGgsw(double* out, const uint64_t* ggsw, uint64_t* residues, double* scratch) const;

  Shape shape_;
  ThreadPool& pool_;
  FftKernels kernels_;
  HugeBuffer key_;
  std::vector<uint8_t> is_32_bit_;  // For each GGSW. Not vector<bool>, since threads fill it in.
  HugeBuffer workspace_memory_;
  std::vector<FftWorkspace> workspaces_;  // One for each task of a CMux.
};

}  // namespace torusdrive::kernels
