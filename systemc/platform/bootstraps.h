// The words of bootstraps and look-ups. The core does their CMuxes, and the kernels all that is around those.
#pragma once

#include <vector>

#include "systemc/platform/cores/core.h"

namespace torusdrive::engine {

// One bootstrap or circuit bootstrap of a batch. Its words are as wide as the key's torus.
struct BootstrapLane {
  void* out;
  const void* sample;
  const void* test_vector;
  uint64_t selectors;  // Or 0 for a bootstrap.
  bool whole;          // Whether `out` is the accumulator, before any extraction.
};

struct BootstrapKeys {
  Key bkntt;
  const void* ksk;              // Null for a batch of samples from packs.
  const uint64_t* private_key;  // Null for a batch of bootstraps, and not for one of circuit bootstraps.
};

// There is at least one lane.
void Bootstrap(const BootstrapKeys& keys, const std::vector<BootstrapLane>& lanes, Core& core,
               kernels::ThreadPool& pool, const Progress& progress);

// A look-up by vertical packing.
struct LookUp {
  uint64_t* out;
  const uint64_t* table;
  const uint64_t* selectors;
  uint64_t bits;
  uint64_t* tree;  // Room for a ring sample for every two polynomials of the table.
};

void Perform(const LookUp& lookup, const Key& key, Core& core, const Progress& progress);

}  // namespace torusdrive::engine
