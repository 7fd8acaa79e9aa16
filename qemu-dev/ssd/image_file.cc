#include "qemu-dev/ssd/image_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cctype>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <random>
#include <stdexcept>

#include "qemu-dev/common/system_error.h"
#include "systemc/protocol/wire.h"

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

ImageFile::ImageFile(std::string path, std::optional<uint64_t> bytes) : path_(std::move(path)) {
  if (bytes) CheckSize("the size", *bytes);
  try {
    temporary() ? OpenTemporary() : OpenNamed();
    ChooseSize(bytes);
  } catch (...) {
    RemoveIfNew();
    throw;
  }
}

void ImageFile::OpenTemporary() {
  // Not /tmp, which may be RAM.
  const char* const variable = std::getenv("TMPDIR");
  const std::string folder = variable != nullptr && *variable != '\0' ? variable : "/var/tmp";
  std::string name = folder + "/torusdrive-XXXXXX";
  fd_ = UniqueFd(mkostemp(name.data(), O_CLOEXEC));
  if (!fd_.valid()) ThrowErrno("cannot create a temporary image in " + folder);
  unlink(name.c_str());
}

void ImageFile::OpenNamed() {
  constexpr int kFlags = O_RDWR | O_CLOEXEC | O_NOCTTY;
  fd_ = UniqueFd(open(path_.c_str(), kFlags | O_CREAT | O_EXCL, 0666));
  new_ = fd_.valid();
  if (!new_ && errno == EEXIST) fd_ = UniqueFd(open(path_.c_str(), kFlags));
  if (!fd_.valid()) ThrowErrno("cannot open " + Name());
  if (flock(fd(), LOCK_EX | LOCK_NB) == 0) return;
  if (errno != EWOULDBLOCK) ThrowErrno("cannot lock " + Name());
  new_ = false;  // Whoever holds the lock owns the file, even if it was created here.
  throw std::runtime_error(Name() + " is in use by another emulator");
}

void ImageFile::ChooseSize(std::optional<uint64_t> bytes) {
  struct stat status {};
  if (fstat(fd(), &status) != 0) ThrowErrno("cannot examine " + Name());
  if (!S_ISREG(status.st_mode)) throw std::invalid_argument(Name() + " is not a regular file");
  bytes_at_open_ = status.st_size;
  if (bytes_at_open_ != 0) CheckSize(Name(), bytes_at_open_);
  bytes_ = bytes.value_or(bytes_at_open_ != 0 ? bytes_at_open_ : kDefaultImageBytes);
  if (bytes_ < bytes_at_open_) {
    throw std::invalid_argument(fmt::format("{} has {} bytes and is never shrunk, but --size asks for {}",
                                            Name(), bytes_at_open_, bytes_));
  }
}

void ImageFile::Commit() {
  if (bytes_ != bytes_at_open_ && ftruncate(fd(), static_cast<off_t>(bytes_)) != 0) {
    ThrowErrno(fmt::format("cannot grow {} to {} bytes", Name(), bytes_));
  }
  new_ = false;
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
