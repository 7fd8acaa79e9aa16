// Runs any core in a process of its own, so that no fault of the core's can end or hang ours.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rtl/sim/builder.h"
#include "rtl/sim/harness/messages.h"
#include "rtl/sim/packets.h"
#include "rtl/sim/process.h"

namespace torusdrive::rtl {

struct WaveSetup {
  std::string path{};  // An FST file, or empty. It is complete once the simulator is gone.
  uint64_t cycles = 0;
  uint64_t first_cycle = 0;
};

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
  ~Simulator();

  const PortWidths& widths() const { return built_.widths; }
  // Cycles simulated by the calls that have ended well. A unit of the waveform's time is half a cycle.
  uint64_t age() const { return age_; }

  // Throws std::invalid_argument for a slot or a ring that the core does not take.
  void SetRing(unsigned slot, const Ring& ring, const Stalls& stalls = {});
  // Streams the packets back to back.
  Streamed Run(const std::vector<Packet>& packets, const Stalls& stalls = {});

 private:
  void Send(const void* data, size_t bytes);
  void Receive(void* data, size_t bytes);
  Response Answer();
  [[noreturn]] void ReportDeath();

  const CoreSpec spec_;
  const BuiltCore built_;
  int socket_ = -1;
  uint64_t age_ = 0;
  std::optional<Process> process_;
};

}  // namespace torusdrive::rtl
