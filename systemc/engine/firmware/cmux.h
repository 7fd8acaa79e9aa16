// The board's way to do a CMux, or another step of a blind rotation, on the accumulator in the cache.
#pragma once

#include <optional>
#include <string>

#include "systemc/engine/firmware/cache_layout.h"
#include "systemc/engine/firmware/job.h"

namespace torusdrive::engine {

struct Cmux {
  const CacheLayout& at;
  Parameters parameters;  // With the GGSW's gadget.
  Address ggsw;           // In main memory.
  // The other choice is the accumulator times X to this power or, without one, is in `at.difference`.
  std::optional<uint32_t> rotation;
};

// The only statement of what a CMux costs, which it charges to the job. Its transforms run on the RTL.
void RunCmux(Job& job, const Cmux& cmux);

// What RunCmux would charge.
wire::Counters CostOfCmux(const Job& job, const Cmux& cmux);

// Makes the runs on zeros that the costs of a blind rotation come from.
void CalibrateCmux(const Job& job, const Parameters& parameters);

// Runs it at no charge, and throws Lockstep Mismatch unless it takes its calibrated time and leaves the words
// of `native` in the accumulator. `which` is for that message.
void ReplayCmux(Job& job, const Cmux& cmux, const uint8_t* native, const std::string& which);

}  // namespace torusdrive::engine
