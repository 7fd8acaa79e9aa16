// The private key switch: one sweep over PrvKSKNTT, bound by memory bandwidth.
//
// A key word is (high + 2^31) 2^32 + (low + 2^31), for two signed halves. Their products with the digits add
// up as plain integers, which are reduced modulo p only when they could overflow, and at the end.
#include <algorithm>
#include <atomic>
#include <vector>

#include "systemc/kernels/checks.h"
#include "systemc/kernels/dispatch.h"
#include "systemc/kernels/huge_buffer.h"
#include "systemc/kernels/operations.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "systemc/kernels/private_key_switch.cc"
#include <hwy/foreach_target.h>

#include "systemc/kernels/modular-inl.h"

HWY_BEFORE_NAMESPACE();
namespace torusdrive::kernels::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<uint64_t> kTag;
constexpr hn::ScalableTag<int64_t> kSumTag;
constexpr size_t kLanes = kLanesOf<uint64_t>;
using Sums = hn::Vec<decltype(kSumTag)>;

constexpr uint64_t kHalvesBias = 0x8000'0000'8000'0000;

// Rows that are read side by side, to keep several streams from memory in flight.
constexpr size_t kBatchRows = 8;
constexpr size_t kLookAheadWords = 64;

// The product of the lanes' low halves, as signed numbers.
HWY_INLINE Sums MulHalves(Sums a, Sums b) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(kSumTag, int64_t{static_cast<int32_t>(a.raw)} * static_cast<int32_t>(b.raw));
#else
  const hn::ScalableTag<int32_t> halves;
  return hn::MulEven(hn::BitCast(halves, a), hn::BitCast(halves, b));
#endif
}

// Adds kRows rows of the key, times each sample's digits. `sums` is i64[words / kLanes][samples][2][kLanes],
// and `digits` is i64[kRows][samples].
template <size_t kRows>
void AddRows(int64_t* sums, const uint64_t* key, size_t stride, size_t words, const int64_t* digits,
             size_t samples) {
  for (size_t i = 0; i < words; i += kLanes) {
    Sums low[kRows];
    Sums high[kRows];
#pragma GCC unroll 8
    for (size_t row = 0; row < kRows; ++row) {
      const size_t ahead = i + kLookAheadWords;
      __builtin_prefetch(key + row * stride + (ahead < words ? ahead : i));
      const auto halves = hn::Xor(hn::LoadU(kTag, key + row * stride + i), hn::Set(kTag, kHalvesBias));
      low[row] = hn::BitCast(kSumTag, halves);
      high[row] = hn::BitCast(kSumTag, hn::ShiftRight<32>(halves));
    }
    for (size_t sample = 0; sample < samples; ++sample, sums += 2 * kLanes) {
      Sums low_sum = hn::LoadU(kSumTag, sums);
      Sums high_sum = hn::LoadU(kSumTag, sums + kLanes);
#pragma GCC unroll 8
      for (size_t row = 0; row < kRows; ++row) {
        const Sums digit = hn::Set(kSumTag, digits[row * samples + sample]);
        low_sum = hn::Add(low_sum, MulHalves(low[row], digit));
        high_sum = hn::Add(high_sum, MulHalves(high[row], digit));
      }
      hn::StoreU(low_sum, kSumTag, sums);
      hn::StoreU(high_sum, kSumTag, sums + kLanes);
    }
  }
}

// Subtracts one sample's sums from `out` modulo p, with the bias that goes with digits of this total.
void SubtractSums(uint64_t* out, const int64_t* sums, size_t words, size_t samples, int64_t digit_total) {
  const auto bias = MulMod(kTag, ResidueOf(kTag, hn::Set(kSumTag, digit_total)), hn::Set(kTag, kHalvesBias));
  for (size_t i = 0; i < words; i += kLanes, sums += samples * 2 * kLanes) {
    const auto low = AddMod(kTag, ResidueOf(kTag, hn::LoadU(kSumTag, sums)), bias);
    const auto high =
        MulMod(kTag, ResidueOf(kTag, hn::LoadU(kSumTag, sums + kLanes)), hn::Set(kTag, uint64_t{1} << 32));
    hn::StoreU(SubMod(kTag, hn::LoadU(kTag, out + i), AddMod(kTag, low, high)), kTag, out + i);
  }
}

