// The board's way to do a CMux on the accumulator in the cache.
#pragma once

#include "systemc/engine/firmware/job.h"

namespace torusdrive::engine {

// The only statement of what a CMux costs, which it charges to the job. With `time_only` it computes nothing,
// and otherwise its transforms run on the RTL.
void RunCmux(Job& job, const Register& bkntt, size_t index, uint32_t rotation, bool time_only);

}  // namespace torusdrive::engine
