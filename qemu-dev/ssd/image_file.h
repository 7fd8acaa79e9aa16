// Opens, checks, locks, sizes and formats the image that holds the drive's blocks.
//
// Every change of its shape is a series of steps, each of which leaves a valid image.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "qemu-dev/common/unique_fd.h"
#include "qemu-dev/ssd/footer.h"
#include "systemc/protocol/wire.h"

namespace torusdrive::ssd {

constexpr uint64_t kMinImageBytes = uint64_t{16} << 20;
constexpr uint64_t kDefaultImageBytes = uint64_t{32} << 30;

// Reads "4096", "64M" or "32G"; K, M, G and T are powers of 1024. Throws std::invalid_argument.
uint64_t ParseSize(const std::string& text);

// Nothing on disk changes until Commit, so that a start that fails later leaves no trace.
class ImageFile {
 public:
  // An empty path gives a temporary file with no name. `bytes` is the namespace's size.
  // `add_metadata` gives a plain image zeroed metadata. Neither may change a foreign file. Throws a
  // std::exception that names the cause.
  ImageFile(std::string path, std::optional<uint64_t> bytes, bool add_metadata = false);
  ImageFile(const ImageFile&) = delete;
  ImageFile& operator=(const ImageFile&) = delete;
  ~ImageFile() { RemoveIfNew(); }

  // Gives the file its shape, durably, and keeps it.
  void Commit();

  // Zeroes the namespace, durably. Returns 0 or an errno.
  int Format(bool with_metadata);

  // Any thread may call it. Returns 0 or an errno. After one failure it always fails: the kernel reports
  // lost writes only once, and a later success would vouch for them.
  int Sync();

  int fd() const { return fd_.get(); }
  uint64_t blocks() const { return blocks_; }
  uint64_t bytes() const { return blocks_ * wire::kBlockBytes; }
  uint64_t metadata_offset() const { return metadata_offset_; }  // 0 if there is no metadata.
  bool temporary() const { return path_.empty(); }
  bool started_empty() const { return at_open_.blocks == 0; }
  std::string Name() const;

  // The same each time that this file is opened, and different for a copy.
  std::array<uint8_t, 16> Uuid() const;

 private:
  void OpenNamed();
  void Examine();
  // Whether it holds data, with neither a footer nor a store's superblock to show that it is an image.
  bool IsForeign() const;
  void ChooseShape(std::optional<uint64_t> bytes, bool add_metadata);
  int Reshape();
  int MoveMetadata(const Geometry& target);
  int SetFooter(const Geometry& geometry);
  void SyncFolder() const;
  void RemoveIfNew();

  std::string path_;
  UniqueFd fd_;
  bool new_ = false;
  Geometry at_open_;
  uint64_t blocks_ = 0;
  std::atomic<uint64_t> metadata_offset_{0};
  std::mutex sync_mutex_;
  int sync_error_ = 0;
};

}  // namespace torusdrive::ssd
