// The name of the emulator's socket in the file system.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <utility>

namespace torusdrive::pcie {

constexpr mode_t kOwnerOnly = 0600;

// Who may connect.
struct SocketAccess {
  mode_t mode = kOwnerOnly;
  std::optional<gid_t> group;
};

class SocketPath {
 public:
  static constexpr size_t kMaxBytes = 107;

  // Makes sure that a socket can take the path: one that nothing listens on is removed, and anything else
  // that is there stays. Throws a std::exception that names the cause.
  explicit SocketPath(std::string path, SocketAccess access = {});
  SocketPath(const SocketPath&) = delete;
  SocketPath& operator=(const SocketPath&) = delete;
  ~SocketPath();

  // Call it just before the socket is bound, which then starts out as its owner's alone. It changes the
  // process's umask until Adopt.
  void PrepareToBind();
  // Call it once the socket is bound. It gives the socket its group and then its mode, or throws.
  void Adopt();
  // Removes the adopted socket, unless another file has taken its place. So does the destructor.
  void Remove() const;

  const std::string& path() const { return path_; }

 private:
  std::optional<std::pair<dev_t, ino_t>> FileId() const;
  void RestoreUmask();

  std::string path_;
  SocketAccess access_;
  std::optional<mode_t> usual_umask_;
  std::optional<std::pair<dev_t, ino_t>> adopted_;
};

}  // namespace torusdrive::pcie
