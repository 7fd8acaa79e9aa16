#include "qemu-dev/ssd/footer.h"

#include <fmt/core.h>
#include <zlib.h>

#include <array>
#include <cstddef>
#include <stdexcept>
#include <system_error>

#include "qemu-dev/ssd/file_io.h"
#include "systemc/protocol/wire.h"

namespace torusdrive::ssd {
namespace {

constexpr std::array<char, 8> kMagic{'T', 'O', 'R', 'U', 'S', 'I', 'M', 'G'};
constexpr uint32_t kVersion = 1;

struct Footer {
  std::array<char, 8> magic;
  uint32_t version;
  uint32_t metadata_bytes;
  uint64_t blocks;
  uint64_t metadata_offset;
  uint64_t footer_offset;
  std::array<uint8_t, 468> reserved;
  uint32_t checksum;
};
static_assert(sizeof(Footer) == kFooterBytes);

uint32_t ChecksumOf(const Footer& footer) {
  return crc32(0, reinterpret_cast<const Bytef*>(&footer), offsetof(Footer, checksum));
}

bool Possible(const Footer& footer) {
  return footer.metadata_bytes == wire::kMetadataBytes && footer.metadata_offset % wire::kBlockBytes == 0 &&
         footer.blocks <= footer.metadata_offset / wire::kBlockBytes &&
         footer.metadata_offset <= footer.footer_offset &&
         footer.blocks * wire::kMetadataBytes <= footer.footer_offset - footer.metadata_offset &&
         AllZero(footer.reserved.data(), footer.reserved.size());
}

}  // namespace

Geometry Geometry::WithMetadata(uint64_t blocks, uint64_t metadata_offset) {
  const uint64_t metadata_blocks =
      (blocks * wire::kMetadataBytes + wire::kBlockBytes - 1) / wire::kBlockBytes;
  return {blocks, metadata_offset, metadata_offset + metadata_blocks * wire::kBlockBytes};
}

Geometry ReadFooter(int fd, uint64_t footer_offset, const std::string& name) {
  Footer footer{};
  if (const int error = ReadAt(fd, &footer, footer_offset, sizeof(footer))) {
    throw std::system_error(error, std::generic_category(), "cannot read " + name);
  }
  if (footer.magic != kMagic) {
    throw std::invalid_argument(
        fmt::format("{} is not a whole number of {}-byte blocks, and its footer is missing or damaged", name,
                    wire::kBlockBytes));
  }
  const auto damaged = [&](const char* how) {
    return std::invalid_argument(fmt::format("{} has a damaged footer: {}", name, how));
  };
  if (footer.checksum != ChecksumOf(footer)) throw damaged("its checksum is wrong");
  if (footer.version > kVersion) {
    throw std::invalid_argument(
        fmt::format("{} has a footer of version {}, and this emulator reads version {}; use a later one",
                    name, footer.version, kVersion));
  }
  if (footer.footer_offset != footer_offset) throw damaged("it belongs to a file of another size");
  if (footer.version != kVersion || !Possible(footer)) throw damaged("a field is impossible");
  return {footer.blocks, footer.metadata_offset, footer_offset};
}

int WriteFooter(int fd, const Geometry& geometry) {
  Footer footer{};
  footer.magic = kMagic;
  footer.version = kVersion;
  footer.metadata_bytes = wire::kMetadataBytes;
  footer.blocks = geometry.blocks;
  footer.metadata_offset = geometry.metadata_offset;
  footer.footer_offset = geometry.footer_offset;
  footer.checksum = ChecksumOf(footer);
  return WriteAt(fd, &footer, geometry.footer_offset, sizeof(footer));
}

}  // namespace torusdrive::ssd
