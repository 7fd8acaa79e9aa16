// Where the firmware keeps things in the cache while it works with one key set.
#pragma once

#include <algorithm>
#include <cstdint>

#include "systemc/engine/parameters.h"
#include "systemc/engine/units.h"

namespace torusdrive::engine {

// For the BKNTT: two rows of a GGSW, or as UNIT and the FHEW accelerator have it, all that a step reads.
inline uint64_t KeyRoom(const Parameters& p) {
  return p.rotation == kernels::Rotation::kCmux ? 2 * p.AccumulatorWords() * sizeof(uint64_t)
                                                : p.StepKeyBytes();
}

struct CacheLayout {
  explicit CacheLayout(const Parameters& parameters) {
    const auto take = [this](uint64_t bytes) {
      const Address start = end;
      end += RoundUp(bytes, 64);
      return start;
    };
    const uint64_t ring_words = parameters.AccumulatorWords();
    first_sample = take(parameters.SampleBytes());
    second_sample = take(parameters.SampleBytes());
    switched = parameters.IsWide() ? take(parameters.SampleWords() * sizeof(uint64_t)) : first_sample;
    accumulator = take(parameters.RingBytes());
    difference = take(parameters.RingBytes());
    digits = take(std::max(parameters.levels, parameters.circuit_levels) * ring_words * sizeof(uint64_t));
    for (Address& row : key_rows) row = take(KeyRoom(parameters) / 2);
    product = take(uint64_t{parameters.N} * sizeof(uint64_t));
    sums = take(ring_words * sizeof(uint64_t));
  }

  Address end = 0;
  Address first_sample, second_sample;
  Address switched;  // The key switch's output, which is the modulus switch's input.
  Address accumulator;
  Address difference;  // It is also the other side of the rotation by -b, and of a sample's extraction.
  Address digits;
  Address key_rows[2];  // One row of a GGSW arrives while the one before it is in use.
  Address product;
  Address sums;
};

}  // namespace torusdrive::engine
