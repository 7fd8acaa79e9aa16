// The vector code of the floating-point CMux on the 64-bit torus.
//
// A key coefficient is too long for a double's exact products, so it is cut into signed limbs. Each limb has
// its own spectrum and its own exact sum, and the sums are put together modulo p.
//
// A spectrum is N doubles, aligned to 64 bytes, in an order that only the SIMD level that made it knows. The
// transformed key lists a GGSW by column. A column has a spectrum for each limb and row, interleaved so that
// it is read from front to back.
#pragma once

#include <cstddef>
#include <cstdint>

#include "systemc/kernels/prefetcher.h"
#include "systemc/kernels/simd.h"
#include "systemc/protocol/shape.h"

namespace torusdrive::kernels {

inline constexpr size_t kMinLimbs = 3;
inline constexpr size_t kMaxLimbs = 4;

// The guards pass a limb's sums only below this.
inline constexpr double kLimbSumLimit = 0x1p46;

// The place of a limb's lowest bit. For limb `limbs` it is 64.
constexpr int LimbShift(size_t limb, size_t limbs) { return static_cast<int>(64 * limb / limbs); }

inline constexpr size_t kLimbGapDoubles = 128;

// Each `scratch` has N + kLimbGapDoubles doubles for each limb.
struct LimbKernels {
  // Writes the spectra of one row in a column of the key, from N residues modulo p, which it overwrites.
  void (*transform_key)(double* column, size_t row, uint64_t* residues, double* scratch, const Shape& shape);

  // Writes the spectra of the digits of in * X^rotation - in, for one polynomial. Those of the next level
  // lie k + 1 spectra further on, as a GGSW's rows do.
  void (*transform_digits)(double* spectra, const uint64_t* in, uint32_t rotation, double* scratch,
                           const Shape& shape, Prefetcher& prefetcher);

  // Adds the product of all the rows' spectra with a column of the key to one polynomial. Returns whether the
  // guards pass.
  bool (*add_column)(uint64_t* polynomial, const double* spectra, const double* column, double* scratch,
                     const Shape& shape, Prefetcher& prefetcher);
};

LimbKernels LimbKernelsAt(SimdLevel level, size_t limbs, size_t N);

}  // namespace torusdrive::kernels
