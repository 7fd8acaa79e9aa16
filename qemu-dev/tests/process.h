// A running torusdrive-emu, which TORUSDRIVE_EMU names.
#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <vector>

#include "qemu-dev/common/unique_fd.h"
#include "qemu-dev/tests/temporary_folder.h"

namespace torusdrive::test {

class Process {
 public:
  explicit Process(std::vector<std::string> arguments) {
    const char* const program = std::getenv("TORUSDRIVE_EMU");
    if (program == nullptr) throw std::runtime_error("set TORUSDRIVE_EMU to the emulator's path");
    arguments.insert(arguments.begin(), program);
    std::vector<char*> argv(arguments.size() + 1);
    for (size_t i = 0; i < arguments.size(); ++i) argv[i] = arguments[i].data();

    std::array<int, 2> in{}, out{};
    if (pipe2(in.data(), O_CLOEXEC) != 0 || pipe2(out.data(), O_CLOEXEC) != 0) ThrowErrno("pipe");
    const UniqueFd child_input(in[0]), child_output(out[1]);
    input_ = UniqueFd(in[1]);
    output_ = UniqueFd(out[0]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, child_input.get(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, child_output.get(), STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors_.c_str(), O_WRONLY | O_CREAT, 0600);
    errno = posix_spawn(&pid_, program, &actions, nullptr, argv.data(), environ);
    if (errno != 0) ThrowErrno(program);
    posix_spawn_file_actions_destroy(&actions);
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() {
    if (pid_ != 0) Stop(SIGKILL);
  }

  // Empty at the end of the output.
  std::string ReadLine() const {
    std::string line;
    for (char c = 0; c != '\n' && read(output_.get(), &c, 1) == 1;) line += c;
    return line;
  }
  std::string Errors() const { return Contents(errors_); }
  void CloseInput() { input_ = UniqueFd(); }

  // The exit status, or -1 after a fatal signal.
  int Wait() {
    int status = 0;
    waitpid(std::exchange(pid_, 0), &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }
  pid_t pid() const { return pid_; }
  void Signal(int signal) const { kill(pid_, signal); }
  int Stop(int signal) {
    Signal(signal);
    return Wait();
  }

 private:
  TemporaryFolder folder_;
  std::string errors_ = folder_ / "errors";
  pid_t pid_ = 0;
  UniqueFd input_, output_;
};

}  // namespace torusdrive::test
