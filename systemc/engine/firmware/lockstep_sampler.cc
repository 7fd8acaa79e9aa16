#include "systemc/engine/firmware/lockstep_sampler.h"

#include <algorithm>
#include <vector>

namespace torusdrive::engine {

std::optional<LockstepSampler::Choice> LockstepSampler::Choose(const uint32_t* rotations,
                                                               size_t count) const {
  if (unchecked_ < kCmuxesPerCheck) return std::nullopt;
  std::vector<size_t> moving;
  for (size_t i = 0; i < count; ++i) {
    if (rotations[i] != 0) moving.push_back(i);
  }
  if (moving.size() < 2) {
    if (checks_ > 0) return std::nullopt;
    return Choice{moving.empty() ? count - 1 : moving[0], false};
  }
  // Multiples of the golden ratio spread evenly over the candidates, however many checks there are.
  const size_t skipped = std::min<size_t>(2, moving.size() - 1);
  const uint32_t fraction = (checks_ + 1) * 0x9E3779B9U;
  return Choice{moving[skipped + (fraction * (moving.size() - skipped) >> 32)], true};
}

void LockstepSampler::Finished(size_t count, const std::optional<Choice>& checked) {
  if (checked) ++checks_;
  if (checked && checked->telling) unchecked_ = 0;
  unchecked_ += count;
}

}  // namespace torusdrive::engine
