// Has Verilator read a core, in a workshop.
#pragma once

#include <string>
#include <vector>

#include "rtl/sim/core_spec.h"
#include "rtl/sim/workshop.h"

namespace torusdrive::rtl {

// The command that turns the core into C++, in the folder "model". Modules that its sources lack come from
// the library.
std::vector<std::string> VerilatorCommand(const CoreSpec& spec);

// The files that such a command has read, packages first.
std::vector<std::string> SourcesRead(const Workshop& workshop);

}  // namespace torusdrive::rtl
