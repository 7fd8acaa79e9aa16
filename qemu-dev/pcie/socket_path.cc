#include "qemu-dev/pcie/socket_path.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <stdexcept>

#include "qemu-dev/common/system_error.h"
#include "qemu-dev/common/unique_fd.h"

namespace torusdrive::pcie {

SocketPath::SocketPath(std::string path, SocketAccess access) : path_(std::move(path)), access_(access) {
  sockaddr_un address{};
  static_assert(sizeof(address.sun_path) == kMaxBytes + 1);
  if (path_.empty()) throw std::invalid_argument("the socket path is empty");
  if (path_.size() > kMaxBytes) {
    throw std::invalid_argument(fmt::format("the socket path is too long: {} bytes, and the limit is {}: {}",
                                            path_.size(), kMaxBytes, path_));
  }
  struct stat status {};
  if (lstat(path_.c_str(), &status) != 0) return;
  if (!S_ISSOCK(status.st_mode)) {
    throw std::invalid_argument(path_ + " exists and is not a socket; choose another socket path");
  }

  // A datagram socket cannot connect to a stream, so the owner is not disturbed: the error alone tells
  // whether there is one.
  const UniqueFd probe(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (!probe.valid()) ThrowErrno("cannot create a socket");
  address.sun_family = AF_UNIX;
  path_.copy(address.sun_path, path_.size());
  if (connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0 ||
      errno == EPROTOTYPE) {
    throw std::runtime_error("the socket " + path_ + " is in use by another process");
  }
  if (errno != ECONNREFUSED) ThrowErrno("cannot tell whether the socket " + path_ + " is in use");
  if (unlink(path_.c_str()) != 0) ThrowErrno("cannot remove the stale socket " + path_);
}

SocketPath::~SocketPath() {
  RestoreUmask();
  Remove();
}

void SocketPath::PrepareToBind() { usual_umask_ = umask(~kOwnerOnly & ACCESSPERMS); }

void SocketPath::RestoreUmask() {
  if (const auto usual = std::exchange(usual_umask_, std::nullopt)) umask(*usual);
}

void SocketPath::Adopt() {
  RestoreUmask();
  adopted_ = FileId();
  // Neither call follows a link that someone has put in the socket's place.
  if (access_.group && lchown(path_.c_str(), static_cast<uid_t>(-1), *access_.group) != 0) {
    ThrowErrno(fmt::format("cannot give the socket {} to group {}{}", path_, *access_.group,
                           errno == EPERM ? ", of which you are not a member" : ""));
  }
  if (access_.mode != kOwnerOnly &&
      fchmodat(AT_FDCWD, path_.c_str(), access_.mode, AT_SYMLINK_NOFOLLOW) != 0) {
    ThrowErrno("cannot set the mode of the socket " + path_);
  }
}

void SocketPath::Remove() const {
  if (adopted_ && adopted_ == FileId()) unlink(path_.c_str());
}

std::optional<std::pair<dev_t, ino_t>> SocketPath::FileId() const {
  struct stat status {};
  if (lstat(path_.c_str(), &status) != 0) return std::nullopt;
  return std::pair{status.st_dev, status.st_ino};
}

}  // namespace torusdrive::pcie
