// The engine's log, which always goes to standard error.
#pragma once

#include <string_view>

namespace torusdrive::engine {

void LogWarning(std::string_view message) noexcept;
void LogCritical(std::string_view message) noexcept;

}  // namespace torusdrive::engine
