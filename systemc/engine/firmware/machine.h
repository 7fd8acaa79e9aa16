// What the microprograms of instructions work with. A run and a price both come from them.
#pragma once

#include <cstdint>

#include "systemc/engine/firmware/cache_layout.h"
#include "systemc/engine/firmware/instructions.h"
#include "systemc/engine/firmware/job.h"

namespace torusdrive::engine {

class Run;
class Twin;

// Instructions reach main memory only through these calls, one operand at a time.
class Machine {
 public:
  // Without a run, the job must be `time_only`, and every address is 0.
  Machine(Job& job, const wire::KeySet& key_set, Run* run)
      : job(job), parameters(key_set), at(parameters), sample_bytes(parameters.SampleBytes()), run_(run) {}

  void Execute(const Instruction& instruction);

  // A sample's present value.
  Pin Source(uint64_t id);
  // Where its next value goes: a working copy, which is its Source from now on.
  Pin Target(uint64_t id);
  // A test vector, or the table of a look-up.
  Address Table(uint64_t id);
  Address Selector(uint64_t number);
  // Room for the result's next sample.
  Address NextOfResult();
  // Copies a column's next sample to main memory.
  void NextOfColumn(uint64_t number, Address to);

  // Starts a module operation with this key set.
  void Operate(Operation::Code code, uint64_t count, Address out, Address a, Address b = 0,
               uint64_t scalar = 0) {
    job.Operate({code, parameters, count, out, a, b, scalar});
  }

  Job& job;
  const Parameters parameters;
  const CacheLayout at;
  const uint64_t sample_bytes;

  // In main memory. `tree` holds a look-up's ring samples between the levels of its tree.
  Address bkntt = 0, ksk = 0, private_key = 0, selectors = 0, tree = 0;
  // If not null, it computes the CMuxes and all of a bootstrap, and the board only counts their time.
  Twin* twin = nullptr;

 private:
  Run* run_;
};

}  // namespace torusdrive::engine
