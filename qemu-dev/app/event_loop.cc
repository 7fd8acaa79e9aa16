#include "qemu-dev/app/event_loop.h"

#include <sys/eventfd.h>

#include <array>
#include <csignal>

#include "qemu-dev/common/system_error.h"

namespace torusdrive::app {
namespace {

constexpr std::array<int, 4> kHandledSignals{SIGINT, SIGTERM, SIGALRM, SIGUSR1};

// Readable once the emulator should leave, and after SIGUSR1. They are never closed, since a signal can come
// at any time.
int stop_fd = -1;
int user_signal_fd = -1;

void OnSignal(int number) {
  const int saved = errno;
  if (number != SIGALRM) eventfd_write(number == SIGUSR1 ? user_signal_fd : stop_fd, 1);
  errno = saved;
}

void MaskSignals(int how) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : kHandledSignals) sigaddset(&signals, number);
  pthread_sigmask(how, &signals, nullptr);
}

// Discards what standard input holds.
bool InputHasClosed() {
  std::array<char, 4096> ignored;
  const ssize_t bytes = read(STDIN_FILENO, ignored.data(), ignored.size());
  return bytes == 0 || (bytes < 0 && errno != EINTR && errno != EAGAIN);
}

}  // namespace

void PrepareSignals() {
  stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  user_signal_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (stop_fd < 0 || user_signal_fd < 0) ThrowErrno("cannot create an eventfd");
  MaskSignals(SIG_BLOCK);
  struct sigaction action {};  // Without SA_RESTART, so that each interrupts a blocked call.
  action.sa_handler = OnSignal;
  for (const int number : kHandledSignals) sigaction(number, &action, nullptr);
  // The calls that would raise these fail with an errno instead.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void RunEventLoop(Port& port, Mailbox& mailbox, bool exit_on_eof,
                  const std::function<void()>& on_user_signal) {
  enum Source { kUserSignal, kStop, kInput, kLetters, kPort };
  MaskSignals(SIG_UNBLOCK);
  std::vector<pollfd> sources;
  while (true) {
    sources = {{user_signal_fd, POLLIN, 0},
               {stop_fd, POLLIN, 0},
               {exit_on_eof ? STDIN_FILENO : -1, POLLIN, 0},
               {mailbox.fd(), POLLIN, 0}};
    const int timeout = port.Watch(sources);
    if (poll(sources.data(), sources.size(), timeout) < 0) {
      if (errno == EINTR) continue;
      ThrowErrno("cannot wait for events");
    }
    const auto ready = [&](Source source) { return sources[source].revents != 0; };
    eventfd_t count = 0;
    if (ready(kUserSignal) && eventfd_read(user_signal_fd, &count) == 0) on_user_signal();
    if (ready(kStop) || (ready(kInput) && InputHasClosed())) return;
    port.Serve(&sources[kPort], ready(kLetters));
  }
}

}  // namespace torusdrive::app
