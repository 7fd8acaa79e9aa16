#include "systemc/kernels/shape.h"

#include <stdexcept>

#include "systemc/kernels/checks.h"

namespace torusdrive::kernels {
namespace {

using Reason = std::optional<std::string>;
using std::to_string;

Reason WhyOutOfRange(const std::string& name, uint32_t value, uint32_t max) {
  if (value >= 1 && value <= max) return std::nullopt;
  return name + " = " + to_string(value) + " is not from 1 to " + to_string(max);
}

Reason WhyBadRingDegree(size_t N) {
  if (N >= kMinRingDegree && N <= kMaxRingDegree && (N & (N - 1)) == 0) return std::nullopt;
  return "N = " + to_string(N) + " is not a power of two from " + to_string(kMinRingDegree) + " to " +
         to_string(kMaxRingDegree);
}

// The decomposition rounds on the first bit that it drops, so it has to drop one.
Reason WhyBadGadget(const std::string& prefix, uint32_t base_log, uint32_t levels) {
  const uint64_t bits = uint64_t{base_log} * levels;
  if (bits >= 1 && bits <= 31) return std::nullopt;
  return prefix + "base_log = " + to_string(base_log) + " and " + prefix + "levels = " + to_string(levels) +
         " cover " + to_string(bits) + " bits, but a gadget must cover from 1 to 31";
}

// A sum has rows * N terms, each a digit of up to 2^(base_log - 1) times a key coefficient of up to 2^31.
Reason WhySumsOverflow(const Shape& shape) {
  const uint64_t digit_total = uint64_t{shape.GgswRows()} * shape.N << (shape.base_log - 1);
  if (digit_total <= (kModulus / 2) >> 31) return std::nullopt;
  return "base_log = " + to_string(shape.base_log) + " is too large for levels = " + to_string(shape.levels) +
         ", k = " + to_string(shape.k) + " and N = " + to_string(shape.N) +
         ": the sums of an external product could pass p/2";
}

void ThrowIf(const Reason& reason) {
  if (reason) throw std::invalid_argument(*reason);
}

}  // namespace

std::optional<std::string> WhyUnsupported(const Shape& shape) {
  if (auto reason = WhyOutOfRange("n", shape.n, kMaxLweDimension)) return reason;
  if (auto reason = WhyBadRingDegree(shape.N)) return reason;
  if (auto reason = WhyOutOfRange("k", shape.k, kMaxRingMasks)) return reason;
  if (auto reason = WhyBadGadget("", shape.base_log, shape.levels)) return reason;
  if (auto reason = WhyBadGadget("ks_", shape.ks_base_log, shape.ks_levels)) return reason;
  return WhySumsOverflow(shape);
}

void CheckRingDegree(size_t N) { ThrowIf(WhyBadRingDegree(N)); }
void CheckGadget(uint32_t base_log, uint32_t levels) { ThrowIf(WhyBadGadget("", base_log, levels)); }
void CheckLaneCount(size_t lanes) {
  if (lanes > kMaxLanes) {
    throw std::invalid_argument("a batch has at most " + std::to_string(kMaxLanes) + " lanes, not " +
                                std::to_string(lanes));
  }
}

void CheckShape(const Shape& shape) { ThrowIf(WhyUnsupported(shape)); }

}  // namespace torusdrive::kernels
