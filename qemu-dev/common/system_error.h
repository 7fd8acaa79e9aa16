#pragma once

#include <cerrno>
#include <string>
#include <system_error>

namespace torusdrive {

// Throws an exception whose text is "`what`: <errno's text>".
[[noreturn]] inline void ThrowErrno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

}  // namespace torusdrive
