// Blocks with their metadata, as tests write them to an SSD and expect them back.
#pragma once

#include <gtest/gtest.h>
#include <sys/stat.h>

#include "qemu-dev/ssd/image_ssd.h"
#include "qemu-dev/tests/driver.h"

namespace torusdrive::test {

constexpr uint64_t kMiB = 1 << 20;

struct Blocks {
  static Blocks Zero(size_t count) { return {Bytes(count * 4096), Bytes(count * 128)}; }
  static Blocks Random(size_t count, uint32_t seed) {
    return {RandomBytes(count * 4096, seed), RandomBytes(count * 128, ~seed)};
  }
  // The metadata is zero if the SSD has none.
  static Blocks From(ssd::Ssd& ssd, uint64_t lba, size_t count) {
    Blocks blocks = Zero(count);
    EXPECT_EQ(ssd.Perform(blocks.Request(ssd, ssd::Operation::kRead, lba)), wire::Status::kSuccess);
    return blocks;
  }

  ssd::Request Request(const ssd::Ssd& ssd, ssd::Operation operation, uint64_t lba, bool durable = false) {
    return {operation,   {{lba, data.size() / 4096}},
            data.data(), durable,
            nullptr,     ssd.HasMetadata() ? metadata.data() : nullptr};
  }
  void WriteTo(ssd::Ssd& ssd, uint64_t lba, bool durable = false) {
    EXPECT_EQ(ssd.Perform(Request(ssd, ssd::Operation::kWrite, lba, durable)), wire::Status::kSuccess);
  }
  Blocks Part(size_t first, size_t count) const {
    return {{&data[first * 4096], &data[first * 4096] + count * 4096},
            {&metadata[first * 128], &metadata[first * 128] + count * 128}};
  }
  bool operator==(const Blocks& other) const { return data == other.data && metadata == other.metadata; }

  Bytes data;
  Bytes metadata;
};

// A committed image with its SSD.
struct Opened {
  explicit Opened(const std::string& path, std::optional<uint64_t> bytes = {}, bool add_metadata = false)
      : image(path, bytes, add_metadata) {
    image.Commit();
  }

  ssd::Ssd& Ssd() { return ssd; }  // For a temporary.

  ssd::ImageFile image;
  ssd::ImageSsd ssd{image};
};

inline uint64_t BytesOnDisk(const ssd::ImageFile& image) {
  struct stat status {};
  EXPECT_EQ(fstat(image.fd(), &status), 0);
  return status.st_blocks * 512;
}

}  // namespace torusdrive::test
