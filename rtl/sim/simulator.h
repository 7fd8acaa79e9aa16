// Streams packets through any core.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "rtl/sim/packets.h"
#include "rtl/sim/running_core.h"

namespace torusdrive::rtl {

struct Stalls {
  unsigned percent = 0;  // Of the cycles in which each stream stalls. Below 100.
  uint64_t seed = 1;
  Supply operands{}, twiddles{};
};

struct Streamed {
  std::vector<std::vector<uint64_t>> results;  // Of each packet.
  std::vector<uint64_t> finish_cycles;         // Of each packet's last beat, from the start of the call.
  uint64_t twiddle_words;
};

// Its calls throw std::runtime_error if the core does not build or breaks the contract. It is then of no more
// use. One instance serves one thread at a time.
class Simulator {
 public:
  explicit Simulator(const CoreSpec& spec, const WaveSetup& waves = {});

  const PortWidths& widths() const { return widths_; }
  // Cycles simulated by the calls that have ended well. A unit of the waveform's time is half a cycle.
  uint64_t age() const { return age_; }

  // Throws std::invalid_argument for a slot or a ring that the core does not take.
  void SetRing(unsigned slot, const Ring& ring, const Stalls& stalls = {});
  // Streams the packets back to back.
  Streamed Run(const std::vector<Packet>& packets, const Stalls& stalls = {});

 private:
  const CoreSpec spec_;
  const std::unique_ptr<RunningCore> core_;
  const PortWidths widths_;
  uint64_t age_ = 0;
};

}  // namespace torusdrive::rtl
