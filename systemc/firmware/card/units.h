// Drives the linear unit and the bootstrap unit.
#pragma once

#include <array>

#include "systemc/firmware/card/driver.h"

namespace torusdrive::card {

// Bootstraps run beside the firmware, and end in the order in which they were queued.
class Units {
 public:
  // Waits for its end.
  Ending RunLinear(const hal::Operation& operation);

  // At most kQueueDepth are held, and all of them have the same keys.
  void Queue(uint32_t tag, const hal::Operation& operation);
  bool holds_bootstraps() const { return head_ != tail_; }
  // Takes the next that has ended, if there is one, and counts it.
  hal::Done Take(wire::Counters& tally);
  // Lets a batch start that is not full. It returns when a bootstrap can be taken, or a bell has rung.
  void Await() const;
  // Ends every bootstrap at once, with that status.
  void Cancel(wire::Status status);

 private:
  std::array<uint32_t, kQueueDepth> tags_{};
  // These count bootstraps. Those before `ended_` can be taken.
  uint32_t head_ = 0, ended_ = 0, tail_ = 0;
  wire::Status status_ = wire::Status::kSuccess;  // Of those.
  uint32_t transforms_each_ = 0;
};

}  // namespace torusdrive::card
