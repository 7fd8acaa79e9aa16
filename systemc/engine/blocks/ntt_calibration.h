// The NTT core's time, for transforms that do not run on it.
#pragma once

#include <cstddef>

#include "rtl/sim/ntt_core.h"
#include "systemc/engine/units.h"

namespace torusdrive::engine {

// Runs such a stream through the RTL the first time that the process asks, and remembers the answer.
Cycles CalibratedNttCycles(rtl::Direction direction, unsigned log_n, size_t pairs);

}  // namespace torusdrive::engine
