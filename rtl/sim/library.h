// The project's RTL and the simulators' harness. They are part of the program, so that it can build a core
// anywhere.
#pragma once

#include <map>
#include <string_view>

namespace torusdrive::rtl {

// The text of each file, by its path from the top of the project.
const std::map<std::string_view, std::string_view>& Library();

}  // namespace torusdrive::rtl
