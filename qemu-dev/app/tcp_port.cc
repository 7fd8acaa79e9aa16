#include "qemu-dev/app/tcp_port.h"

#include <algorithm>

#include "qemu-dev/common/log.h"

namespace torusdrive::app {

using fabrics::Clock;

TcpPort::TcpPort(const tcp::Endpoint& endpoint, const std::optional<tcp::Endpoint>& metrics,
                 std::optional<uid_t> only_user, fabrics::Subsystem& subsystem, Mailbox& mailbox)
    : listener_(endpoint, only_user), subsystem_(subsystem), mailbox_(mailbox) {
  if (metrics) monitor_.emplace(*metrics, only_user, subsystem);
}

TcpPort::~TcpPort() {
  for (; !sockets_.empty(); sockets_.pop_front()) subsystem_.Close(sockets_.front().link);
  while (subsystem_.Service(Clock::now()), !subsystem_.Idle()) mailbox_.AwaitAndDeliver();
}

std::string TcpPort::Greeting() const {
  std::string text =
      fmt::format("listening on tcp:{}\nIts NQN is {}\n", listener_.endpoint().Text(), subsystem_.Nqn());
  if (monitor_)
    text += fmt::format("Its metrics are at http://{}/metrics\n", monitor_->listener().endpoint().Text());
  return text;
}

int TcpPort::Watch(std::vector<pollfd>& sources) {
  const Clock::time_point now = Clock::now();
  const Clock::time_point wake =
      std::min({wake_, listener_.Wake(), monitor_ ? monitor_->listener().Wake() : wake_});
  for (Socket& socket : sockets_) {
    const bool sending = socket.link.connection.outbox().bytes() != 0;
    sources.push_back({socket.fd.get(), static_cast<short>(sending ? POLLIN | POLLOUT : POLLIN), 0});
  }
  sources.push_back(listener_.Source());
  if (monitor_) monitor_->Watch(sources);
  if (wake == Clock::time_point::max()) return -1;
  return static_cast<int>(
      std::clamp<int64_t>(std::chrono::ceil<std::chrono::milliseconds>(wake - now).count(), 0, 60'000));
}

void TcpPort::Serve(const pollfd* sources, bool letters) {
  for (Socket& socket : sockets_) {
    if ((sources++->revents & ~POLLOUT) != 0) Receive(socket);
  }
  if (sources->revents != 0) Accept();
  if (monitor_) monitor_->Serve(sources + 1);
  if (letters) mailbox_.Deliver();
  wake_ = subsystem_.Service(Clock::now());
  sockets_.remove_if([this](Socket& socket) { return !Send(socket); });
}

void TcpPort::Accept() {
  tcp::Endpoint peer;
  UniqueFd fd = listener_.Accept(peer);
  if (!fd.valid()) return;
  fabrics::Link& link = subsystem_.Open(tcp::Endpoint::LocalEndOf(fd.get()), peer, Clock::now());
  sockets_.push_back({std::move(fd), link});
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
