#include "qemu-dev/tests/system_calls.h"

#include <sys/stat.h>
#include <sys/types.h>
#include <sys/uio.h>

#include <cerrno>
#include <csignal>

namespace calls = torusdrive::test::system_calls;

namespace {

void BeforeChange(int fd) {
  calls::unsynced = fd;
  if (calls::kill_before != 0 && --calls::kill_before == 0) raise(SIGKILL);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" {

ssize_t __real_pwrite64(int fd, const void* data, size_t bytes, off_t offset);
ssize_t __real_pwritev64(int fd, const iovec* pieces, int count, off_t offset);
int __real_fallocate64(int fd, int mode, off_t offset, off_t bytes);
int __real_ftruncate64(int fd, off_t bytes);
int __real_fdatasync(int fd);
int __real_fsync(int fd);

ssize_t __wrap_pwrite64(int fd, const void* data, size_t bytes, off_t offset) {
  BeforeChange(fd);
  return __real_pwrite64(fd, data, bytes, offset);
}

ssize_t __wrap_pwritev64(int fd, const iovec* pieces, int count, off_t offset) {
  BeforeChange(fd);
  return __real_pwritev64(fd, pieces, count, offset);
}

int __wrap_fallocate64(int fd, int mode, off_t offset, off_t bytes) {
  BeforeChange(fd);
  return __real_fallocate64(fd, mode, offset, bytes);
}

int __wrap_ftruncate64(int fd, off_t bytes) {
  BeforeChange(fd);
  return __real_ftruncate64(fd, bytes);
}

int __wrap_fdatasync(int fd) {
  ++calls::syncs;
  if (calls::unsynced == fd) calls::unsynced = -1;
  if (!calls::fail_next_sync.exchange(false)) return __real_fdatasync(fd);
  errno = EIO;
  return -1;
}

int __wrap_fsync(int fd) {
  struct stat status {};
  if (fstat(fd, &status) == 0 && S_ISDIR(status.st_mode)) ++calls::folder_syncs;
  return __real_fsync(fd);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
