#include "systemc/platform/bootstraps.h"

#include <algorithm>

#include "systemc/kernels/fhew_steps.h"
#include "systemc/kernels/operations.h"
#include "systemc/kernels/packs.h"

namespace torusdrive::engine {
namespace {

template <typename Word>
class Batch {
 public:
  Batch(const BootstrapKeys& keys, const std::vector<BootstrapLane>& lanes, kernels::ThreadPool& pool)
      : keys_(keys), shape_(keys.bkntt.shape), lanes_(lanes), pool_(pool) {}

  // The 32-bit torus rotates by -b first and switches keys last. The 64-bit torus does the reverse.
  void Run(Core& core, const Progress& progress) {
    constexpr bool kWide = sizeof(Word) == sizeof(uint64_t);
    const bool switches = kWide && keys_.ksk != nullptr;
    Buffers switched = NewBuffers(switches ? shape_.SampleWords() : 0);
    if (switches)
      SwitchKeys([&](size_t i) { return KeySwitchLane{switched[i].data(), In(lanes_[i].sample)}; });

    Buffers accumulators(lanes_.size());
    Lanes rotating(lanes_.size());
    rotations_.resize(lanes_.size());
    pool_.Run(lanes_.size(), [&](unsigned i) {
      rotations_[i] = keys_.ksk == nullptr
                          ? kernels::PackedRotationsOf(static_cast<const uint64_t*>(lanes_[i].sample), shape_)
                          : kernels::RotationsOf(kWide ? switched[i].data() : In(lanes_[i].sample), shape_);
      std::vector<Word>& accumulator = accumulators[i];
      const Word* table = In(lanes_[i].test_vector);
      accumulator.assign(table, table + shape_.AccumulatorWords());
      if constexpr (!kWide) {
        RotateBack(accumulator.data(), table, i);
        if (shape_.IsFhew()) kernels::SwitchToFhewRing(accumulator.data(), accumulator.size());
      }
      rotating[i] = {accumulator.data(), rotations_[i].data()};
    });
    core.Rotate(keys_.bkntt, rotating, 0, shape_.Steps(), progress);
    Finish(accumulators, progress);
  }

 private:
  using Buffers = std::vector<std::vector<Word>>;  // One for each lane.
  using KeySwitchLane = kernels::KeySwitchLaneOf<Word>;

  static const Word* In(const void* words) { return static_cast<const Word*>(words); }
  Word* Out(size_t lane) const { return static_cast<Word*>(lanes_[lane].out); }
  Buffers NewBuffers(size_t words) const { return Buffers(lanes_.size(), std::vector<Word>(words)); }

  void Finish(std::vector<std::vector<uint32_t>>& accumulators, const Progress& /*progress*/) {
    Buffers extracted = NewBuffers(shape_.ExtractedWords());
    pool_.Run(lanes_.size(), [&](unsigned i) {
      if (shape_.IsFhew()) kernels::SwitchFromFhewRing(accumulators[i].data(), accumulators[i].size());
      kernels::SampleExtract(extracted[i].data(), accumulators[i].data(), shape_);
    });
    SwitchKeys([&](size_t i) { return KeySwitchLane{Out(i), extracted[i].data()}; });
  }

  void Finish(std::vector<std::vector<uint64_t>>& accumulators, const Progress& progress) {
    pool_.Run(lanes_.size(), [&](unsigned i) {
      if (lanes_[i].whole) return RotateBack(Out(i), accumulators[i].data(), i);
      RotateBack(accumulators[i].data(), std::vector(accumulators[i]).data(), i);
      if (lanes_[i].selectors == 0) kernels::SampleExtract(Out(i), accumulators[i].data(), shape_);
    });
    Buffers extracted;
    std::vector<KeySwitchLane> levels;  // Of all the selectors.
    for (size_t i = 0; i < lanes_.size(); ++i) {
      const uint64_t count = lanes_[i].selectors;
      for (uint64_t level = 0; level < count * shape_.circuit_levels; ++level) {
        Word* sample = extracted.emplace_back(shape_.ExtractedWords()).data();
        kernels::SampleExtract(sample, accumulators[i].data(), shape_,
                               level * shape_.ExtractionStride(count));
        levels.push_back({Out(i) + level * shape_.SelectorLevelBytes() / sizeof(Word), sample});
      }
    }
    if (!levels.empty()) kernels::PrivateKeySwitch(levels, keys_.private_key, shape_, pool_, progress.check);
  }

