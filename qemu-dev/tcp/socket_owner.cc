#include "qemu-dev/tcp/socket_owner.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cstring>

#include "qemu-dev/common/unique_fd.h"

namespace torusdrive::tcp {
namespace {

struct End {
  sa_family_t family = AF_UNSPEC;
  in_port_t port = 0;
  in6_addr address{};  // An IPv4 address takes its first four bytes.
};

// `name` is getsockname or getpeername.
End EndOf(int socket, decltype(&getsockname) name) {
  sockaddr_storage storage{};
  socklen_t bytes = sizeof(storage);
  if (name(socket, reinterpret_cast<sockaddr*>(&storage), &bytes) != 0) return {};
  if (storage.ss_family == AF_INET6) {
    const auto& six = reinterpret_cast<const sockaddr_in6&>(storage);
    return {AF_INET6, six.sin6_port, six.sin6_addr};
  }
  const auto& four = reinterpret_cast<const sockaddr_in&>(storage);
  End end{AF_INET, four.sin_port};
  std::memcpy(&end.address, &four.sin_addr, sizeof(four.sin_addr));
  return end;
}

std::optional<uid_t> OwnerOf(const End& own, const End& other, bool listening) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{};
  request.header = {sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0};
  request.body.sdiag_family = own.family;
  request.body.sdiag_protocol = IPPROTO_TCP;
  inet_diag_sockid& id = request.body.id;
  id.idiag_sport = own.port;
  id.idiag_dport = other.port;
  std::memcpy(id.idiag_src, &own.address, sizeof(id.idiag_src));
  std::memcpy(id.idiag_dst, &other.address, sizeof(id.idiag_dst));
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;

  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } reply{};
  // The kernel answers before send returns.
  const UniqueFd kernel(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG));
  sockaddr_nl sender{};
  socklen_t sender_bytes = sizeof(sender);
  if (!kernel.valid() || send(kernel.get(), &request, sizeof(request), 0) < 0 ||
      recvfrom(kernel.get(), &reply, sizeof(reply), 0, reinterpret_cast<sockaddr*>(&sender), &sender_bytes) !=
          sizeof(reply) ||
      sender.nl_pid != 0 || reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY) {
    return std::nullopt;
  }
  // A closed socket has no inode, and is reported as root's. Where no connection matches, the kernel reports
  // any listener on that port.
  if (reply.body.idiag_inode == 0 || (reply.body.idiag_state == TCP_LISTEN) != listening) return std::nullopt;
  return reply.body.idiag_uid;
}

}  // namespace

std::optional<uid_t> OwnerOfListener(int socket) { return OwnerOf(EndOf(socket, getsockname), {}, true); }

std::optional<uid_t> OwnerOfPeer(int socket) {
  return OwnerOf(EndOf(socket, getpeername), EndOf(socket, getsockname), false);
}

}  // namespace torusdrive::tcp
