// The module processor's time: the steps that each of its operations takes on a board. It touches no data.
#pragma once

#include "systemc/platform/cores/calibration.h"
#include "systemc/platform/data_movers.h"

namespace torusdrive::engine {

// Takes the time of one operation. `ring` is any of the tower's, for a stream of residues.
// A bootstrap that `shares_time` runs beside an earlier one of its batch, and so takes only the firmware's
// time.
void TakeTime(const hal::Operation& operation, bool shares_time, const Ring& ring, const Board& board,
              Calibration& calibration, DataMovers& movers, Meter& meter);

}  // namespace torusdrive::engine
