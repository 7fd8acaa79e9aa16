// A core in simulation, wherever that runs.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "rtl/sim/core_spec.h"
#include "rtl/sim/harness/messages.h"
#include "rtl/sim/harness/ports.h"

namespace torusdrive::rtl {

struct WaveSetup {
  std::string path{};  // An FST file, or empty. It is complete once the simulator is gone.
  uint64_t cycles = 0;
  uint64_t first_cycle = 0;
};

class RunningCore {
 public:
  virtual ~RunningCore() = default;

  virtual PortWidths Widths() const = 0;
  // Adds the results and their cycles to `traffic`. Throws std::runtime_error if the core breaks the
  // contract.
  virtual Response Serve(const Request& request, Traffic& traffic) = 0;
};

// Builds any core, and runs it in a process of its own, so that no fault of the core's can end or hang ours.
std::unique_ptr<RunningCore> StartCoreProcess(const CoreSpec& spec, const WaveSetup& waves);

// The paper board's core is part of this program, and needs no Verilator.
bool IsBuiltIn(const CoreSpec& spec);
std::unique_ptr<RunningCore> StartBuiltInCore();

}  // namespace torusdrive::rtl
