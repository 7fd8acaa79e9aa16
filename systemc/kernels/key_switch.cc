// Key switching: one sweep over the key, bound by memory bandwidth.
#include <algorithm>
#include <type_traits>
#include <vector>

#include "systemc/kernels/checks.h"
#include "systemc/kernels/dispatch.h"
#include "systemc/kernels/operations.h"
#include "systemc/protocol/units.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "systemc/kernels/key_switch.cc"
#include <hwy/foreach_target.h>

#include "systemc/kernels/digits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace torusdrive::kernels::HWY_NAMESPACE {
namespace {

// Rows whose vectors stay in registers for all the lanes.
constexpr size_t kBlockRows = 8;

// `digits` has kBlockRows for each lane, `stride` apart. The sums are adjacent samples.
template <typename Word>
void SubtractBlock(Word* sums, size_t lanes, const Word* digits, size_t stride, const Word* rows,
                   size_t words) {
  ForEachVector<Word>(words, [=](auto d, size_t i) HWY_ATTR {
    hn::Vec<decltype(d)> key[kBlockRows];
#pragma GCC unroll 8
    for (size_t r = 0; r < kBlockRows; ++r) {
      key[r] = hn::LoadU(d, rows + r * words + i);
      // The next block, from front to back.
      __builtin_prefetch(rows + kBlockRows * (words + i) + r * hn::MaxLanes(d), 0, 2);
    }
    for (size_t lane = 0; lane < lanes; ++lane) {
      auto total = hn::LoadU(d, sums + lane * words + i);
#pragma GCC unroll 8
      for (size_t r = 0; r < kBlockRows; ++r)
        total = hn::Sub(total, hn::Mul(key[r], hn::Set(d, digits[lane * stride + r])));
      hn::StoreU(total, d, sums + lane * words + i);
    }
  });
}

// Subtracts from each lane's sum the key's rows for the mask words [first, last), each times its digit. Both
// are multiples of kBlockRows.
template <typename Word>
void SubtractRows(Word* sums, const KeySwitchLaneOf<Word>* lanes, size_t count, size_t first, size_t last,
                  const Word* ksk, const Shape& shape) {
  const hn::CappedTag<Word, 1> word_tag;
  const hn::CappedTag<std::make_signed_t<Word>, 1> digit_tag;
  const auto base_log = static_cast<int>(shape.ks_base_log);
  const auto levels = static_cast<int>(shape.ks_levels);
  const size_t words = shape.SampleWords(), rows = kBlockRows * levels;
  std::vector<Word> digits(count * rows);
  for (size_t start = first; start < last; start += kBlockRows) {
    Word* digit = digits.data();
    for (size_t lane = 0; lane < count; ++lane) {
      for (size_t i = start; i < start + kBlockRows; ++i) {
        auto rest = RoundForDigits(word_tag, hn::Set(word_tag, lanes[lane].extracted[i]), base_log * levels);
        for (int level = 0; level < levels; ++level)
          *digit++ = static_cast<Word>(hn::GetLane(TakeDigit(digit_tag, rest, base_log)));
      }
    }
    for (size_t row = 0; row < rows; row += kBlockRows)
      SubtractBlock(sums, count, &digits[row], rows, ksk + (start * levels + row) * words, words);
  }
}

}  // namespace
}  // namespace torusdrive::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace torusdrive::kernels {

template <typename Word>
void KeySwitchMany(const std::vector<KeySwitchLaneOf<Word>>& lanes, const Word* ksk, const Shape& shape,
                   ThreadPool& pool) {
  CheckShape(shape, kBitsOf<Word>);
  if (lanes.empty()) return;
  constexpr size_t kGroupLanes = 16, kMaxParts = 64;
  const size_t mask_words = shape.ExtractedWords() - 1, words = shape.SampleWords();
  // Each task takes a part of the key, for a group of lanes.
  const size_t groups = DivideUp(lanes.size(), kGroupLanes);
  size_t parts = 1;
  while (groups * parts < 2 * pool.threads() && parts < kMaxParts) parts *= 2;
  const auto first_lane = [&](size_t group) { return lanes.size() * group / groups; };
  std::vector<std::vector<Word>> sums(groups * parts);
  const auto subtract_rows = ACTIVE_KERNEL(SubtractRows<Word>);
  pool.Run(groups * parts, [&](unsigned task) {
    const size_t group = task / parts, part = task % parts, count = first_lane(group + 1) - first_lane(group);
    sums[task].resize(count * words);
    subtract_rows(sums[task].data(), &lanes[first_lane(group)], count, mask_words / parts * part,
                  mask_words / parts * (part + 1), ksk, shape);
  });
  pool.Run(groups, [&](unsigned group) {
    for (size_t lane = first_lane(group); lane < first_lane(group + 1); ++lane) {
      Word* out = lanes[lane].out;
      std::fill_n(out, shape.n, 0);
      out[shape.n] = lanes[lane].extracted[mask_words];
      for (size_t part = 0; part < parts; ++part)
        Add(out, out, &sums[group * parts + part][(lane - first_lane(group)) * words], words);
    }
  });
}

template void KeySwitchMany(const std::vector<KeySwitchLane>&, const uint32_t*, const Shape&, ThreadPool&);
template void KeySwitchMany(const std::vector<KeySwitchLane64>&, const uint64_t*, const Shape&, ThreadPool&);

}  // namespace torusdrive::kernels
#endif
