#include "systemc/kernels/fft_kernels.h"

#include <algorithm>

#include "systemc/kernels/dispatch.h"
#include "systemc/kernels/operations.h"

#ifdef __FAST_MATH__
#error "-ffast-math would remove the rounding and the guard on it"
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "systemc/kernels/fft_kernels.cc"
#include <hwy/foreach_target.h>

#include "systemc/kernels/digits-inl.h"
#include "systemc/kernels/fft-inl.h"
#include "systemc/kernels/modular-inl.h"

HWY_BEFORE_NAMESPACE();
namespace torusdrive::kernels::HWY_NAMESPACE {
namespace {

// The top three stages cut a spectrum into blocks that fit the first-level cache. Block b is at node 8 + b.
using TopRadix = Radix<3>;
constexpr size_t kBlocks = TopRadix::kSize;

// The top pass reads 16 slices of a polynomial, whose addresses would all fall in one cache set. So the
// remainders are stored in tiles, each with one cache line from every slice.
constexpr size_t kSlices = 2 * kBlocks;
constexpr size_t kLineWords = 16;
constexpr size_t kTileWords = kSlices * kLineWords;

// Adding this rounds a number below 2^51 to an integer, and leaves that in the low bits of the sum.
constexpr double kRoundingBias = 0x1.8p52;

constexpr hn::ScalableTag<uint32_t> kWordTag;
constexpr hn::ScalableTag<int32_t> kDigitTag;
constexpr hn::RebindToUnsigned<Tag> kBitsTag;

size_t SpectrumVectors(const Shape& shape) { return shape.N / kVectorDoubles; }

// Where spectrum `column` has the leaf that starts at `position`, in a key row or in a task's sums.
HWY_INLINE size_t InterleavedPosition(size_t position, size_t column, size_t columns) {
  return position * columns + column * kLeafVectors;
}

HWY_INLINE size_t LeafNode(size_t vectors, size_t position) { return (vectors + position) / 2; }

bool TransformKey(double* row, size_t column, const uint64_t* residues, double* scratch, const Shape& shape) {
  const size_t vectors = SpectrumVectors(shape);
  const size_t half = shape.N / 2;
  // The key carries the inverse transform's factor.
  const Reals scale = hn::Set(kTag, 1.0 / static_cast<double>(half));
  Reals largest = hn::Zero(kTag);
  const auto load = [&](size_t index) HWY_ATTR {
    const auto centred = Centre(kBitsTag, hn::LoadU(kBitsTag, residues + index));
    const Reals value = hn::ConvertTo(kTag, hn::BitCast(hn::RebindToSigned<Tag>(), centred));
    largest = hn::Max(largest, hn::Abs(value));
    return hn::Mul(value, scale);
  };
  for (size_t i = 0; i < vectors; ++i) StorePoints({load(i * kLanes), load(half + i * kLanes)}, scratch, i);

  const FftTwiddles& twiddles = FftTwiddles::Get();
  Prefetcher idle;
  MiddlePasses<true>(scratch, vectors, 1, 1, idle);
  for (size_t position = 0; position < vectors; position += kLeafVectors) {
    Points leaf[kLeafVectors];
    LoadEvery(leaf, scratch, position);
    LeafStages<true>(leaf, twiddles, LeafNode(vectors, position));
    StoreEvery(leaf, row, InterleavedPosition(position, column, shape.k + 1));
  }
  return hn::AllTrue(kTag, hn::Le(largest, hn::Set(kTag, 0x1p31)));
}

// Sets the remainders to those of in * X^rotation - in, with the digits below `level` taken off.
void StartDigits(const FftWorkspace& workspace, const uint32_t* in, uint32_t rotation, size_t level,
                 const Shape& shape) {
  // The spectrum is free between rows, and Highway's loads and stores may alias any type.
  auto* rotated = reinterpret_cast<uint32_t*>(workspace.spectrum);
  RingRot(rotated, in, shape.N, rotation);
  const auto base_log = static_cast<int>(shape.base_log);
  const auto bits = static_cast<int>(shape.base_log * shape.levels);
  const size_t slice_words = shape.N / kSlices;
  int32_t* out = workspace.remainders;
  for (size_t offset = 0; offset < slice_words; offset += kLineWords) {
    for (size_t slice = 0; slice < kSlices; ++slice) {
      for (size_t word = 0; word < kLineWords; word += kLanesOf<uint32_t>, out += kLanesOf<uint32_t>) {
        const size_t i = slice * slice_words + offset + word;
        const auto difference = hn::Sub(hn::Load(kWordTag, rotated + i), hn::LoadU(kWordTag, in + i));
        auto rest = RoundForDigits(kWordTag, difference, bits);
        for (size_t skipped = 0; skipped < level; ++skipped) TakeDigit(kDigitTag, rest, base_log);
        hn::Store(rest, kDigitTag, out);
      }
    }
  }
}

// Takes the next digit off every remainder, and runs the top stages on those digits.
HWY_NOINLINE void TopPassOnDigits(const FftWorkspace& workspace, const Shape& shape,
                                  Prefetcher& shared_prefetcher) {
  const hn::Rebind<int32_t, Tag> narrow;
  const TopRadix radix = TopRadix::At(FftTwiddles::Get(), 1);
  const auto base_log = static_cast<int>(shape.base_log);
  const size_t block_vectors = SpectrumVectors(shape) / kBlocks;
  double* spectrum = workspace.spectrum;
  int32_t* tile = workspace.remainders;
  Prefetcher prefetcher = shared_prefetcher;
  for (size_t position = 0; position < block_vectors; tile += kTileWords) {
    alignas(64) int32_t digits[kTileWords];
    for (size_t i = 0; i < kTileWords; i += kLanesOf<int32_t>) {
      auto rest = hn::Load(kDigitTag, tile + i);
      hn::Store(TakeDigit(kDigitTag, rest, base_log), kDigitTag, digits + i);
      hn::Store(rest, kDigitTag, tile + i);
    }
    for (size_t word = 0; word < kLineWords; word += kLanes, ++position) {
      Points points[kBlocks];
#pragma GCC unroll 8
      for (size_t b = 0; b < kBlocks; ++b) {
        points[b] = {hn::PromoteTo(kTag, hn::Load(narrow, digits + b * kLineWords + word)),
                     hn::PromoteTo(kTag, hn::Load(narrow, digits + (kBlocks + b) * kLineWords + word))};
      }
      prefetcher.Advance<kBlocks * kLanes>();
      radix.Apply<true>(points);
#pragma GCC unroll 8
      for (size_t b = 0; b < kBlocks; ++b) StorePoints(points[b], spectrum, b * block_vectors + position);
    }
  }
  shared_prefetcher = prefetcher;
}

// Ends the transform of the vectors [first, last), and adds their products with a key row to the sums.
template <bool kFirstRow>
HWY_NOINLINE void MultiplyLeaves(const FftWorkspace& workspace, const double* row, size_t first, size_t last,
                                 const Shape& shape, Prefetcher& shared_prefetcher) {
  const FftTwiddles& twiddles = FftTwiddles::Get();
  const size_t vectors = SpectrumVectors(shape);
  const size_t columns = shape.k + 1;
  const double* spectrum = workspace.spectrum;
  double* sums = workspace.sums;
  Prefetcher prefetcher = shared_prefetcher;
  for (size_t position = first; position < last; position += kLeafVectors) {
    Points leaf[kLeafVectors];
    LoadEvery(leaf, spectrum, position);
    prefetcher.Advance<kLeafVectors * kLanes>();
    LeafStages<true>(leaf, twiddles, LeafNode(vectors, position));
    for (size_t column = 0; column < columns; ++column) {
      const size_t at = InterleavedPosition(position, column, columns);
#pragma GCC unroll 4
      for (size_t i = 0; i < kLeafVectors; ++i) {
        PrefetchPoints(row, at + i + kLookAheadVectors);
        PrefetchPoints(sums, at + i + kLookAheadVectors);
        const Points sum = kFirstRow ? Points{hn::Zero(kTag), hn::Zero(kTag)} : LoadPoints(sums, at + i);
        StorePoints(TimesPlus(leaf[i], LoadPoints(row, at + i), sum), sums, at + i);
      }
    }
  }
  shared_prefetcher = prefetcher;
}

void MultiplyRows(const FftWorkspace& workspace, const double* ggsw, size_t first, size_t last,
                  const uint32_t* in, uint32_t rotation, const Shape& shape) {
  const size_t row_doubles = shape.AccumulatorWords();
  const size_t block_vectors = SpectrumVectors(shape) / kBlocks;
  Prefetcher prefetcher{ggsw, ggsw};
  for (size_t index = first; index < last; ++index) {
    const size_t level = index % shape.levels;
    if (index == first || level == 0) {
      StartDigits(workspace, in + index / shape.levels * shape.N, rotation, level, shape);
    }
    const double* row = ggsw + index * row_doubles;
    prefetcher = {std::max(prefetcher.next, row), row + row_doubles};
    TopPassOnDigits(workspace, shape, prefetcher);
    const auto multiply_leaves = index == first ? MultiplyLeaves<true> : MultiplyLeaves<false>;
    for (size_t block = 0; block < kBlocks; ++block) {
      const size_t start = block * block_vectors;
      MiddlePasses<true>(workspace.spectrum + start * kVectorDoubles, block_vectors, kBlocks + block, 1,
                         prefetcher);
      multiply_leaves(workspace, row, start, start + block_vectors, shape, prefetcher);
    }
  }
}

// Adds the rounded coefficients to `words`, or subtracts them. Returns whether the guards pass.
template <bool kAdd>
bool RoundInto(uint32_t* words, const double* coefficients, const Shape& shape) {
  const hn::Rebind<uint32_t, Tag> narrow;
  const Reals bias = hn::Set(kTag, kRoundingBias);
  const auto add = [&](Reals value, size_t index) HWY_ATTR {
    const Reals biased = hn::Add(value, bias);
    const auto wrapped = hn::TruncateTo(narrow, hn::BitCast(kBitsTag, biased));
    const auto old = hn::LoadU(narrow, words + index);
    hn::StoreU(kAdd ? hn::Add(old, wrapped) : hn::Sub(old, wrapped), narrow, words + index);
    return hn::Abs(hn::Sub(value, hn::Sub(biased, bias)));
  };
  const size_t half = shape.N / 2;
  Reals magnitude = hn::Zero(kTag);
  Reals distance = hn::Zero(kTag);
  for (size_t i = 0; i < half; i += kLanes) {
    const Points points = LoadPoints(coefficients, i / kLanes);
    magnitude = hn::Max(magnitude, hn::Max(hn::Abs(points.re), hn::Abs(points.im)));
    distance = hn::Max(distance, hn::Max(add(points.re, i), add(points.im, half + i)));
  }
  return hn::AllTrue(kTag, hn::Lt(magnitude, hn::Set(kTag, kMagnitudeLimit))) &&
         hn::AllTrue(kTag, hn::Lt(distance, hn::Set(kTag, kRoundingLimit)));
}

// Never inlined: an undo must see the same roundings as the addition, so both run the same instructions.
HWY_NOINLINE void InvertColumn(double* scratch, size_t column, const FftWorkspace* workspaces, size_t tasks,
                               const Shape& shape) {
  const FftTwiddles& twiddles = FftTwiddles::Get();
  const size_t vectors = SpectrumVectors(shape);
  const size_t block_vectors = vectors / kBlocks;
  const size_t columns = shape.k + 1;
  Prefetcher idle;
  for (size_t block = 0; block < kBlocks; ++block) {
    const size_t start = block * block_vectors;
    for (size_t position = start; position < start + block_vectors; position += kLeafVectors) {
      const size_t at = InterleavedPosition(position, column, columns);
      Points leaf[kLeafVectors];
      LoadEvery(leaf, workspaces[0].sums, at);
      for (size_t task = 1; task < tasks; ++task) {
#pragma GCC unroll 4
        for (size_t i = 0; i < kLeafVectors; ++i)
          leaf[i] = Plus(leaf[i], LoadPoints(workspaces[task].sums, at + i));
      }
      LeafStages<false>(leaf, twiddles, LeafNode(vectors, position));
      StoreEvery(leaf, scratch, position);
    }
    MiddlePasses<false>(scratch + start * kVectorDoubles, block_vectors, kBlocks + block, 1, idle);
  }
  Pass<false, 3>(scratch, vectors, 1, 1, idle);
}

bool AddColumn(uint32_t* accumulator, size_t column, const FftWorkspace* workspaces, size_t tasks,
               double* scratch, const Shape& shape) {
  InvertColumn(scratch, column, workspaces, tasks, shape);
  return RoundInto<true>(accumulator + column * shape.N, scratch, shape);
}

void UndoColumn(uint32_t* accumulator, size_t column, const FftWorkspace* workspaces, size_t tasks,
                double* scratch, const Shape& shape) {
  InvertColumn(scratch, column, workspaces, tasks, shape);
  RoundInto<false>(accumulator + column * shape.N, scratch, shape);
}

FftKernels Kernels() { return {TransformKey, MultiplyRows, AddColumn, UndoColumn}; }

}  // namespace
}  // namespace torusdrive::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace torusdrive::kernels {

FftKernels FftKernelsAt(SimdLevel level) { return KERNEL_AT(level, Kernels)(); }

}  // namespace torusdrive::kernels
#endif
