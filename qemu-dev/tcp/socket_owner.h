// Which user has a TCP socket of this machine, as Linux's sock_diag tells.
#pragma once

#include <sys/types.h>

#include <optional>

namespace torusdrive::tcp {

// Gives nothing if the kernel lacks sock_diag for TCP.
std::optional<uid_t> OwnerOfListener(int socket);
// Of the other end of a connection. Gives nothing, too, if that end is elsewhere or has been closed.
std::optional<uid_t> OwnerOfPeer(int socket);

}  // namespace torusdrive::tcp
