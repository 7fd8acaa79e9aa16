// What surrounds a core in simulation: it feeds the streams, serves the twiddles, and checks the handshakes.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "rtl/sim/harness/messages.h"
#include "rtl/sim/harness/model.h"

namespace torusdrive::rtl {

// Its calls throw std::runtime_error if the core breaks the contract.
class Shell {
 public:
  // Resets the core. `evaluate` follows each edge of the clock.
  Shell(const Pins& pins, std::function<void()> evaluate);

  Response Serve(const Request& request, Traffic& traffic) {
    return request.packets == 0 ? SetRing(request) : Stream(request, traffic);
  }

 private:
  class Source;

  Response SetRing(const Request& request);
  Response Stream(const Request& request, Traffic& traffic);
  void Begin(const Request& request);
  bool Stalls() { return stall_percent_ != 0 && random_() % 100 < stall_percent_; }
  // Says whether the coming edge takes a beat.
  bool ServeTwiddles(uint64_t slot, bool supplied);
  [[noreturn]] void Broken(const std::string& what) const;
  void Settle();
  void Rise();

  const Pins pins_;
  const std::function<void()> evaluate_;
  // For each slot, the powers of psi, and then the same divided by N.
  std::array<std::vector<uint64_t>, kSlots> powers_;
  std::vector<uint32_t> exponents_;
  std::vector<uint64_t> twiddles_;
  std::minstd_rand random_;
  uint64_t stall_percent_ = 0;
  Response tally_{};  // Of the present request, but for its age.
};

}  // namespace torusdrive::rtl
