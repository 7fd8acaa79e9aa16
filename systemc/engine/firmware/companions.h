// The bootstraps of waiting commands that run beside the present one, outside the board's memories.
#pragma once

#include <vector>

#include "systemc/engine/firmware/lookahead.h"
#include "systemc/kernels/operations.h"

namespace torusdrive::engine {

class Companions {
 public:
  // If any are `wanted`, takes them from the job's lookahead, and brings each as far as its first CMux.
  Companions(Job& job, const Register& bkntt, const Register& ksk, bool wanted);

  bool empty() const { return each_.empty(); }
  // `first`, and then theirs.
  Lanes LanesAfter(kernels::BlindRotator::Lane first);
  // After the last CMux: switches the key of `first` and of theirs in one sweep, and keeps their results.
  void Finish(kernels::KeySwitchLane first);

 private:
  struct One {
    Forecast::Question question;
    std::vector<uint32_t> rotations;
    std::vector<uint32_t> accumulator;
  };

  void Gather();

  Job& job_;
  const Register& bkntt_;
  const Register& ksk_;
  kernels::Shape shape_;
  std::vector<One> each_;
};

}  // namespace torusdrive::engine
