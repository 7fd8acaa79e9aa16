#include "qemu-dev/ssd/file_io.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "qemu-dev/common/system_error.h"

namespace torusdrive::ssd {
namespace {

// Repeats pread or pwrite until all is done.
template <typename Call, typename Byte>
int Transfer(Call call, int fd, Byte* data, uint64_t offset, uint64_t bytes) {
  for (uint64_t done = 0; done < bytes;) {
    const ssize_t moved = call(fd, data + done, bytes - done, static_cast<off_t>(offset + done));
    if (moved == 0) return ENODATA;
    if (moved < 0 && errno != EINTR) return errno;
    if (moved > 0) done += moved;
  }
  return 0;
}

// Calls `visit(data, offset, bytes)` for each piece of the range that is not all zero, until one fails.
template <typename Visit>
int ForEachPiece(int fd, uint64_t offset, uint64_t bytes, Visit visit) {
  std::vector<uint8_t> piece(size_t{64} << 10);
  const uint64_t end = offset + bytes;
  while ((offset = NextData(fd, offset).value_or(end)) < end) {
    // Some file systems call everything data, so only a read tells.
    const uint64_t length = std::min<uint64_t>(piece.size(), end - offset);
    if (const int error = ReadAt(fd, piece.data(), offset, length)) return error;
    if (!AllZero(piece.data(), length)) {
      if (const int error = visit(piece.data(), offset, length)) return error;
    }
    offset += length;
  }
  return 0;
}

}  // namespace

UniqueFd OpenTemporary(const std::string& what) {
  // Not /tmp, which may be RAM.
  const char* const variable = std::getenv("TMPDIR");
  const std::string folder = variable != nullptr && *variable != '\0' ? variable : "/var/tmp";
  std::string name = folder + "/torusdrive-XXXXXX";
  UniqueFd fd(mkostemp(name.data(), O_CLOEXEC));
  if (!fd.valid()) ThrowErrno("cannot create " + what + " in " + folder);
  unlink(name.c_str());
  return fd;
}

int ReadAt(int fd, void* data, uint64_t offset, uint64_t bytes) {
  return Transfer(pread, fd, static_cast<uint8_t*>(data), offset, bytes);
}

int WriteAt(int fd, const void* data, uint64_t offset, uint64_t bytes) {
  return Transfer(pwrite, fd, static_cast<const uint8_t*>(data), offset, bytes);
}

bool TryReadCached(int fd, const std::vector<iovec>& pieces, uint64_t offset, uint64_t bytes) {
  return preadv2(fd, pieces.data(), static_cast<int>(pieces.size()), static_cast<off_t>(offset),
                 RWF_NOWAIT) == static_cast<ssize_t>(bytes);
}

bool TryWriteAt(int fd, const std::vector<iovec>& pieces, uint64_t offset, uint64_t bytes) {
  return pwritev(fd, pieces.data(), static_cast<int>(pieces.size()), static_cast<off_t>(offset)) ==
         static_cast<ssize_t>(bytes);
}

int Erase(int fd, uint64_t offset, uint64_t bytes) {
  if (bytes == 0) return 0;
  while (fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
                   static_cast<off_t>(bytes)) != 0) {
    if (errno == EOPNOTSUPP) return OverwriteWithZeros(fd, offset, bytes);
    if (errno != EINTR) return errno;
  }
  return 0;
}

int OverwriteWithZeros(int fd, uint64_t offset, uint64_t bytes) {
  return ForEachPiece(fd, offset, bytes, [fd](uint8_t* data, uint64_t at, uint64_t length) {
    std::memset(data, 0, length);
    return WriteAt(fd, data, at, length);
  });
}

int CopyToHole(int fd, uint64_t from, uint64_t to, uint64_t bytes) {
  return ForEachPiece(fd, from, bytes, [=](const uint8_t* data, uint64_t at, uint64_t length) {
    return WriteAt(fd, data, to + (at - from), length);
  });
}

std::optional<uint64_t> NextData(int fd, uint64_t offset) {
  const off_t data = lseek(fd, static_cast<off_t>(offset), SEEK_DATA);
  if (data >= 0) return data;
  return errno == ENXIO ? std::nullopt : std::optional(offset);
}

bool ReadsAsZero(int fd, uint64_t offset, uint64_t bytes) {
  return ForEachPiece(fd, offset, bytes, [](const uint8_t*, uint64_t, uint64_t) { return ENOTEMPTY; }) == 0;
}

bool AllZero(const uint8_t* data, uint64_t bytes) {
  return bytes == 0 || (data[0] == 0 && std::memcmp(data, data + 1, bytes - 1) == 0);
}

}  // namespace torusdrive::ssd
