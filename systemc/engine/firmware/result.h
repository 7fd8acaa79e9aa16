// The result of a run, which waits on the board until the program has ended.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "systemc/engine/firmware/job.h"

namespace torusdrive::engine {

// Where a part of the result goes.
struct Output {
  Place to;
  uint64_t bytes;
};

class Result {
 public:
  Result(Job& job, uint64_t sample_bytes) : job_(job), sample_bytes_(sample_bytes) {}

  // Throws Result Too Large unless so many samples fit in `room` bytes.
  void CheckRoom(uint64_t samples, uint64_t room, const std::string& program) const;
  // Takes room in main memory for all the samples, if the program emits any. Throws Out of Memory.
  void Reserve(uint64_t samples, const std::string& purpose);
  // Where the next of those go.
  Address Next(uint64_t samples = 1);
  // Takes the last sample from the cache.
  void Return(Address sample);
  // Fills the outputs in order, padded with zeros. Once it has begun, only the SSD can stop it.
  // Returns the CRC-32 of what went to the SSD.
  uint32_t Deliver(const std::vector<Output>& outputs);

 private:
  Job& job_;
  uint64_t sample_bytes_;
  uint64_t bytes_ = 0;  // So far.
  std::optional<Region> region_;
  std::vector<uint8_t> lone_;  // Without a region, the firmware holds the one sample.
};

}  // namespace torusdrive::engine
