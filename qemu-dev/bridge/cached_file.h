// A file of the key cache, mapped for reading. docs/internals/key-cache.md has its format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>

#include "qemu-dev/common/unique_fd.h"

namespace torusdrive::bridge {

// Nobody changes such a file once it has its name.
class CachedFile {
 public:
  // Null if the file is missing or damaged, or cannot be mapped. It reads the whole file.
  static std::shared_ptr<const CachedFile> Open(const std::filesystem::path& path);
  // Makes or replaces the file, which gets its name only when it is whole. Null if the folder has no room.
  static std::shared_ptr<const CachedFile> Make(const std::filesystem::path& path, uint64_t bytes,
                                                const std::function<void(void*)>& fill);

  ~CachedFile();
  CachedFile(const CachedFile&) = delete;
  CachedFile& operator=(const CachedFile&) = delete;

  int fd() const { return fd_.get(); }
  const uint8_t* data() const { return data_; }
  // Of the contents, in whole blocks.
  uint64_t bytes() const { return bytes_; }
  uint32_t checksum() const;

 private:
  struct Trailer;

  CachedFile(UniqueFd fd, uint64_t bytes, int protection);
  Trailer ExpectedTrailer() const;

  UniqueFd fd_;
  uint64_t bytes_;
  uint8_t* data_;  // Null if the mapping failed.
};

}  // namespace torusdrive::bridge
