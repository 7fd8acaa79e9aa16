// The time that the card's units take, as rtl/card/card_linear.sv and card_unit.sv have it. It touches no
// data.
#pragma once

#include <deque>

#include "systemc/platform/cores/calibration.h"
#include "systemc/platform/monitor.h"

namespace torusdrive::engine {

Cycles CardLinearCycles(const Shape& shape, const Board& board);

// The bootstrap unit: four stages, which run beside the firmware with a batch in each. Times are SystemC's.
class CardPipeline {
 public:
  struct Batch {
    size_t bootstraps;
    Cycles stepping_from, stepping_to;  // While it has the core.
    Cycles end;
  };

  CardPipeline(const Board& board, Calibration& calibration) : board_(board), calibration_(calibration) {}

  // Starts a batch that is complete by now, as soon as the first stage is free. It throws what Calibration
  // throws.
  void Start(const Shape& shape, size_t bootstraps, Cycles now);
  // Whether the first stage will be free before the next batch ends.
  bool HasRoomSoon(const Shape& shape) const;
  // Charges the wait for the oldest batch's end.
  void Await(Meter& meter) const;

  // Those under way, the oldest first.
  std::deque<Batch> batches;
  size_t Bootstraps() const;
  void Cancel();

 private:
  // When each stage can take another batch.
  struct Free {
    Cycles key_switch = 0, loader = 0, stepper = 0, unloader = 0;
  };

  const Board& board_;
  Calibration& calibration_;
  Free free_;
};

}  // namespace torusdrive::engine
