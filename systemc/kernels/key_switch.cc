// Key switching: one sweep over the key, bound by memory bandwidth.
#include <algorithm>
#include <type_traits>
#include <vector>

#include "systemc/kernels/checks.h"
#include "systemc/kernels/dispatch.h"
#include "systemc/kernels/operations.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "systemc/kernels/key_switch.cc"
#include <hwy/foreach_target.h>

#include "systemc/kernels/digits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace torusdrive::kernels::HWY_NAMESPACE {
namespace {

// Rows that are read side by side, to keep several streams from memory in flight.
constexpr size_t kBatchRows = 8;

template <typename Word>
struct Batch {
  const Word* rows[kBatchRows];
  Word digits[kBatchRows];
};

template <typename Word>
void SubtractBatch(Word* sum, const Batch<Word>& batch, size_t words) {
  ForEachVector<Word>(words, [sum, batch](auto d, size_t i) HWY_ATTR {
    auto total = hn::LoadU(d, sum + i);
    for (size_t r = 0; r < kBatchRows; ++r) {
      total = hn::Sub(total, hn::Mul(hn::LoadU(d, batch.rows[r] + i), hn::Set(d, batch.digits[r])));
    }
    hn::StoreU(total, d, sum + i);
  });
}

// Subtracts from each lane's sum the key's rows for the mask words [first, last), each times its digit.
// The sums are adjacent samples. Lanes keep in step, so a row is still in the cache when the next needs it.
template <typename Word>
void SubtractRows(Word* sums, const std::vector<KeySwitchLaneOf<Word>>& lanes, size_t first, size_t last,
                  const Word* ksk, const Shape& shape) {
  const hn::CappedTag<Word, 1> word_tag;
  const hn::CappedTag<std::make_signed_t<Word>, 1> digit_tag;
  const auto base_log = static_cast<int>(shape.ks_base_log);
  const auto levels = static_cast<int>(shape.ks_levels);
  const size_t words = shape.SampleWords();
  Batch<Word> batches[kMaxLanes]{};
  size_t filled[kMaxLanes]{};
  for (size_t i = first; i < last; ++i) {
    for (size_t lane = 0; lane < lanes.size(); ++lane) {
      Batch<Word>& batch = batches[lane];
      size_t& count = filled[lane];
      const Word* row = ksk + i * levels * words;
      auto rest = RoundForDigits(word_tag, hn::Set(word_tag, lanes[lane].extracted[i]), base_log * levels);
      for (int level = 0; level < levels; ++level, row += words) {
        batch.rows[count] = row;
        batch.digits[count] = static_cast<Word>(hn::GetLane(TakeDigit(digit_tag, rest, base_log)));
        // A zero digit's row is never read.
        if (batch.digits[count] != 0 && ++count == kBatchRows) {
          SubtractBatch(sums + lane * words, batch, words);
          count = 0;
        }
      }
    }
  }
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    Batch<Word>& batch = batches[lane];
    std::fill(batch.rows + filled[lane], batch.rows + kBatchRows, ksk);
    std::fill(batch.digits + filled[lane], batch.digits + kBatchRows, 0);
    SubtractBatch(sums + lane * words, batch, words);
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
  CheckLaneCount(lanes.size());
  const size_t mask_words = shape.ExtractedWords() - 1;
  const size_t words = shape.SampleWords();
  // More tasks than threads, so that a thread with less of a CPU takes fewer of them.
  const unsigned tasks = std::min(4 * pool.threads(), ThreadPool::kMaxTasks);
  // A page between the tasks' sums stops one core from prefetching lines that another is writing.
  const size_t stride = lanes.size() * words + 4096 / sizeof(Word);
  std::vector<Word> sums(tasks * stride);
  const auto subtract_rows = ACTIVE_KERNEL(SubtractRows<Word>);
  pool.Run(tasks, [&](unsigned task) {
    subtract_rows(&sums[task * stride], lanes, mask_words * task / tasks, mask_words * (task + 1) / tasks,
                  ksk, shape);
  });
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    Word* out = lanes[lane].out;
    std::fill_n(out, shape.n, 0);
    out[shape.n] = lanes[lane].extracted[mask_words];
    for (unsigned task = 0; task < tasks; ++task) Add(out, out, &sums[task * stride + lane * words], words);
  }
}

template void KeySwitchMany(const std::vector<KeySwitchLane>&, const uint32_t*, const Shape&, ThreadPool&);
template void KeySwitchMany(const std::vector<KeySwitchLane64>&, const uint64_t*, const Shape&, ThreadPool&);

}  // namespace torusdrive::kernels
#endif
