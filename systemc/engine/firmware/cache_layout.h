// Where the firmware keeps things in the cache while it works with one key set.
#pragma once

#include <cstdint>

#include "systemc/engine/units.h"
#include "systemc/kernels/shape.h"

namespace torusdrive::engine {

struct CacheLayout {
  explicit CacheLayout(const kernels::Shape& shape) {
    const auto take = [this](uint64_t bytes) {
      const Address start = end;
      end += RoundUp(bytes, 64);
      return start;
    };
    const uint64_t ring_words = shape.AccumulatorWords();
    first_sample = take(shape.SampleWords() * sizeof(uint32_t));
    second_sample = take(shape.SampleWords() * sizeof(uint32_t));
    accumulator = take(ring_words * sizeof(uint32_t));
    difference = take(ring_words * sizeof(uint32_t));
    digits = take(shape.levels * ring_words * sizeof(uint64_t));
    key_rows[0] = take(ring_words * sizeof(uint64_t));
    key_rows[1] = take(ring_words * sizeof(uint64_t));
    product = take(uint64_t{shape.N} * sizeof(uint64_t));
    sums = take(ring_words * sizeof(uint64_t));
  }

  Address end = 0;
  Address first_sample, second_sample;
  Address accumulator;
  Address difference;  // Before the CMuxes it holds the test vector, and after them the extracted sample.
  Address digits;
  Address key_rows[2];  // One row of a GGSW arrives while the one before it is in use.
  Address product;
  Address sums;
};

}  // namespace torusdrive::engine
