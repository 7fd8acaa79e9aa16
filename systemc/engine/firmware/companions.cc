#include "systemc/engine/firmware/companions.h"

#include <algorithm>
#include <new>
#include <utility>

#include "systemc/engine/key_set.h"

namespace torusdrive::engine {

Companions::Companions(Job& job, const Register& bkntt, const Register& ksk, bool wanted)
    : job_(job), bkntt_(bkntt), ksk_(ksk), shape_(ShapeOf(bkntt.descriptor.key_set)) {
  if (!wanted) return;
  try {
    Gather();
  } catch (const std::bad_alloc&) {
    // The present command can do without them.
    each_.clear();
    job.lookahead->Abandon();
  }
}

void Companions::Gather() {
  // One for each thread keeps them all busy. More would only delay the present command.
  const size_t most = std::clamp<size_t>(job_.pool.threads(), 2, kernels::kMaxLanes) - 1;
  for (Forecast::Question& question : job_.lookahead->Suggest(job_, bkntt_, ksk_, most)) {
    const auto* table =
        job_.ports.main_memory.Map<uint32_t>(question.test_vector->address(), shape_.AccumulatorWords());
    std::vector<uint32_t> rotations(shape_.SampleWords()), accumulator(shape_.AccumulatorWords());
    kernels::ModulusSwitch(rotations.data(), question.input.data(), rotations.size(), shape_.N);
    for (size_t word = 0; word < accumulator.size(); word += shape_.N) {
      kernels::RingRot(&accumulator[word], table + word, shape_.N, 2 * shape_.N - rotations.back());
    }
    each_.push_back({std::move(question), std::move(rotations), std::move(accumulator)});
  }
}

Lanes Companions::LanesAfter(kernels::BlindRotator::Lane first) {
  Lanes lanes{first};
  for (One& one : each_) lanes.push_back({one.accumulator.data(), one.rotations.data()});
  return lanes;
}

void Companions::Finish(kernels::KeySwitchLane first) {
  std::vector<Sample> extracted(each_.size(), Sample(shape_.ExtractedWords()));
  std::vector<Sample> results(each_.size(), Sample(shape_.SampleWords()));
  std::vector<kernels::KeySwitchLane> lanes{first};
  for (size_t i = 0; i < each_.size(); ++i) {
    kernels::SampleExtract(extracted[i].data(), each_[i].accumulator.data(), shape_);
    lanes.push_back({results[i].data(), extracted[i].data()});
  }
  kernels::KeySwitchMany(lanes, job_.ports.main_memory.Map<uint32_t>(ksk_.address(), shape_.KskWords()),
                         shape_, job_.pool);
  for (size_t i = 0; i < each_.size(); ++i) {
    job_.lookahead->Keep(bkntt_, ksk_, std::move(each_[i].question), std::move(results[i]));
  }
}

}  // namespace torusdrive::engine
