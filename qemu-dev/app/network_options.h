// The command line's options for NVMe/TCP: the front end and the remote SSD.
#pragma once

#include <CLI/CLI.hpp>

#include "qemu-dev/app/settings.h"

namespace torusdrive::app {

class NetworkOptions {
 public:
  // After the other options, some of which these exclude.
  explicit NetworkOptions(CLI::App& app);

  // After parsing. Throws a std::exception that names a bad argument.
  void Apply(Settings& settings) const;

 private:
  void ApplyFrontEnd(Settings& settings) const;
  void ApplySsd(Settings& settings) const;

  std::optional<std::string> listen_, secret_, controller_secret_, metrics_, ssd_, ssd_secret_;
  std::string host_nqn_ = "nqn.2014-08.org.nvmexpress:uuid:7fe01234-7fe0-4234-8fe0-12347fe01234";
  bool insecure_ = false, ssd_unlocked_ = false;
};

}  // namespace torusdrive::app
