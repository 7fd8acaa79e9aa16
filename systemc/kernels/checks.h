// Argument checks shared by the kernels. Each throws std::invalid_argument.
#pragma once

#include <cstddef>
#include <cstdint>

#include "systemc/protocol/shape.h"

namespace torusdrive::kernels {

template <typename Word>
inline constexpr int kBitsOf = 8 * sizeof(Word);

void CheckRingDegree(size_t N);
void CheckGadget(uint32_t base_log, uint32_t levels, uint32_t torus_bits);
void CheckShape(const Shape& shape, uint32_t torus_bits);
void CheckCircuitShape(const Shape& shape);

}  // namespace torusdrive::kernels
