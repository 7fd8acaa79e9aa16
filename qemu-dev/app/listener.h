// A TCP socket that takes connections and never blocks.
#pragma once

#include <poll.h>

#include "qemu-dev/common/log.h"
#include "qemu-dev/tcp/endpoint.h"

namespace torusdrive::app {

inline bool IsPassing(int error) { return error == EAGAIN || error == EINTR; }

class Listener {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Listener(const tcp::Endpoint& endpoint) : fd_(tcp::Listen(endpoint)) {}

  tcp::Endpoint endpoint() const { return tcp::Endpoint::LocalEndOf(fd_.get()); }
  pollfd Source() const { return {Clock::now() < resting_until_ ? -1 : fd_.get(), POLLIN, 0}; }
  // When to ask for the source again.
  Clock::time_point Wake() const {
    return Clock::now() < resting_until_ ? resting_until_ : Clock::time_point::max();
  }

  // The descriptor is not valid if there was no connection to take.
  UniqueFd Accept(tcp::Endpoint& peer) {
    sockaddr_storage address{};
    socklen_t bytes = sizeof(address);
    UniqueFd fd(
        accept4(fd_.get(), reinterpret_cast<sockaddr*>(&address), &bytes, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (fd.valid()) {
      tcp::Tune(fd.get());
      peer = tcp::Endpoint::Of(address);
    } else if (!IsPassing(errno) && errno != ECONNABORTED) {
      Log(Topic::kConnection, "cannot accept a connection: {}", std::generic_category().message(errno));
      resting_until_ = Clock::now() + std::chrono::seconds(1);
    }
    return fd;
  }

 private:
  UniqueFd fd_;
  // While the process has no descriptor to spare, the socket would always be ready.
  Clock::time_point resting_until_;
};

}  // namespace torusdrive::app