// Makes one polynomial of every lane's output. `digits` is i64[rows][lanes], and `sums` has room for
// 2N words for each lane.
void SwitchPolynomial(const std::vector<KeySwitchLane64>& lanes, size_t polynomial, const uint64_t* key,
                      const int64_t* digits, int64_t* sums, const Shape& shape) {
  const size_t N = shape.N;
  const size_t samples = lanes.size();
  const size_t stride = shape.AccumulatorWords();
  const size_t rows = shape.ExtractedWords() * shape.private_levels;
  key += polynomial / (shape.k + 1) * rows * stride + polynomial % (shape.k + 1) * N;
  for (const KeySwitchLane64& lane : lanes) std::fill_n(lane.out + polynomial * N, N, 0);

  // A product is at most 2^(30 + private_base_log), so this many stay within 2^62.
  const size_t safe_rows = size_t{1} << (32 - shape.private_base_log);
  for (size_t first = 0; first < rows; first += safe_rows) {
    const size_t last = std::min(first + safe_rows, rows);
    std::fill_n(sums, 2 * N * samples, 0);
    size_t row = first;
    for (; row + kBatchRows <= last; row += kBatchRows) {
      AddRows<kBatchRows>(sums, key + row * stride, stride, N, digits + row * samples, samples);
    }
    for (; row < last; ++row)
      AddRows<1>(sums, key + row * stride, stride, N, digits + row * samples, samples);
    for (size_t sample = 0; sample < samples; ++sample) {
      int64_t total = 0;
      for (row = first; row < last; ++row) total += digits[row * samples + sample];
      SubtractSums(lanes[sample].out + polynomial * N, sums + sample * 2 * kLanes, N, samples, total);
    }
  }
}

}  // namespace
}  // namespace torusdrive::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace torusdrive::kernels {
namespace {

// Signed, by the key's rows and then by lane.
std::vector<int64_t> PrivateDigits(const std::vector<KeySwitchLane64>& lanes, const Shape& shape) {
  const size_t words = shape.ExtractedWords();
  const size_t levels = shape.private_levels;
  std::vector<int64_t> digits(words * levels * lanes.size());
  std::vector<uint64_t> residues(levels * words);
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    Decompose(residues.data(), lanes[lane].extracted, words, shape.private_base_log, shape.private_levels);
    for (size_t row = 0; row < words * levels; ++row) {
      const uint64_t residue = residues[row % levels * words + row / levels];
      digits[row * lanes.size() + lane] =
          static_cast<int64_t>(residue > kModulus / 2 ? residue - kModulus : residue);
    }
  }
  return digits;
}

}  // namespace

void PrivateKeySwitch(const std::vector<KeySwitchLane64>& lanes, const uint64_t* key, const Shape& shape,
                      ThreadPool& pool, const Checkpoint& checkpoint) {
  CheckCircuitShape(shape);
  if (lanes.empty()) return;
  const std::vector<int64_t> digits = PrivateDigits(lanes, shape);
  const size_t polynomials = (size_t{shape.k} + 1) * (shape.k + 1);
  const auto switch_polynomial = ACTIVE_KERNEL(SwitchPolynomial);
  std::atomic<size_t> next{0};
  pool.Run(std::min<size_t>(pool.threads(), polynomials), [&](unsigned) {
    const HugeBuffer sums(2 * lanes.size() * shape.N * sizeof(int64_t));
    for (size_t polynomial = next++; polynomial < polynomials; polynomial = next++) {
      if (checkpoint) checkpoint();
      switch_polynomial(lanes, polynomial, key, digits.data(), sums.As<int64_t>(), shape);
    }
  });
}

}  // namespace torusdrive::kernels
#endif
