#include "systemc/kernels/limb_cmux.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <vector>

#include "systemc/kernels/operations.h"

namespace torusdrive::kernels {
namespace {

// Below this, a polynomial's part of a CMux takes less time than handing it to another core.
constexpr size_t kMinSharedRingDegree = 2048;

// The fewest limbs with which the guards would nearly always pass, or 0 if there is no such number.
size_t Limbs(const Shape& shape) {
  // The digits are taken from 32-bit numbers.
  if (shape.base_log * shape.levels > 31) return 0;
  const auto terms = static_cast<double>(shape.GgswRows() * shape.N);
  for (size_t limbs = kMinLimbs; limbs <= kMaxLimbs; ++limbs) {
    // A coefficient is a sum of products of uniform digits and uniform limbs, of which the last is widest.
    const int bits = static_cast<int>(shape.base_log) + 64 - LimbShift(limbs - 1, limbs);
    if (8 * std::ldexp(std::sqrt(terms) / 12, bits) <= kLimbSumLimit) return limbs;
  }
  return 0;
}

}  // namespace

size_t LimbCmux::GgswDoubles(const Shape& shape) { return Limbs(shape) * shape.GgswWords(); }

void LimbCmux::Transform(double* out, const uint64_t* ggsw, uint64_t* residues, double* scratch,
                         const Shape& shape) {
  const LimbKernels kernels = LimbKernelsAt(ActiveSimdLevel(), Limbs(shape), shape.N);
  const size_t columns = shape.k + 1;
  for (size_t i = 0; i < shape.GgswRows() * columns; ++i) {
    std::copy_n(ggsw + i * shape.N, shape.N, residues);
    InverseNtt(residues, shape.N);
    kernels.transform_key(out + i % columns * GgswDoubles(shape) / columns, i / columns, residues, scratch,
                          shape);
  }
}

LimbCmux::LimbCmux(const Shape& shape, ThreadPool& pool)
    : shape_(shape),
      pool_(pool),
      limbs_(Limbs(shape)),
      kernels_(LimbKernelsAt(ActiveSimdLevel(), limbs_, shape.N)),
      workspaces_(pool.threads() * ThreadDoubles() * sizeof(double) + 2 * kHugePageBytes) {}

size_t LimbCmux::max_parts() const { return shape_.N < kMinSharedRingDegree ? 1 : shape_.k + 1; }

// Each lane prefetches its share of the next GGSW, so that the stream from memory is slow and even.
void LimbCmux::TryWhole(std::vector<Operand>& operands, const double* ggsw, size_t thread) const {
  const size_t doubles = (shape_.k + 1) * ColumnDoubles();
  Prefetcher prefetcher = Prefetcher::SharedBy(operands.size(), ggsw + doubles, doubles);
  for (Operand& operand : operands) {
    // Without a rotation every digit is 0, and so is the product, whatever the key.
    operand.done = operand.rotation % (2 * shape_.N) == 0;
    if (operand.done) continue;
    for (size_t i = 0; i <= shape_.k; ++i) TransformDigits(operand, i, thread, thread, prefetcher);
    bool passed = true;
    for (size_t i = 0; i <= shape_.k; ++i) passed &= AddColumn(operand, ggsw, i, thread, thread, prefetcher);
    Settle(operand, passed, ggsw, thread);
  }
}

// Each task keeps the same polynomials in both steps, so cores exchange only the digits' spectra.
void LimbCmux::TryInParts(std::vector<Operand>& operands, const double* ggsw, size_t parts) const {
  const size_t count = operands.size();
  const auto column = [&](size_t i) { return ggsw + i * ColumnDoubles(); };
  pool_.Run(count * parts, [&](unsigned task) {
    const size_t part = task % parts;
    Prefetcher prefetcher{column(part), column(part + 1)};
    for (size_t i = part; i <= shape_.k; i += parts) {
      TransformDigits(operands[task / parts], i, task - part, task, prefetcher);
    }
  });
  std::vector<std::atomic<bool>> doubted(count);
  pool_.Run(count * parts, [&](unsigned task) {
    const size_t part = task % parts;
    for (size_t i = part; i <= shape_.k; i += parts) {
      Prefetcher prefetcher{column(i) + shape_.levels * shape_.N, column(i + 1)};
      if (!AddColumn(operands[task / parts], ggsw, i, task - part, task, prefetcher)) {
        doubted[task / parts] = true;
      }
    }
  });
  for (size_t lane = 0; lane < count; ++lane) Settle(operands[lane], !doubted[lane], ggsw, lane * parts);
}

// A lane's spectra are those of the thread `owner`.
void LimbCmux::TransformDigits(const Operand& operand, size_t polynomial, size_t owner, size_t thread,
                               Prefetcher& prefetcher) const {
  const size_t start = polynomial * shape_.N;
  kernels_.transform_digits(Spectra(owner) + start, operand.accumulator + start, operand.rotation,
                            Scratch(thread), shape_, prefetcher);
}

bool LimbCmux::AddColumn(const Operand& operand, const double* ggsw, size_t column, size_t owner,
                         size_t thread, Prefetcher& prefetcher) const {
  return kernels_.add_column(operand.accumulator + column * shape_.N, Spectra(owner),
                             ggsw + column * ColumnDoubles(), Scratch(thread), shape_, prefetcher);
}

void LimbCmux::Settle(Operand& operand, bool passed, const double* ggsw, size_t owner) const {
  operand.done = passed;
  if (passed) return;
  // The same code on the same spectra rounds in the same way, so this is just what was added.
  std::vector<uint64_t> product(shape_.AccumulatorWords());
  Prefetcher idle;
  for (size_t i = 0; i <= shape_.k; ++i) AddColumn({product.data(), 0}, ggsw, i, owner, owner, idle);
  Sub(operand.accumulator, operand.accumulator, product.data(), product.size());
}

}  // namespace torusdrive::kernels
