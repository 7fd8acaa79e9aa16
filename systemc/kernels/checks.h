// Argument checks shared by the kernels. Each throws std::invalid_argument.
#pragma once

#include <cstddef>
#include <cstdint>

#include "systemc/kernels/shape.h"

namespace torusdrive::kernels {

void CheckRingDegree(size_t N);
void CheckGadget(uint32_t base_log, uint32_t levels);
void CheckLaneCount(size_t lanes);
void CheckShape(const Shape& shape);

}  // namespace torusdrive::kernels
