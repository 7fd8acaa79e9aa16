// The command line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "qemu-dev/faults/fault.h"
#include "qemu-dev/pcie/socket_path.h"
#include "systemc/engine/options.h"

namespace torusdrive::app {

struct Settings {
  std::string socket;
  pcie::SocketAccess socket_access;
  std::string image;  // Empty for a temporary one.
  std::optional<uint64_t> image_bytes;
  bool metadata = false;
  engine::Options engine;
  std::vector<faults::Fault> faults;
  bool exit_on_eof = false;
  std::string log_level = "warn";
};

// Gives nothing after it has printed the help or the version. Throws a std::exception that names a bad
// argument.
std::optional<Settings> ParseCommandLine(int argc, const char* const* argv);

}  // namespace torusdrive::app
