#include "systemc/engine/firmware/batch.h"

#include <utility>

#include "systemc/kernels/fhew_steps.h"
#include "systemc/kernels/operations.h"

namespace torusdrive::engine {

Batch::Batch(Job& job, const KeyRegisters& keys, std::vector<Question> questions)
    : job_(job), keys_(keys), parameters_(keys.bkntt->descriptor.key_set), questions_(std::move(questions)) {
  const Parameters& p = parameters_;
  std::vector<Sample> switched;
  if (p.IsWide()) {
    std::vector<Sample*> inputs;
    for (Question& question : questions_) inputs.push_back(&question.input);
    switched = SwitchKeys<uint64_t>(inputs);
  }
  for (size_t i = 0; i < questions_.size(); ++i) {
    const Address table = questions_[i].test_vector->address();
    if (p.IsWide()) {
      rotations_.push_back(kernels::RotationsOf(WordsOf<uint64_t>(switched[i]), p));
      const auto* bytes = job.ports.main_memory.Map<uint8_t>(table, p.RingBytes());
      accumulators_.emplace_back(bytes, bytes + p.RingBytes());
    } else {
      rotations_.push_back(kernels::RotationsOf(WordsOf<uint32_t>(questions_[i].input), p));
      accumulators_.push_back(
          RotatedBack(job.ports.main_memory.Map<uint32_t>(table, p.AccumulatorWords()), i));
      if (p.IsFhew()) kernels::SwitchToFhewRing(WordsOf<uint32_t>(accumulators_[i]), p.AccumulatorWords());
    }
    lanes_.push_back({accumulators_.back().data(), rotations_.back().data()});
  }
}

std::vector<Sample> Batch::Finish() {
  std::vector<Sample> samples;
  if (!parameters_.IsWide()) {
    for (Sample& ring : accumulators_) {
      if (parameters_.IsFhew())
        kernels::SwitchFromFhewRing(WordsOf<uint32_t>(ring), parameters_.AccumulatorWords());
      samples.push_back(Extracted<uint32_t>(ring, 0));
    }
    std::vector<Sample*> extracted;
    extracted.reserve(samples.size());
    for (Sample& sample : samples) extracted.push_back(&sample);
    return SwitchKeys<uint32_t>(extracted);
  }
  for (size_t i = 0; i < accumulators_.size(); ++i) {
    accumulators_[i] = RotatedBack(WordsOf<uint64_t>(accumulators_[i]), i);
  }
  if (questions_[0].selectors > 0) return MakeSelectors();
  for (Sample& ring : accumulators_) samples.push_back(Extracted<uint64_t>(ring, 0));
  return samples;
}

template <typename Word>
std::vector<Sample> Batch::SwitchKeys(const std::vector<Sample*>& samples) {
  std::vector<Sample> switched(samples.size(), Sample(parameters_.SampleWords() * sizeof(Word)));
  std::vector<kernels::KeySwitchLaneOf<Word>> lanes;
  for (size_t i = 0; i < samples.size(); ++i)
    lanes.push_back({WordsOf<Word>(switched[i]), WordsOf<Word>(*samples[i])});
  const auto* ksk = job_.ports.main_memory.Map<Word>(keys_.ksk->address(), parameters_.KskWords());
  kernels::KeySwitchMany<Word>(lanes, ksk, parameters_, job_.pool);
  return switched;
}

// By the lane's -b.
template <typename Word>
Sample Batch::RotatedBack(const Word* ring, size_t lane) const {
  const uint32_t N = parameters_.N;
  Sample rotated(parameters_.RingBytes());
  for (size_t word = 0; word < parameters_.AccumulatorWords(); word += N) {
    kernels::RingRot(WordsOf<Word>(rotated) + word, ring + word, N, 2 * N - rotations_[lane].back());
  }
  return rotated;
}

template <typename Word>
Sample Batch::Extracted(Sample& ring, size_t coefficient) const {
  Sample sample(parameters_.ExtractedWords() * sizeof(Word));
  kernels::SampleExtract(WordsOf<Word>(sample), WordsOf<Word>(ring), parameters_, coefficient);
  return sample;
}

std::vector<Sample> Batch::MakeSelectors() {
  const Parameters& p = parameters_;
  std::vector<Sample> selectors, extracted;
  std::vector<kernels::KeySwitchLane64> lanes;
  for (size_t i = 0; i < questions_.size(); ++i) {
    const uint64_t count = questions_[i].selectors;
    auto* out = WordsOf<uint64_t>(selectors.emplace_back(count * p.SelectorBytes()));
    for (uint64_t level = 0; level < count * p.circuit_levels; ++level) {
      extracted.push_back(Extracted<uint64_t>(accumulators_[i], level * p.ExtractionStride(count)));
      lanes.push_back(
          {out + level * p.SelectorLevelBytes() / sizeof(uint64_t), WordsOf<uint64_t>(extracted.back())});
    }
  }
  const auto* key = job_.ports.main_memory.Map<uint64_t>(keys_.private_key->address(), p.PrivateKeyWords());
  kernels::PrivateKeySwitch(lanes, key, p, job_.pool, [this] { job_.CheckCancelled(); });
  return selectors;
}

}  // namespace torusdrive::engine
