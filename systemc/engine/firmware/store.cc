#include "systemc/engine/firmware/store.h"

#include <zlib.h>

#include <cstring>
#include <vector>

#include "systemc/engine/key_set.h"

namespace torusdrive::engine {
namespace {

using wire::Status;

template <typename T>
uint32_t ChecksumOf(const T& structure) {
  return crc32(0, reinterpret_cast<const Bytef*>(&structure), sizeof(T) - sizeof(uint32_t));
}

template <size_t N>
bool HasMagic(const std::array<char, N>& field, std::string_view magic) {
  return std::string_view(field.data(), N) == magic;
}

// Throws the first thing that is wrong with a structure.
struct Checker {
  Status status;
  const char* structure;
  uint64_t lba;

  template <typename... Args>
  void Require(bool holds, fmt::string_view otherwise, const Args&... args) const {
    if (holds) return;
    throw Fault(status, "The {} at block {} {}.", structure, lba,
                fmt::vformat(otherwise, fmt::make_format_args(args...)));
  }

  // The checksum comes first, so that damage to the version is not taken for a later protocol.
  template <typename T>
  void RequireSealed(const T& sealed) const {
    const uint32_t sum = ChecksumOf(sealed);
    Require(sealed.checksum == sum, "has checksum {:#010x}, but its bytes give {:#010x}", sealed.checksum,
            sum);
    Checker{Status::kUnsupportedVersion, structure, lba}.Require(
        sealed.version <= wire::kVersion, "has version {}, but this drive knows only {}", sealed.version,
        wire::kVersion);
    Require(sealed.version != 0, "has version 0");
  }
};

void CheckSuperblock(const wire::Superblock& s, uint64_t blocks, bool has_metadata) {
  const Checker check{Status::kBadSuperblock, "superblock", 0};
  check.RequireSealed(s);
  check.Require(s.layout <= wire::kLayoutMetadata, "has layout {}, but only 0 and 1 are defined", s.layout);
  check.Require(s.layout != wire::kLayoutMetadata || has_metadata,
                "has layout 1, but the namespace is formatted without metadata");
  check.Require(s.reserved0 == 0 && s.reserved1 == decltype(s.reserved1){},
                "has a reserved field that is not zero");
  check.Require(s.cluster_bytes <= wire::kMaxClusterBytes, "has cluster_bytes {}, above {}", s.cluster_bytes,
                wire::kMaxClusterBytes);
  check.Require(s.data_start >= 1, "has data_start 0");
  check.Require(s.descriptor_start > s.data_start,
                "has descriptor_start {}, which is not above data_start {}", s.descriptor_start,
                s.data_start);
  const bool halves = s.layout == wire::kLayoutSecondHalf;
  const uint64_t parts = halves ? 2 : 1;
  check.Require(s.descriptor_start <= blocks / parts,
                "has descriptor_start {}, beyond {}the namespace's {} blocks", s.descriptor_start,
                halves ? "half of " : "", blocks);
  check.Require(s.swap_start >= parts * s.descriptor_start, "has swap_start {}, below {}descriptor_start {}",
                s.swap_start, halves ? "twice " : "", s.descriptor_start);
}

void CheckFields(const wire::Descriptor& d, uint64_t lba, const Board& board) {
  const Checker check{Status::kBadDescriptor, "descriptor of the extent", lba};
  check.Require(HasMagic(d.magic, wire::kDescriptorMagic),
                "has no magic; write it before or, in layout 1, with the extent");
  check.RequireSealed(d);
  check.Require(d.type <= wire::RegisterType::kComputeOnWrite, "has type {}, above 4",
                static_cast<unsigned>(d.type));
  check.Require((d.reserved0 | d.reserved1 | d.reserved2) == 0, "has a reserved field that is not zero");
  check.Require(d.total_size != 0, "has total_size 0");
  check.Require(d.offset % wire::kBlockBytes == 0, "has offset {}, which is not a multiple of 4096",
                d.offset);
  check.Require(d.extent_size != 0 && d.extent_size <= board.max_extent_bytes,
                "has extent_size {}, outside 1 to {}", d.extent_size, board.max_extent_bytes);
  check.Require(d.offset < d.total_size && d.extent_size <= d.total_size - d.offset,
                "has {} bytes at offset {}, beyond total_size {}", d.extent_size, d.offset, d.total_size);
  check.Require(d.extent_size % wire::kBlockBytes == 0 || d.offset + d.extent_size == d.total_size,
                "has extent_size {}, which is not a multiple of 4096 and does not end the register",
                d.extent_size);
  const wire::KeySet none{};
  check.Require(d.type == wire::RegisterType::kKey || std::memcmp(&d.key_set, &none, sizeof(none)) == 0,
                "has a key set, but type {} is not a key", static_cast<unsigned>(d.type));
}

// Samples and test vectors may arrive before their keys, so a run checks their sizes.
void CheckContents(const wire::Descriptor& d, const Board& board) {
  const RegisterName name(d);
  if (d.type == wire::RegisterType::kProgram && d.total_size > board.max_program_bytes) {
    throw Fault(Status::kBadProgram, "The size of {} is {} bytes, but the limit is {}.", name.Text(),
                d.total_size, board.max_program_bytes);
  }
  if (d.type != wire::RegisterType::kKey) return;
  if (!name.IsKnownKey()) {
    throw Fault(Status::kUnsupportedKeySet,
                "Board {} takes keys 1 (BKNTT), 2 (KSK) and 3 (PrvKSKNTT), but not {}.", board.name,
                name.Text());
  }
  CheckKeySet(d.key_set, board);
  const uint64_t bytes = Parameters(d.key_set).KeyBytes(d.data_id);
  if (bytes == 0) {
    throw Fault(Status::kUnsupportedKeySet,
                "The {} is for circuit bootstrapping, but its parameters have none.", name.Text());
  }
  if (d.total_size != bytes) {
    throw Fault(Status::kSizeMismatch, "The size of {} is {} bytes, but its parameters need {}.", name.Text(),
                d.total_size, bytes);
  }
}

}  // namespace

uint32_t Checksum(const wire::Descriptor& descriptor) { return ChecksumOf(descriptor); }

void RequireChecksum(const std::string& what, uint32_t found, uint32_t expected) {
  if (found == expected) return;
  throw Fault(Status::kBadChecksum,
              "The blocks of {} have checksum {:#010x}, but the command gives {:#010x}.", what, found,
              expected);
}

template <typename T>
T Store::ReadBlock(uint64_t lba) {
  std::vector<uint8_t> block(wire::kBlockBytes);
  job_.Move(Place::Ssd(lba), Place::Firmware(block.data()), block.size());
  T structure;
  std::memcpy(&structure, block.data(), sizeof(T));
  return structure;
}

Store::Store(Job& job, bool has_metadata)
    : job_(job),
      layout_(has_metadata ? wire::kLayoutMetadata : wire::kLayoutSecondHalf),
      descriptor_start_(job.options.namespace_blocks / (has_metadata ? 1 : 2)) {
  const auto superblock = ReadBlock<wire::Superblock>(0);
  if (!HasMagic(superblock.magic, wire::kSuperblockMagic)) return;
  CheckSuperblock(superblock, job.options.namespace_blocks, has_metadata);
  layout_ = superblock.layout;
  data_start_ = superblock.data_start;
  descriptor_start_ = superblock.descriptor_start;
}

void Store::CheckBlocks(const wire::Extent& extent) const {
  const uint64_t end = job_.options.namespace_blocks;
  if (extent.lba >= end || extent.blocks > end - extent.lba) {
    throw Fault(Status::kLbaOutOfRange, "The {} blocks at block {} go beyond the namespace's {}.",
                extent.blocks, extent.lba, end);
  }
  const Checker check{Status::kBadExtent, "extent", extent.lba};
  const uint32_t most = job_.board.max_extent_bytes / wire::kBlockBytes;
  check.Require(extent.blocks != 0 && extent.blocks <= most, "has {} blocks, outside 1 to {}", extent.blocks,
                most);
  check.Require(extent.lba >= data_start_ && extent.lba + extent.blocks <= descriptor_start_,
                "has {} blocks, but the data area is blocks {} to {}", extent.blocks, data_start_,
                descriptor_start_ - 1);
}

wire::Descriptor Store::DescriptorOf(const wire::Extent& extent) {
  CheckBlocks(extent);
  if (layout_ == wire::kLayoutSecondHalf) return Descriptor(extent, nullptr);
  // Metadata comes only with its block.
  fifo_.resize(wire::kBlockBytes + wire::kMetadataBytes);
  uint8_t* metadata = &fifo_[wire::kBlockBytes];
  job_.Move(Place::Ssd(extent.lba, metadata), Place::Fifo(fifo_.data()), wire::kBlockBytes);
  return Descriptor(extent, metadata);
}

Inbound Store::FromHost(const wire::Extent& extent, const Place& host) {
  CheckBlocks(extent);
  return {Descriptor(extent, host.metadata), host};
}

Inbound Store::FromSsd(const wire::Extent& extent, uint8_t* metadata) {
  CheckBlocks(extent);
  if (layout_ == wire::kLayoutSecondHalf)
    return {Descriptor(extent, nullptr), Place::Ssd(extent.lba, metadata)};

  const size_t bytes = size_t{extent.blocks} * wire::kBlockBytes;
  fifo_.resize(bytes + size_t{extent.blocks} * wire::kMetadataBytes);
  if (metadata == nullptr) metadata = &fifo_[bytes];
  const Place fifo = Place::Fifo(fifo_.data());
  job_.Move(Place::Ssd(extent.lba, metadata), fifo, bytes);
  return {Descriptor(extent, metadata), fifo};
}

wire::Descriptor Store::Descriptor(const wire::Extent& extent, const uint8_t* metadata) {
  wire::Descriptor descriptor;
  if (layout_ == wire::kLayoutMetadata) {
    static_assert(sizeof(descriptor) == wire::kMetadataBytes);
    std::memcpy(&descriptor, metadata, sizeof(descriptor));
  } else {
    descriptor = ReadBlock<wire::Descriptor>(extent.lba + descriptor_start_);
  }
  CheckFields(descriptor, extent.lba, job_.board);
  const uint32_t blocks = DivideUp(descriptor.extent_size, wire::kBlockBytes);
  Checker{Status::kBadExtent, "extent", extent.lba}.Require(
      blocks == extent.blocks, "has {} blocks by its descriptor, but the command names {}", blocks,
      extent.blocks);
  CheckContents(descriptor, job_.board);
  return descriptor;
}

}  // namespace torusdrive::engine
