// Addresses, and the sockets that listen on them or reach them.
#pragma once

#include <sys/socket.h>

#include <chrono>
#include <string>

#include "qemu-dev/common/unique_fd.h"

namespace torusdrive::tcp {

struct Endpoint {
  // From HOST:PORT, [IPV6]:PORT, or PORT, which is on loopback. Throws std::invalid_argument.
  static Endpoint Parse(const std::string& text);
  // In numbers.
  static Endpoint Of(const sockaddr_storage& address);
  static Endpoint LocalEndOf(int socket);

  std::string Text() const;
  bool IsIpv6() const { return host.find(':') != std::string::npos; }
  // Only for one in numbers.
  bool IsLoopback() const { return host.rfind("127.", 0) == 0 || host == "::1"; }

  std::string host;
  uint16_t port = 0;
};

// These throw std::runtime_error. The first gives the name's first address.
Endpoint Resolve(const Endpoint& endpoint);
// The socket does not block.
UniqueFd Listen(const Endpoint& endpoint);
// The socket blocks, each time for up to `patience`.
UniqueFd Dial(const Endpoint& endpoint, std::chrono::seconds patience);

// Sends without delay, and lets the kernel find out within a minute that the peer has vanished.
void Tune(int socket);

}  // namespace torusdrive::tcp
