// Holds a Verilated core's ports against the core interface.
#pragma once

#include <string>

#include "rtl/sim/core_spec.h"
#include "rtl/sim/harness/ports.h"

namespace torusdrive::rtl {

// Reads Verilator's header. Throws std::runtime_error, which names a port that is missing, unknown or
// misshapen.
PortWidths ReadPorts(const std::string& header);

// Throws likewise if the ports cannot carry what `spec` promises.
void CheckPorts(const PortWidths& widths, const CoreSpec& spec);

}  // namespace torusdrive::rtl