  template <typename MakeLane>
  void SwitchKeys(const MakeLane& make_lane) {
    std::vector<KeySwitchLane> lanes;
    for (size_t i = 0; i < lanes_.size(); ++i) lanes.push_back(make_lane(i));
    kernels::KeySwitchMany<Word>(lanes, In(keys_.ksk), shape_, pool_);
  }

  // By the lane's -b.
  void RotateBack(Word* out, const Word* ring, size_t lane) const {
    for (size_t word = 0; word < shape_.AccumulatorWords(); word += shape_.N)
      kernels::RingRot(out + word, ring + word, shape_.N, 2 * shape_.N - rotations_[lane].back());
  }

  const BootstrapKeys& keys_;
  const Shape& shape_;
  const std::vector<BootstrapLane>& lanes_;
  kernels::ThreadPool& pool_;
  std::vector<std::vector<uint32_t>> rotations_;
};

}  // namespace

void Bootstrap(const BootstrapKeys& keys, const std::vector<BootstrapLane>& lanes, Core& core,
               kernels::ThreadPool& pool, const Progress& progress) {
  core.Prepare(keys.bkntt, progress);
  if (keys.bkntt.shape.IsWide()) return Batch<uint64_t>(keys, lanes, pool).Run(core, progress);
  Batch<uint32_t>(keys, lanes, pool).Run(core, progress);
}

// A tree of CMuxes on the high bits chooses a polynomial, and rotations by the low bits a coefficient of it.
void Perform(const LookUp& lookup, const Key& key, Core& core, const Progress& progress) {
  const Shape& shape = key.shape;
  const size_t words = shape.AccumulatorWords(), leaves = shape.TablePolynomials(lookup.bits);
  const size_t rotations = std::min<size_t>(lookup.bits, shape.LogN());
  std::vector<uint64_t> accumulator(words), other(words);
  size_t cmuxes = 0;
  const auto select = [&](size_t bit, const uint64_t* choice, uint32_t rotation) {
    progress.check();
    const uint64_t* selector = lookup.selectors + bit * shape.SelectorWords();
    core.Select(key, {cmuxes++, leaves - 1 + rotations, selector, accumulator.data(), choice, rotation},
                progress);
    progress.advance(1);
  };
  // A leaf is a polynomial of the table, as a ring sample with a zero mask.
  const auto load = [&](std::vector<uint64_t>& to, size_t index, bool is_leaf) {
    const size_t count = is_leaf ? shape.N : words;
    std::copy_n((is_leaf ? lookup.table : lookup.tree) + index * count, count,
                std::fill_n(to.begin(), words - count, 0));
  };

  if (leaves == 1) load(accumulator, 0, true);
  for (size_t nodes = leaves, bit = shape.LogN(); nodes > 1; nodes /= 2, ++bit) {
    for (size_t x = 0; x < nodes / 2; ++x) {
      load(accumulator, 2 * x, nodes == leaves);
      load(other, 2 * x + 1, nodes == leaves);
      select(bit, other.data(), 0);
      std::copy(accumulator.begin(), accumulator.end(), lookup.tree + x * words);
    }
  }
  for (size_t bit = 0; bit < rotations; ++bit) select(bit, nullptr, 2 * shape.N - (1U << bit));
  kernels::SampleExtract(lookup.out, accumulator.data(), shape);
}

}  // namespace torusdrive::engine
