// What surrounds a core in simulation: it feeds the streams, serves the twiddles, and checks the handshakes.
#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "rtl/sim/harness/messages.h"
#include "rtl/sim/harness/model.h"

namespace torusdrive::rtl {

struct Traffic {
  std::vector<PacketMessage> packets;
  std::vector<uint64_t> data, operands;
  std::vector<uint64_t> finish_cycles, results;
};

// Its calls throw std::runtime_error if the core breaks the contract.
class Shell {
 public:
  // Resets the core.
  explicit Shell(const Pins& pins);

  Response SetRing(const Request& request);
  Response Stream(const Request& request, Traffic& traffic);

 private:
  class Source;

  void Begin(const Request& request);
  bool Stalls() { return stall_percent_ != 0 && random_() % 100 < stall_percent_; }
  // Says whether the coming edge takes a beat.
  bool ServeTwiddles(uint64_t slot, bool supplied);
  [[noreturn]] void Broken(const std::string& what) const;
  void Settle();
  void Rise();

  const Pins pins_;
  // For each slot, the powers of psi, and then the same divided by N.
  std::array<std::vector<uint64_t>, kSlots> powers_;
  std::vector<uint32_t> exponents_;
  std::vector<uint64_t> twiddles_;
  std::minstd_rand random_;
  uint64_t stall_percent_ = 0;
  Response tally_{};  // Of the present request, but for its age.
};

}  // namespace torusdrive::rtl
