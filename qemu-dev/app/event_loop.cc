#include "qemu-dev/app/event_loop.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/time.h>

#include <array>
#include <csignal>

#include "qemu-dev/common/system_error.h"

namespace torusdrive::app {
namespace {

constexpr time_t kStallSeconds = 5;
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

// While it lives, SIGALRM breaks off any system call in which a stalled client holds libvfio-user.
class StallAlarm {
 public:
  StallAlarm() { Set(kStallSeconds); }
  StallAlarm(const StallAlarm&) = delete;
  StallAlarm& operator=(const StallAlarm&) = delete;
  ~StallAlarm() { Set(0); }

 private:
  static void Set(time_t seconds) {
    const itimerval timer{{seconds, 0}, {seconds, 0}};
    setitimer(ITIMER_REAL, &timer, nullptr);
  }
};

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

void RunEventLoop(pcie::VfioServer& server, pcie::Function& function, Mailbox& mailbox, bool exit_on_eof,
                  const std::function<void()>& on_user_signal) {
  MaskSignals(SIG_UNBLOCK);
  const std::function<void(uint16_t)> interrupt = [&server](uint16_t vector) { server.Interrupt(vector); };
  bool busy = false;
  while (true) {
    std::array<pollfd, 6> sources{{{user_signal_fd, POLLIN, 0},
                                   {stop_fd, POLLIN, 0},
                                   {exit_on_eof ? STDIN_FILENO : -1, POLLIN, 0},
                                   {mailbox.fd(), POLLIN, 0},
                                   {server.client_fd(), POLLIN, 0},
                                   {server.listener_fd(), POLLIN, 0}}};
    if (poll(sources.data(), sources.size(), busy ? 0 : -1) < 0) {
      if (errno == EINTR) continue;
      ThrowErrno("cannot wait for events");
    }
    const auto& [user_signal, stop, input, letters, client, listener] = sources;
    eventfd_t count = 0;
    if (user_signal.revents != 0 && eventfd_read(user_signal_fd, &count) == 0) on_user_signal();
    if (stop.revents != 0 || (input.revents != 0 && InputHasClosed())) return;

    const StallAlarm alarm;
    if (client.revents != 0) server.OnClientReadable();
    if (listener.revents != 0) server.OnListenerReadable();
    if (letters.revents != 0) mailbox.Deliver();
    busy = function.Service(interrupt);
  }
}

}  // namespace torusdrive::app
