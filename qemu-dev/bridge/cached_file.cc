#include "qemu-dev/bridge/cached_file.h"

#include <fcntl.h>
#include <isa-l/crc.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <array>
#include <cstring>
#include <string>

#include "systemc/protocol/units.h"
#include "systemc/protocol/wire.h"

namespace torusdrive::bridge {

struct CachedFile::Trailer {
  std::array<char, 8> magic;
  uint32_t version;
  uint32_t checksum;
};

CachedFile::CachedFile(UniqueFd fd, uint64_t bytes, int protection) : fd_(std::move(fd)), bytes_(bytes) {
  void* const start = mmap(nullptr, bytes + sizeof(Trailer), protection, MAP_SHARED, fd_.get(), 0);
  data_ = start == MAP_FAILED ? nullptr : static_cast<uint8_t*>(start);
  // Only a hint: recent kernels can give a file huge pages.
  if (data_ != nullptr) madvise(data_, bytes + sizeof(Trailer), MADV_HUGEPAGE);
}

CachedFile::~CachedFile() {
  if (data_ != nullptr) munmap(data_, bytes_ + sizeof(Trailer));
}

std::shared_ptr<const CachedFile> CachedFile::Open(const std::filesystem::path& path) {
  UniqueFd fd(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (fstat(fd.get(), &status) != 0 || status.st_size % wire::kBlockBytes != sizeof(Trailer)) return nullptr;
  std::shared_ptr<const CachedFile> file(
      new CachedFile(std::move(fd), status.st_size - sizeof(Trailer), PROT_READ));
  // This reports a disk's error, where a plain read would raise SIGBUS. Kernels before 5.14 lack it.
  if (file->data_ == nullptr ||
      (madvise(file->data_, status.st_size, MADV_POPULATE_READ) != 0 && errno != EINVAL))
    return nullptr;
  const Trailer expected = file->ExpectedTrailer();
  return std::memcmp(file->data_ + file->bytes_, &expected, sizeof(expected)) == 0 ? file : nullptr;
}

std::shared_ptr<const CachedFile> CachedFile::Make(const std::filesystem::path& path, uint64_t bytes,
                                                   const std::function<void(void*)>& fill) {
  unlink(path.c_str());
  bytes = RoundUp(bytes, wire::kBlockBytes);
  UniqueFd fd(open(path.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  // Without its room, a write to the mapping could raise SIGBUS.
  if (fallocate(fd.get(), 0, 0, static_cast<off_t>(bytes + sizeof(Trailer))) != 0) return nullptr;
  std::shared_ptr<const CachedFile> file(new CachedFile(std::move(fd), bytes, PROT_READ | PROT_WRITE));
  if (file->data_ == nullptr) return nullptr;
  fill(file->data_);
  const Trailer trailer = file->ExpectedTrailer();
  std::memcpy(file->data_ + bytes, &trailer, sizeof(trailer));
  // It fails if another emulator was first, or the cache was cleared meanwhile. This copy is good all the
  // same.
  linkat(AT_FDCWD, ("/proc/self/fd/" + std::to_string(file->fd())).c_str(), AT_FDCWD, path.c_str(),
         AT_SYMLINK_FOLLOW);
  return file;
}

uint32_t CachedFile::checksum() const { return reinterpret_cast<const Trailer*>(data_ + bytes_)->checksum; }

CachedFile::Trailer CachedFile::ExpectedTrailer() const {
  return {{'T', 'O', 'R', 'U', 'S', 'K', 'E', 'Y'}, 1, crc32_gzip_refl(0, data_, bytes_)};
}

}  // namespace torusdrive::bridge
