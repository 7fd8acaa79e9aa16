#include "qemu-dev/tcp/endpoint.h"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <array>
#include <charconv>
#include <cstring>
#include <memory>

#include "qemu-dev/common/system_error.h"

namespace torusdrive::tcp {
namespace {

using Addresses = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

Addresses LookUp(const Endpoint& endpoint) {
  addrinfo hints{}, *found = nullptr;
  hints.ai_socktype = SOCK_STREAM;
  const int error = getaddrinfo(endpoint.host.c_str(), std::to_string(endpoint.port).c_str(), &hints, &found);
  if (error != 0)
    throw std::runtime_error(fmt::format("cannot find {}: {}", endpoint.host, gai_strerror(error)));
  return {found, freeaddrinfo};
}

template <typename Value>
void Set(int socket, int level, int name, Value value) {
  setsockopt(socket, level, name, &value, sizeof(value));
}

}  // namespace

Endpoint Endpoint::Parse(const std::string& text) {
  const size_t colon = text.rfind(':');
  Endpoint endpoint{colon == std::string::npos ? "127.0.0.1" : text.substr(0, colon)};
  std::string& host = endpoint.host;
  const bool bracketed = host.size() > 2 && host.front() == '[' && host.back() == ']';
  if (bracketed) host = host.substr(1, host.size() - 2);
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data() + (colon + 1), end, endpoint.port);
  if (error != std::errc() || rest != end || host.empty() || endpoint.IsIpv6() != bracketed)
    throw std::invalid_argument(fmt::format("'{}' is not PORT, HOST:PORT or [IPV6]:PORT", text));
  return endpoint;
}

Endpoint Endpoint::Of(const sockaddr_storage& address) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (getnameinfo(reinterpret_cast<const sockaddr*>(&address), sizeof(address), host.data(), host.size(),
                  port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return {"unknown"};
  }
  Endpoint endpoint{host.data(), static_cast<uint16_t>(std::stoul(port.data()))};
  // An IPv4 peer of an IPv6 socket.
  const std::string mapped = "::ffff:";
  if (endpoint.host.rfind(mapped, 0) == 0 && endpoint.host.find('.') != std::string::npos)
    endpoint.host.erase(0, mapped.size());
  return endpoint;
}

Endpoint Endpoint::LocalEndOf(int socket) {
  sockaddr_storage address{};
  socklen_t bytes = sizeof(address);
  getsockname(socket, reinterpret_cast<sockaddr*>(&address), &bytes);
  return Of(address);
}

std::string Endpoint::Text() const { return fmt::format("{}:{}", IsIpv6() ? "[" + host + "]" : host, port); }

Endpoint Resolve(const Endpoint& endpoint) {
  const Addresses found = LookUp(endpoint);
  sockaddr_storage address{};
  std::memcpy(&address, found->ai_addr, found->ai_addrlen);
  return Endpoint::Of(address);
}

UniqueFd Listen(const Endpoint& endpoint) {
  const Addresses found = LookUp(endpoint);
  UniqueFd fd(socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (fd.valid()) Set(fd.get(), SOL_SOCKET, SO_REUSEADDR, 1);
  if (!fd.valid() || bind(fd.get(), found->ai_addr, found->ai_addrlen) != 0 ||
      listen(fd.get(), SOMAXCONN) != 0)
    ThrowErrno("cannot listen on " + endpoint.Text());
  return fd;
}

UniqueFd Dial(const Endpoint& endpoint, std::chrono::seconds patience) {
  const Addresses found = LookUp(endpoint);
  int error = 0;
  for (const addrinfo* address = found.get(); address != nullptr; address = address->ai_next) {
    UniqueFd fd(socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (fd.valid()) {
      for (const int name : {SO_SNDTIMEO, SO_RCVTIMEO})
        Set(fd.get(), SOL_SOCKET, name, timeval{patience.count(), 0});
      Tune(fd.get());
      if (connect(fd.get(), address->ai_addr, address->ai_addrlen) == 0) return fd;
    }
    error = errno == EINPROGRESS ? ETIMEDOUT : errno;
  }
  throw std::system_error(error, std::generic_category(), "cannot connect");
}

void Tune(int socket) {
  Set(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  Set(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  Set(socket, IPPROTO_TCP, TCP_KEEPIDLE, 20);
  Set(socket, IPPROTO_TCP, TCP_KEEPINTVL, 10);
  Set(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, 50'000);
}

}  // namespace torusdrive::tcp
