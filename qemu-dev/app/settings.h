// The command line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "systemc/engine/options.h"

namespace torusdrive::app {

struct Settings {
  std::string socket;
  std::string image;  // Empty for a temporary one.
  std::optional<uint64_t> image_bytes;
  bool metadata = false;
  engine::Options engine;
  bool exit_on_eof = false;
  std::string log_level = "warn";
};

// Gives nothing after it has printed the help or the version. Throws a std::exception that names a bad
// argument.
std::optional<Settings> ParseCommandLine(int argc, const char* const* argv);

}  // namespace torusdrive::app
