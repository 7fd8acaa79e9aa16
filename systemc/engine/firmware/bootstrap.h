// The microprograms of a bootstrap and of a circuit bootstrap.
#pragma once

#include "systemc/engine/firmware/machine.h"

namespace torusdrive::engine {

// Bootstraps the cache's first sample in place. Addresses are in main memory.
void Bootstrap(Machine& m, Address test_vector);

// Makes `count` selectors from the cache's first sample.
void CircuitBootstrap(Machine& m, Address test_vector, Address selectors, uint64_t count);

}  // namespace torusdrive::engine
