#include "qemu-dev/app/tcp_port.h"

#include <algorithm>

#include "qemu-dev/common/log.h"

namespace torusdrive::app {
namespace {

using fabrics::Clock;

bool IsPassing(int error) { return error == EAGAIN || error == EINTR; }

}  // namespace

TcpPort::TcpPort(UniqueFd listener, fabrics::Subsystem& subsystem, Mailbox& mailbox)
    : listener_(std::move(listener)), subsystem_(subsystem), mailbox_(mailbox) {}

TcpPort::~TcpPort() {
  for (; !sockets_.empty(); sockets_.pop_front()) subsystem_.Close(sockets_.front().link);
  while (subsystem_.Service(Clock::now()), !subsystem_.Idle()) mailbox_.AwaitAndDeliver();
}

std::string TcpPort::Greeting() const {
  return fmt::format("listening on tcp:{}\nIts NQN is {}\n",
                     tcp::Endpoint::LocalEndOf(listener_.get()).Text(), subsystem_.Nqn());
}

int TcpPort::Watch(std::vector<pollfd>& sources) {
  const Clock::time_point now = Clock::now();
  const bool listening = now >= listen_from_;
  for (Socket& socket : sockets_) {
    const bool sending = socket.link.connection.outbox().bytes() != 0;
    sources.push_back({socket.fd.get(), static_cast<short>(sending ? POLLIN | POLLOUT : POLLIN), 0});
  }
  sources.push_back({listening ? listener_.get() : -1, POLLIN, 0});
  const Clock::time_point wake = listening ? wake_ : std::min(wake_, listen_from_);
  if (wake == Clock::time_point::max()) return -1;
  return static_cast<int>(
      std::clamp<int64_t>(std::chrono::ceil<std::chrono::milliseconds>(wake - now).count(), 0, 60'000));
}

void TcpPort::Serve(const pollfd* sources, bool letters) {
  for (Socket& socket : sockets_) {
    if ((sources++->revents & ~POLLOUT) != 0) Receive(socket);
  }
  if (sources->revents != 0) Accept();
  if (letters) mailbox_.Deliver();
  wake_ = subsystem_.Service(Clock::now());
  sockets_.remove_if([this](Socket& socket) { return !Send(socket); });
}

void TcpPort::Accept() {
  sockaddr_storage peer{};
  socklen_t bytes = sizeof(peer);
  UniqueFd fd(
      accept4(listener_.get(), reinterpret_cast<sockaddr*>(&peer), &bytes, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (fd.valid()) {
    tcp::Tune(fd.get());
    fabrics::Link& link =
        subsystem_.Open(tcp::Endpoint::LocalEndOf(fd.get()), tcp::Endpoint::Of(peer), Clock::now());
    sockets_.push_back({std::move(fd), link});
  } else if (!IsPassing(errno) && errno != ECONNABORTED) {
    Log(Topic::kConnection, "cannot accept a connection: {}", std::generic_category().message(errno));
    listen_from_ = Clock::now() + std::chrono::seconds(1);
  }
}

void TcpPort::Receive(Socket& socket) {
  const ssize_t bytes = recv(socket.fd.get(), buffer_.data(), buffer_.size(), 0);
  if (bytes > 0) return socket.link.connection.Receive(buffer_.data(), bytes);
  if (bytes < 0 && IsPassing(errno)) return;
  socket.closed_by_peer = bytes == 0 || errno == ECONNRESET;
  socket.link.connection.End(bytes == 0 ? "the host closed it" : std::generic_category().message(errno));
}

bool TcpPort::Send(Socket& socket) {
  tcp::Connection& connection = socket.link.connection;
  if (connection.outbox().bytes() != 0) {
    const int error = connection.outbox().SendTo(socket.fd.get());
    if (error != 0 && !IsPassing(error)) connection.End(std::generic_category().message(error));
    // That has made room for commands that wait.
    if (error == 0) wake_ = {};
  }
  const std::optional<std::string>& cause = connection.end();
  if (!cause) return true;
  Log(socket.closed_by_peer ? Topic::kEvent : Topic::kConnection, "{}: the connection has ended: {}",
      socket.link.peer.Text(), *cause);
  subsystem_.Close(socket.link);
  wake_ = {};
  return false;
}

}  // namespace torusdrive::app
