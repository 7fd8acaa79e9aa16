// The host's side of DH-HMAC-CHAP. It does not challenge the controller.
#pragma once

#include <functional>

#include "qemu-dev/auth/messages.h"

namespace torusdrive::auth {

// `ask` sends a message and gives the answer. Throws std::runtime_error if the controller refuses.
void Prove(const Secret& secret, const Names& names, const std::function<Bytes(const Bytes&)>& ask);

}  // namespace torusdrive::auth
