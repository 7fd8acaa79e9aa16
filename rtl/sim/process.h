// A child process.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace torusdrive::rtl {

class Process {
 public:
  struct Setup {
    std::vector<std::string> command;
    std::filesystem::path folder{};  // Empty for the present one.
    std::filesystem::path log{};     // For its output. Empty for our standard error.
    int socket = -1;                 // Becomes its kSimulatorSocket.
  };

  // Throws std::system_error if it cannot start.
  explicit Process(const Setup& setup);
  // Waits for it.
  ~Process() { Wait(); }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  // Gives the status of waitpid.
  int Wait();

 private:
  pid_t id_ = 0;
  int status_ = 0;
};

}  // namespace torusdrive::rtl
