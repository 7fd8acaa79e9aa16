// Opens, checks, locks and sizes the raw image that holds the drive's blocks.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "qemu-dev/common/unique_fd.h"

namespace torusdrive::ssd {

constexpr uint64_t kMinImageBytes = uint64_t{16} << 20;
constexpr uint64_t kDefaultImageBytes = uint64_t{32} << 30;

// Reads "4096", "64M" or "32G"; K, M, G and T are powers of 1024. Throws std::invalid_argument.
uint64_t ParseSize(const std::string& text);

// Nothing on disk changes until Commit, so that a start that fails later leaves no trace.
class ImageFile {
 public:
  // An empty path gives a temporary file with no name. Throws a std::exception that names the cause.
  ImageFile(std::string path, std::optional<uint64_t> bytes);
  ImageFile(const ImageFile&) = delete;
  ImageFile& operator=(const ImageFile&) = delete;
  ~ImageFile() { RemoveIfNew(); }

  // Gives the file its size, and keeps it.
  void Commit();

  int fd() const { return fd_.get(); }
  uint64_t bytes() const { return bytes_; }
  bool temporary() const { return path_.empty(); }
  bool started_empty() const { return bytes_at_open_ == 0; }
  std::string Name() const;

  // The same each time that this file is opened, and different for a copy.
  std::array<uint8_t, 16> Uuid() const;

 private:
  void OpenTemporary();
  void OpenNamed();
  void ChooseSize(std::optional<uint64_t> bytes);
  void RemoveIfNew();

  std::string path_;
  UniqueFd fd_;
  bool new_ = false;
  uint64_t bytes_at_open_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace torusdrive::ssd
