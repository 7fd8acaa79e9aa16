// The name of the emulator's socket in the file system.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <utility>

namespace torusdrive::pcie {

class SocketPath {
 public:
  // Makes sure that a socket can take the path: one that nothing listens on is removed, and anything else
  // that is there stays. Throws a std::exception that names the cause.
  explicit SocketPath(std::string path);
  SocketPath(const SocketPath&) = delete;
  SocketPath& operator=(const SocketPath&) = delete;
  // Removes the adopted socket, unless another file has taken its place.
  ~SocketPath();

  // Call it once the socket is bound.
  void Adopt() { adopted_ = FileId(); }

  const std::string& path() const { return path_; }

 private:
  std::optional<std::pair<dev_t, ino_t>> FileId() const;

  std::string path_;
  std::optional<std::pair<dev_t, ino_t>> adopted_;
};

}  // namespace torusdrive::pcie
