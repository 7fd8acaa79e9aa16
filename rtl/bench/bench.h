// The test bench of every core: each word against the plain reference, and the handshakes against the
// contract.
#pragma once

#include <cstdint>
#include <map>
#include <stdexcept>
#include <vector>

#include "rtl/bench/reference.h"
#include "rtl/bench/tasks.h"
#include "rtl/sim/simulator.h"

namespace torusdrive::rtl {

// Names the first one, and where it was on the port.
class WrongWord : public std::runtime_error {
  using runtime_error::runtime_error;
};

// With no stalls.
struct Timing {
  uint64_t lone;           // From the first beat in to the last beat out.
  double further;          // For each further packet of a long stream.
  uint64_t twiddle_words;  // For each packet.
};

// Its calls throw WrongWord, or what Simulator throws.
class Bench {
 public:
  explicit Bench(const CoreSpec& spec, uint64_t seed = 1, const WaveSetup& waves = {});

  // The least prime above 2^12 that suits N, and those at both ends of the core's widest size. Where the core
  // takes 2^64 - 2^32 + 1, that comes first.
  std::vector<uint64_t> Primes(unsigned log_n) const;

  void SetRing(unsigned slot, const Ring& ring);
  Streamed Check(const std::vector<Task>& tasks, unsigned stall_percent = 0);

  // Every operation on each prime, in a seeded order, with light and with heavy stalls.
  void CheckSize(unsigned log_n);
  // On ring 0. A step has this shape. It also throws std::runtime_error if the cycles depend on the data.
  Timing Time(CoreOperation operation, const StepWord& shape = {});

  // The cycle in which the last stream or change of ring began. A bench with the same seed repeats it.
  uint64_t call_start() const { return call_start_; }

 private:
  void CheckRings(const std::vector<unsigned>& slots, unsigned stall_percent);

  const CoreSpec spec_;
  Simulator simulator_;
  Reference reference_{spec_};
  TaskMaker maker_;
  std::map<unsigned, Ring> rings_;
  uint64_t call_start_ = 0;
};

}  // namespace torusdrive::rtl
