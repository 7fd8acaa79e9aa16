// A key set as the engine computes with it: the kernels' shape, and the sizes in bytes that follow from it.
#pragma once

#include <algorithm>
#include <cstdint>

#include "systemc/kernels/shape.h"
#include "systemc/protocol/wire.h"

namespace torusdrive::engine {

inline kernels::Shape ShapeOf(const wire::KeySet& set) {
  kernels::Shape shape{set.lwe_dimension,    1U << set.log_polynomial_size,
                       set.glwe_dimension,   set.base_log,
                       set.levels,           set.ks_base_log,
                       set.ks_levels,        set.torus_bits,
                       set.circuit_base_log, set.circuit_levels,
                       set.private_base_log, set.private_levels};
  if (set.blind_rotation == wire::kRotationUnit) shape.rotation = kernels::Rotation::kUnit;
  if (set.blind_rotation == wire::kRotationFhew) shape.rotation = kernels::Rotation::kFhew;
  shape.unrolled = set.unrolling == 2;
  return shape;
}

// Sizes mean something only for a key set that some board could take.
struct Parameters : kernels::Shape {
  Parameters() : Shape{} {}
  explicit Parameters(const Shape& shape) : Shape(shape) {}
  explicit Parameters(const wire::KeySet& set) : Shape(ShapeOf(set)) {}

  // The 64-bit torus, on which the key switch comes first.
  bool IsWide() const { return torus_bits == 64; }
  unsigned LogN() const { return __builtin_ctz(N); }

  // Of a sample in a register.
  uint64_t SampleBytes() const { return RegisterWords() * WordBytes(); }
  // Of an accumulator or a test vector.
  uint64_t RingBytes() const { return AccumulatorWords() * WordBytes(); }
  // What one step reads of the BKNTT, and where that starts.
  uint64_t StepKeyBytes() const { return Terms() * GgswWords() * KeyWordBytes(); }
  uint64_t StepKeyStart(size_t step, uint32_t by) const { return KeyOffset(step, by) * KeyWordBytes(); }
  uint64_t SelectorBytes() const { return SelectorWords() * sizeof(uint64_t); }
  // What one private key switch makes.
  uint64_t SelectorLevelBytes() const { return (k + 1) * RingBytes(); }

  // By data id, from 1 to 3.
  uint64_t KeyBytes(uint32_t id) const {
    if (id == wire::kKskId) return KskWords() * WordBytes();
    return (id == wire::kBknttId ? BknttWords() : PrivateKeyWords()) * KeyWordBytes();
  }

  // The coefficients between the samples that a circuit bootstrap extracts.
  uint64_t ExtractionStride(uint64_t selectors) const {
    uint64_t stride = N;
    while (stride * selectors * circuit_levels > N) stride /= 2;
    return stride;
  }

  // Of a look-up's table.
  uint64_t TablePolynomials(uint64_t bits) const { return std::max<uint64_t>(1, (uint64_t{1} << bits) / N); }
  uint64_t TableBytes(uint64_t bits) const { return TablePolynomials(bits) * N * sizeof(uint64_t); }
};

}  // namespace torusdrive::engine
