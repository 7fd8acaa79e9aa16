// A secret for DH-HMAC-CHAP, in the form that `nvme gen-dhchap-key` prints.
#pragma once

#include <sys/types.h>

#include <string>

#include "qemu-dev/auth/crypto.h"

namespace torusdrive::auth {

// Who may use a secret's file.
struct FileAccess {
  // Only its owner may, unless it is a container's secret mount. Such a file is root's and read-only, and the
  // container's user reads it through the group, or from a tmpfs that no one else has mounted.
  bool IsPrivate() const;

  mode_t mode = 0;
  uid_t owner = 0;
  bool read_only_mount = false;
  bool tmpfs = false;
};

class Secret {
 public:
  // Both throw a std::exception, whose text has nothing of the secret. A file must be private.
  static Secret Parse(const std::string& text);
  static Secret Read(const std::string& path);

  // The key of the party with this name.
  Bytes KeyFor(const std::string& nqn) const;

 private:
  uint8_t transform_ = 0;  // A hash's id, or 0.
  Bytes bytes_;
};

}  // namespace torusdrive::auth
