// The microprogram of a look-up by vertical packing.
#pragma once

#include "systemc/engine/firmware/machine.h"

namespace torusdrive::engine {

// Leaves in the cache's first sample the entry that the first `bits` selectors choose. The table is in main
// memory.
void LookUp(Machine& m, Address table, uint64_t bits);

}  // namespace torusdrive::engine
