// The CMux modulo p, which defines the result for every key.
#pragma once

#include <cstdint>
#include <vector>

#include "systemc/kernels/shape.h"
#include "systemc/kernels/thread_pool.h"

namespace torusdrive::kernels {

class IntegerCmux {
 public:
  IntegerCmux(const Shape& shape, ThreadPool& pool);

  // out = in + ggsw * (in * X^rotation - in). The two accumulators must not overlap.
  void Run(uint32_t* out, const uint32_t* in, const uint64_t* ggsw, uint32_t rotation);

 private:
  Shape shape_;
  ThreadPool& pool_;
  std::vector<uint64_t> digits_;    // [rows][N]
  std::vector<uint64_t> products_;  // [k + 1][N]
  std::vector<uint64_t> sums_;      // [k + 1][N]
};

}  // namespace torusdrive::kernels
