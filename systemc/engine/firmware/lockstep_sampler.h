// Chooses the CMuxes that lockstep replays on the RTL.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace torusdrive::engine {

// A loaded BKNTT has one for its bootstraps, and one for look-ups. Its choices depend only on those that the
// key has seen.
class LockstepSampler {
 public:
  // A CMux takes about 400 times as long on the RTL as on two threads of the tuned kernel, so this costs 2%.
  static constexpr uint64_t kCmuxesPerCheck = 20'000;

  struct Choice {
    size_t index;
    // A CMux by 0 changes nothing, and the first by anything else still has the test vector's trivial
    // mask. Neither does much with the key, so after one of those a check is still due.
    bool telling;
  };

  // The CMux of this bootstrap to replay, if any.
  std::optional<Choice> Choose(const uint32_t* rotations, size_t count) const;
  // Counts a bootstrap that ran to its end. After a mismatch, the check is therefore still due.
  void Finished(size_t count, const std::optional<Choice>& checked);
  uint32_t checks() const { return checks_; }

 private:
  uint64_t unchecked_ = kCmuxesPerCheck;
  uint32_t checks_ = 0;
};

}  // namespace torusdrive::engine
