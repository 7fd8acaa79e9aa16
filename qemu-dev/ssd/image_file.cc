#include "qemu-dev/ssd/image_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <filesystem>
#include <limits>
#include <random>
#include <stdexcept>

#include "qemu-dev/common/system_error.h"
#include "qemu-dev/ssd/file_io.h"

namespace torusdrive::ssd {
namespace {

void CheckSize(const std::string& subject, uint64_t bytes) {
  if (bytes < kMinImageBytes) {
    throw std::invalid_argument(fmt::format("{} is too small: {} bytes, and a drive needs at least {} MiB",
                                            subject, bytes, kMinImageBytes >> 20));
  }
  if (bytes % wire::kBlockBytes != 0) {
    throw std::invalid_argument(fmt::format("{} is not a whole number of {}-byte blocks: {} bytes", subject,
                                            wire::kBlockBytes, bytes));
  }
}

}  // namespace

uint64_t ParseSize(const std::string& text) {
  constexpr std::string_view kUnits = "KMGT";
  const char* const end = text.data() + text.size();
  uint64_t number = 0;
  const auto [rest, error] = std::from_chars(text.data(), end, number);
  const size_t unit =
      end - rest == 1 ? kUnits.find(static_cast<char>(std::toupper(*rest & 0xFF))) : kUnits.npos;
  if (error == std::errc::invalid_argument || (rest != end && unit == kUnits.npos)) {
    throw std::invalid_argument(fmt::format("'{}' is not a size; write it like 64M or 32G", text));
  }
  const size_t shift = rest == end ? 0 : 10 * (unit + 1);
  if (error != std::errc() || number > uint64_t{std::numeric_limits<off_t>::max()} >> shift) {
    throw std::invalid_argument(fmt::format("the size {} is too large for a file", text));
  }
  return number << shift;
}

ImageFile::ImageFile(std::string path, std::optional<uint64_t> bytes, bool add_metadata)
    : path_(std::move(path)) {
  if (bytes) CheckSize("the size", *bytes);
  try {
    if (temporary()) {
      fd_ = OpenTemporary("a temporary image");
    } else {
      OpenNamed();
    }
    Examine();
    ChooseShape(bytes, add_metadata);
  } catch (...) {
    RemoveIfNew();
    throw;
  }
}

void ImageFile::OpenNamed() {
  constexpr int kFlags = O_RDWR | O_CLOEXEC | O_NOCTTY;
  fd_ = UniqueFd(open(path_.c_str(), kFlags | O_CREAT | O_EXCL, 0600));
  new_ = fd_.valid();
  if (!new_ && errno == EEXIST) fd_ = UniqueFd(open(path_.c_str(), kFlags));
  if (!fd_.valid()) ThrowErrno("cannot open " + Name());
  if (flock(fd(), LOCK_EX | LOCK_NB) == 0) return;
  if (errno != EWOULDBLOCK) ThrowErrno("cannot lock " + Name());
  new_ = false;  // Whoever holds the lock owns the file, even if it was created here.
  throw std::runtime_error(Name() + " is in use by another emulator");
}

void ImageFile::Examine() {
  struct stat status {};
  if (fstat(fd(), &status) != 0) ThrowErrno("cannot examine " + Name());
  if (!S_ISREG(status.st_mode)) throw std::invalid_argument(Name() + " is not a regular file");
  const uint64_t bytes = status.st_size;
  if (bytes > kMinImageBytes && bytes % wire::kBlockBytes == kFooterBytes) {
    at_open_ = ReadFooter(fd(), bytes - kFooterBytes, Name());
    CheckSize(Name(), at_open_.blocks * wire::kBlockBytes);
  } else if (bytes != 0) {
    CheckSize(Name(), bytes);
    at_open_.blocks = bytes / wire::kBlockBytes;
  }
}

bool ImageFile::IsForeign() const {
  if (started_empty() || at_open_.metadata_offset != 0) return false;
  std::string start(wire::kSuperblockMagic.size(), '\0');
  if (ReadAt(fd(), start.data(), 0, start.size()) == 0 && start == wire::kSuperblockMagic) return false;
  return !ReadsAsZero(fd(), 0, at_open_.blocks * wire::kBlockBytes);
}

void ImageFile::ChooseShape(std::optional<uint64_t> bytes, bool add_metadata) {
  const uint64_t old_bytes = at_open_.blocks * wire::kBlockBytes;
  const uint64_t new_bytes = bytes.value_or(started_empty() ? kDefaultImageBytes : old_bytes);
  if (new_bytes < old_bytes) {
    throw std::invalid_argument(fmt::format("{} has {} bytes and is never shrunk, but --size asks for {}",
                                            Name(), old_bytes, new_bytes));
  }
  if ((new_bytes != old_bytes || add_metadata) && IsForeign()) {
    throw std::invalid_argument(fmt::format(
        "{} holds other data than a torusdrive store, so {}", Name(),
        add_metadata ? "--metadata does not change it; leave that option out, or give a new file"
                     : "--size does not change it; leave that option out, or grow the file with `truncate`"));
  }
  blocks_ = new_bytes / wire::kBlockBytes;
  if (at_open_.metadata_offset == 0) {
    metadata_offset_ = add_metadata ? new_bytes : 0;
  } else if (new_bytes == old_bytes) {
    metadata_offset_ = at_open_.metadata_offset;
  } else {
    // Past the whole old file, so that the old metadata is intact until the new is.
    metadata_offset_ = std::max(new_bytes, at_open_.footer_offset + wire::kBlockBytes);
  }
}

void ImageFile::Commit() {
  if (const int error = Reshape()) {
    throw std::system_error(error, std::generic_category(),
                            fmt::format("cannot grow {} to {} bytes", Name(), bytes()));
  }
  // Not only if it is new: an emulator may have been killed between making the file and this point.
  if (!temporary()) SyncFolder();
  new_ = false;
}

int ImageFile::Reshape() {
  if (blocks_ == at_open_.blocks && metadata_offset_ == at_open_.metadata_offset) return 0;
  if (metadata_offset_ == 0) return ftruncate(fd(), static_cast<off_t>(bytes())) == 0 ? Sync() : errno;
  const Geometry target = Geometry::WithMetadata(blocks_, metadata_offset_);
  if (at_open_.metadata_offset != 0) {
    if (const int error = MoveMetadata(target)) return error;
  }
  return SetFooter(target);
}

// The namespace keeps its old size throughout, so no host ever finds old metadata in its new blocks.
int ImageFile::MoveMetadata(const Geometry& target) {
  const uint64_t from = at_open_.metadata_offset;
  const uint64_t to = target.metadata_offset;
  const uint64_t old_bytes = at_open_.blocks * wire::kBlockBytes;
  if (const int error = SetFooter({at_open_.blocks, from, target.footer_offset})) return error;
  if (const int error = CopyToHole(fd(), from, to, at_open_.blocks * wire::kMetadataBytes)) return error;
  if (const int error = SetFooter({at_open_.blocks, to, target.footer_offset})) return error;
  return Erase(fd(), old_bytes, to - old_bytes);
}

// What the footer describes is durable before it is, and it is durable before the next step.
int ImageFile::SetFooter(const Geometry& geometry) {
  if (const int error = Sync()) return error;
  if (const int error = WriteFooter(fd(), geometry)) return error;
  metadata_offset_ = geometry.metadata_offset;
  return Sync();
}

int ImageFile::Format(bool with_metadata) {
  const bool had_metadata = metadata_offset_ != 0;
  const uint64_t end =
      had_metadata ? Geometry::WithMetadata(blocks_, metadata_offset_).footer_offset : bytes();
  if (const int error = Erase(fd(), 0, end)) return error;
  if (with_metadata && !had_metadata) return SetFooter(Geometry::WithMetadata(blocks_, bytes()));
  if (had_metadata && !with_metadata) {
    if (const int error = Sync()) return error;
    if (ftruncate(fd(), static_cast<off_t>(bytes())) != 0) return errno;
    metadata_offset_ = 0;
  }
  return Sync();
}

int ImageFile::Sync() {
  // A temporary image does not outlive the process, so there is nothing to make durable.
  if (temporary()) return 0;
  // One at a time, or one thread could be told of a loss while another is told that all is well.
  const std::lock_guard lock(sync_mutex_);
  while (sync_error_ == 0 && fdatasync(fd()) != 0) {
    if (errno != EINTR) sync_error_ = errno;
  }
  return sync_error_;
}

void ImageFile::SyncFolder() const {
  const std::filesystem::path folder = std::filesystem::canonical(path_).parent_path();
  const UniqueFd entries(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // A folder that may not be read cannot be synced alone, and some file systems have no need to.
  const int result = entries.valid() ? fsync(entries.get()) : new_ ? syncfs(fd()) : 0;
  if (result != 0 && errno != EINVAL) ThrowErrno("cannot make the name of " + Name() + " durable");
}

void ImageFile::RemoveIfNew() {
  if (std::exchange(new_, false)) unlink(path_.c_str());
}

std::string ImageFile::Name() const { return temporary() ? "the temporary image" : "the image " + path_; }

std::array<uint8_t, 16> ImageFile::Uuid() const {
  struct statx status {};
  if (statx(fd(), "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &status) != 0) {
    ThrowErrno("cannot examine " + Name());
  }
  std::seed_seq mixer{static_cast<uint32_t>(status.stx_ino), static_cast<uint32_t>(status.stx_ino >> 32),
                      static_cast<uint32_t>(status.stx_btime.tv_sec), status.stx_btime.tv_nsec};
  std::mt19937 bits(mixer);
  std::array<uint8_t, 16> uuid{};
  for (uint8_t& byte : uuid) byte = static_cast<uint8_t>(bits());
  // The version and variant of a random UUID.
  uuid[6] = (uuid[6] & 0x0F) | 0x40;
  uuid[8] = (uuid[8] & 0x3F) | 0x80;
  return uuid;
}

}  // namespace torusdrive::ssd
