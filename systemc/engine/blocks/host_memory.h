// How much of this machine's memory the engine may fill.
#pragma once

#include <cstdint>

namespace torusdrive::engine {

// Seven eighths of the RAM, or of the tightest limit on this process's control group. Linux promises more
// memory than it has and then kills the process, so a failed allocation is not a signal to wait for.
uint64_t HostMemoryBudget();

}  // namespace torusdrive::engine
