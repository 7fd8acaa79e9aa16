// A TCP socket that takes connections and never blocks.
#pragma once

#include <poll.h>

#include "qemu-dev/common/log.h"
#include "qemu-dev/tcp/endpoint.h"
#include "qemu-dev/tcp/socket_owner.h"

namespace torusdrive::app {

inline bool IsPassing(int error) { return error == EAGAIN || error == EINTR; }

class Listener {
 public:
  using Clock = std::chrono::steady_clock;

  // With `only_user`, a listener on loopback admits only that user and root.
  Listener(const tcp::Endpoint& endpoint, std::optional<uid_t> only_user)
      : fd_(tcp::Listen(endpoint)), only_user_(endpoint.IsLoopback() ? only_user : std::nullopt) {
    if (only_user_ && !tcp::OwnerOfListener(fd_.get())) {
      throw std::runtime_error("this kernel does not tell which user connects to " + endpoint.Text() +
                               "; give --secret FILE, which `torusdrive secret` makes, or else --insecure");
    }
  }

  tcp::Endpoint endpoint() const { return tcp::Endpoint::LocalEndOf(fd_.get()); }
  pollfd Source() const { return {Clock::now() < resting_until_ ? -1 : fd_.get(), POLLIN, 0}; }
  // When to ask for the source again.
  Clock::time_point Wake() const {
    return Clock::now() < resting_until_ ? resting_until_ : Clock::time_point::max();
  }

  // The descriptor is not valid if there was no connection to take, or it was refused.
  UniqueFd Accept(tcp::Endpoint& peer) {
    sockaddr_storage address{};
    socklen_t bytes = sizeof(address);
    UniqueFd fd(
        accept4(fd_.get(), reinterpret_cast<sockaddr*>(&address), &bytes, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (fd.valid()) {
      tcp::Tune(fd.get());
      peer = tcp::Endpoint::Of(address);
      if (!Admits(fd.get(), peer)) return UniqueFd();
    } else if (!IsPassing(errno) && errno != ECONNABORTED) {
      Log(Topic::kConnection, "cannot accept a connection: {}", std::generic_category().message(errno));
      resting_until_ = Clock::now() + std::chrono::seconds(1);
    }
    return fd;
  }

 private:
  bool Admits(int socket, const tcp::Endpoint& peer) const {
    if (!only_user_) return true;
    const std::optional<uid_t> user = tcp::OwnerOfPeer(socket);
    if (!user) {
      Log(Topic::kEvent, "{}: the connection is refused, since no user of this machine has it open",
          peer.Text());
      return false;
    }
    if (*user == 0 || user == only_user_) return true;
    Log(Topic::kConnection,
        "{}: user {} is refused; to admit other users, start the emulator with --secret FILE", peer.Text(),
        *user);
    return false;
  }

  UniqueFd fd_;
  std::optional<uid_t> only_user_;
  // While the process has no descriptor to spare, the socket would always be ready.
  Clock::time_point resting_until_;
};

}  // namespace torusdrive::app
