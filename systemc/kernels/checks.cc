#include "systemc/kernels/checks.h"

#include <stdexcept>
#include <string>

namespace torusdrive::kernels {
namespace {

void ThrowIf(const Text& reason) {
  if (!reason.empty()) throw std::invalid_argument(std::string(reason.view()));
}

}  // namespace

void CheckRingDegree(size_t N) { ThrowIf(WhyBadRingDegree(N)); }

void CheckGadget(uint32_t base_log, uint32_t levels, uint32_t torus_bits) {
  ThrowIf(WhyBadGadget("", base_log, levels, torus_bits));
}

void CheckShape(const Shape& shape, uint32_t torus_bits) {
  ThrowIf(WhyUnsupported(shape));
  if (shape.torus_bits != torus_bits)
    ThrowIf(Text("torus_bits = {} does not go with words of {} bits", shape.torus_bits, torus_bits));
}

void CheckCircuitShape(const Shape& shape) {
  CheckShape(shape, 64);
  if (!shape.HasCircuitBootstrap())
    ThrowIf(Text("circuit_levels = 0, so the shape has no circuit bootstrapping"));
}

}  // namespace torusdrive::kernels
