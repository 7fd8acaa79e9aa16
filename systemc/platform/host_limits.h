// What this process may use of the machine, within the limits of its control group.
#pragma once

#include <cstdint>

namespace torusdrive::engine {

uint64_t UsableMemory();
unsigned UsableCpus();

}  // namespace torusdrive::engine
