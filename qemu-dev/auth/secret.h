// A secret for DH-HMAC-CHAP, in the form that `nvme gen-dhchap-key` prints.
#pragma once

#include <string>

#include "qemu-dev/auth/crypto.h"

namespace torusdrive::auth {

class Secret {
 public:
  // Both throw a std::exception, whose text has nothing of the secret.
  static Secret Parse(const std::string& text);
  static Secret Read(const std::string& path);

  // The key of the party with this name.
  Bytes KeyFor(const std::string& nqn) const;

 private:
  uint8_t transform_ = 0;  // A hash's id, or 0.
  Bytes bytes_;
};

}  // namespace torusdrive::auth
