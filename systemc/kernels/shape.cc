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
Reason WhyBadGadget(const std::string& prefix, uint32_t base_log, uint32_t levels, uint32_t torus_bits) {
  const uint64_t bits = uint64_t{base_log} * levels;
  if (bits >= 1 && bits < torus_bits) return WhyOutOfRange(prefix + "base_log", base_log, kMaxDigitBits);
  return prefix + "base_log = " + to_string(base_log) + " and " + prefix + "levels = " + to_string(levels) +
         " cover " + to_string(bits) + " bits, but a gadget must cover from 1 to " +
         to_string(torus_bits - 1);
}

Reason WhyBadCircuitGadgets(const Shape& shape) {
  if ((shape.circuit_base_log | shape.circuit_levels | shape.private_base_log | shape.private_levels) == 0) {
    return std::nullopt;
  }
  if (shape.torus_bits != 64) return "torus_bits = 32 has no circuit bootstrapping, so its gadgets must be 0";
  if (auto reason = WhyBadGadget("circuit_", shape.circuit_base_log, shape.circuit_levels, 64)) return reason;
  return WhyBadGadget("private_", shape.private_base_log, shape.private_levels, 64);
}

// A sum has rows * N terms, each a digit of up to 2^(base_log - 1) times a key coefficient of up to 2^31.
// UNIT adds two such sums for each of its terms.
Reason WhySumsOverflow(const Shape& shape) {
  const uint64_t sums = shape.rotation == Rotation::kUnit ? 2 * shape.Terms() : 1;
  const uint64_t digit_total = sums * shape.GgswRows() * shape.N << (shape.base_log - 1);
  if (digit_total <= (kModulus / 2) >> 31) return std::nullopt;
  return "base_log = " + to_string(shape.base_log) + " is too large for levels = " + to_string(shape.levels) +
         ", k = " + to_string(shape.k) + " and N = " + to_string(shape.N) +
         ": the sums of an external product could pass p/2";
}

Reason WhyBadRotation(const Shape& shape) {
  if (shape.unrolled && (shape.rotation != Rotation::kUnit || shape.n % 2 != 0))
    return "unrolling needs UNIT's blind rotation and an even n";
  if (shape.rotation != Rotation::kCmux && (shape.torus_bits != 32 || shape.k != 1))
    return "the blind rotations of UNIT and FHEW need the 32-bit torus and k = 1";
  if (shape.IsFhew() &&
      (shape.N != kFhewRingDegree || shape.base_log != kFhewBaseLog || shape.levels != kFhewLevels)) {
    return "FHEW's blind rotation needs N = 1024, base_log = 7 and levels = 4";
  }
  return std::nullopt;
}

void ThrowIf(const Reason& reason) {
  if (reason) throw std::invalid_argument(*reason);
}

}  // namespace

std::optional<std::string> WhyUnsupported(const Shape& shape) {
  const uint32_t width = shape.torus_bits;
  if (width != 32 && width != 64) return "torus_bits = " + to_string(width) + " is neither 32 nor 64";
  if (auto reason = WhyOutOfRange("n", shape.n, kMaxLweDimension)) return reason;
  if (auto reason = WhyBadRingDegree(shape.N)) return reason;
  if (auto reason = WhyOutOfRange("k", shape.k, kMaxRingMasks)) return reason;
  if (auto reason = WhyBadGadget("", shape.base_log, shape.levels, width)) return reason;
  if (auto reason = WhyBadGadget("ks_", shape.ks_base_log, shape.ks_levels, width)) return reason;
  if (auto reason = WhyBadCircuitGadgets(shape)) return reason;
  if (auto reason = WhyBadRotation(shape)) return reason;
  // The 64-bit torus is scaled to p, so its sums are meant to wrap.
  return width == 32 ? WhySumsOverflow(shape) : std::nullopt;
}

void CheckRingDegree(size_t N) { ThrowIf(WhyBadRingDegree(N)); }
void CheckGadget(uint32_t base_log, uint32_t levels, uint32_t torus_bits) {
  ThrowIf(WhyBadGadget("", base_log, levels, torus_bits));
}
void CheckLaneCount(size_t lanes) {
  if (lanes > kMaxLanes) {
    throw std::invalid_argument("a batch has at most " + std::to_string(kMaxLanes) + " lanes, not " +
                                std::to_string(lanes));
  }
}

void CheckShape(const Shape& shape, uint32_t torus_bits) {
  ThrowIf(WhyUnsupported(shape));
  if (shape.torus_bits != torus_bits) {
    ThrowIf("torus_bits = " + to_string(shape.torus_bits) + " does not go with words of " +
            to_string(torus_bits) + " bits");
  }
}

void CheckCircuitShape(const Shape& shape) {
  CheckShape(shape, 64);
  if (!shape.HasCircuitBootstrap()) ThrowIf("circuit_levels = 0, so the shape has no circuit bootstrapping");
}

}  // namespace torusdrive::kernels
