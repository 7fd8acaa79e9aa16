// The cores of the project's library.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "rtl/sim/core_spec.h"

namespace torusdrive::rtl {

bool IsOwnCore(const std::string& top);

// The core whose top module is `top`, with these parameters changed. Throws std::invalid_argument if there is
// no such core or parameter. Verilator checks the values.
CoreSpec OwnCore(const std::string& top, const std::map<std::string, int64_t>& changes = {});

}  // namespace torusdrive::rtl
