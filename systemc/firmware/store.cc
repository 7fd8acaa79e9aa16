#include "systemc/firmware/store.h"

#include <cstring>

#include "systemc/firmware/key_set.h"
#include "systemc/firmware/register_name.h"

namespace torusdrive::firmware {
namespace {

// Keeps the first thing that is wrong with a structure.
struct Checker {
  Status status;
  const char* structure;
  uint64_t lba;
  Outcome outcome{};

  template <typename... Args>
  void Require(bool holds, std::string_view otherwise, const Args&... args) {
    if (!holds && outcome.ok()) Refuse(otherwise, args...);
  }

  template <typename... Args>
  [[gnu::cold, gnu::noinline]] void Refuse(std::string_view why, const Args&... args) {
    outcome = Fault(status, "The {} at block {} {}.", structure, lba, Text(why, args...));
  }

  // The checksum comes first, so that damage to the version is not taken for a later protocol.
  template <typename T>
  void RequireSealed(const T& sealed, uint32_t sum) {
    Require(sealed.checksum == sum, "has checksum {}, but its bytes give {}", Hex{sealed.checksum, 8},
            Hex{sum, 8});
    if (sealed.version > wire::kVersion) status = Status::kUnsupportedVersion;
    Require(sealed.version <= wire::kVersion, "has version {}, but this drive knows only {}", sealed.version,
            wire::kVersion);
    Require(sealed.version != 0, "has version 0");
  }
};

Outcome CheckSuperblock(const wire::Superblock& s, uint32_t sum, uint64_t blocks, bool has_metadata) {
  Checker check{Status::kBadSuperblock, "superblock", 0};
  check.RequireSealed(s, sum);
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
  return check.outcome;
}

Outcome CheckFields(const wire::Descriptor& d, uint32_t sum, uint64_t lba, const wire::Capabilities& board) {
  Checker check{Status::kBadDescriptor, "descriptor of the extent", lba};
  check.Require(TextOf(d.magic) == wire::kDescriptorMagic,
                "has no magic; write it before or, in layout 1, with the extent");
  check.RequireSealed(d, sum);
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
  return check.outcome;
}

// Samples and test vectors may arrive before their keys, so a run checks their sizes.
Outcome CheckContents(const wire::Descriptor& d, const Hardware& hardware) {
  const RegisterName name(d);
  const uint32_t longest = hardware.board().max_program_bytes;
  REQUIRE(d.type != wire::RegisterType::kProgram || d.total_size <= longest, Status::kBadProgram,
          "The size of {} is {} bytes, but the limit is {}.", name.Words(), d.total_size, longest);
  if (d.type != wire::RegisterType::kKey) return {};
  REQUIRE(name.IsKnownKey(), Status::kUnsupportedKeySet,
          "Board {} takes keys 1 (BKNTT) to 5 (PackKSK), but not {}.", hardware.BoardName(), name.Words());
  TRY(CheckKeySet(d.key_set, hardware));
  const uint64_t bytes = ShapeOf(d.key_set).KeyBytes(d.data_id);
  REQUIRE(bytes != 0, Status::kUnsupportedKeySet, "The {} is for {}, but its parameters have none.",
          name.Words(), d.data_id == wire::kPrvKskNttId ? "circuit bootstrapping" : "compression");
  REQUIRE(d.total_size == bytes, Status::kSizeMismatch,
          "The size of {} is {} bytes, but its parameters need {}.", name.Words(), d.total_size, bytes);
  return {};
}

}  // namespace

Outcome RequireChecksum(const Text& what, uint32_t found, uint32_t expected) {
  REQUIRE(found == expected, Status::kBadChecksum,
          "The blocks of {} have checksum {}, but the command gives {}.", what, Hex{found, 8},
          Hex{expected, 8});
  return {};
}

template <typename T>
Outcome Store::ReadBlock(uint64_t lba, T& structure) {
  std::array<uint32_t, wire::kBlockBytes / sizeof(uint32_t)> block;
  TRY(job_.Move({hal::SsdBlock(lba), hal::Local(block.data()), sizeof(block)}));
  std::memcpy(&structure, block.data(), sizeof(T));
  return {};
}

Outcome Store::Open() {
  const bool has_metadata = job_.command.namespace_has_metadata;
  const uint64_t blocks = job_.hardware.config.namespace_blocks;
  layout_ = has_metadata ? wire::kLayoutMetadata : wire::kLayoutSecondHalf;
  descriptor_start_ = blocks / (has_metadata ? 1 : 2);

  wire::Superblock superblock{};
  TRY(ReadBlock(0, superblock));
  if (TextOf(superblock.magic) != wire::kSuperblockMagic) return {};
  uint32_t sum = 0;
  TRY(ChecksumOf(job_, superblock, sum));
  TRY(CheckSuperblock(superblock, sum, blocks, has_metadata));
  layout_ = superblock.layout;
  data_start_ = superblock.data_start;
  descriptor_start_ = superblock.descriptor_start;
  return {};
}

Outcome Store::CheckBlocks(const wire::Extent& extent) const {
  const uint64_t end = job_.hardware.config.namespace_blocks;
  REQUIRE(extent.lba < end && extent.blocks <= end - extent.lba, Status::kLbaOutOfRange,
          "The {} blocks at block {} go beyond the namespace's {}.", extent.blocks, extent.lba, end);
  Checker check{Status::kBadExtent, "extent", extent.lba};
  const uint32_t most = job_.hardware.board().max_extent_bytes / wire::kBlockBytes;
  check.Require(extent.blocks != 0 && extent.blocks <= most, "has {} blocks, outside 1 to {}", extent.blocks,
                most);
  check.Require(extent.lba >= data_start_ && extent.lba + extent.blocks <= descriptor_start_,
                "has {} blocks, but the data area is blocks {} to {}", extent.blocks, data_start_,
                descriptor_start_ - 1);
  return check.outcome;
}

Outcome Store::DescriptorOf(const wire::Extent& extent, wire::Descriptor& descriptor) {
  TRY(CheckBlocks(extent));
  if (layout_ == wire::kLayoutSecondHalf) return ReadSecondHalf(extent, descriptor);
  // Metadata comes only with its block.
  TRY(ReadIntoFifo(extent.lba, wire::kBlockBytes, descriptor));
  return CheckDescriptor(extent, descriptor);
}

Outcome Store::FromHost(const wire::Extent& extent, Address metadata, Inbound& inbound) {
  TRY(CheckBlocks(extent));
  inbound = {job_.command.first_metadata, {hal::HostData(job_.command.slot), 0, 0, metadata}};
  if (layout_ == wire::kLayoutSecondHalf) return ReadSecondHalf(extent, inbound.descriptor);
  return CheckDescriptor(extent, inbound.descriptor);
}

Outcome Store::FromSsd(const wire::Extent& extent, Address metadata, Inbound& inbound) {
  TRY(CheckBlocks(extent));
  if (layout_ == wire::kLayoutSecondHalf) {
    inbound.from = {hal::SsdBlock(extent.lba), 0, 0, metadata};
    return ReadSecondHalf(extent, inbound.descriptor);
  }
  inbound.from = {hal::kFifoData, 0, 0};
  TRY(ReadIntoFifo(extent.lba, BytesOf(extent), inbound.descriptor));
  if (metadata != 0)
    TRY(job_.Move({hal::kFifoMetadata, metadata, uint64_t{extent.blocks} * wire::kMetadataBytes}));
  return CheckDescriptor(extent, inbound.descriptor);
}

Outcome Store::ReadIntoFifo(uint64_t lba, uint64_t bytes, wire::Descriptor& first_metadata) {
  static_assert(sizeof(first_metadata) == wire::kMetadataBytes);
  TRY(job_.Move({hal::SsdBlock(lba), hal::kFifoData, bytes, hal::kFifoMetadata}));
  return job_.Move({hal::kFifoMetadata, hal::Local(&first_metadata), sizeof(first_metadata)});
}

Outcome Store::ReadSecondHalf(const wire::Extent& extent, wire::Descriptor& descriptor) {
  TRY(ReadBlock(extent.lba + descriptor_start_, descriptor));
  return CheckDescriptor(extent, descriptor);
}

Outcome Store::CheckDescriptor(const wire::Extent& extent, const wire::Descriptor& descriptor) {
  uint32_t sum = 0;
  TRY(ChecksumOf(job_, descriptor, sum));
  TRY(CheckFields(descriptor, sum, extent.lba, job_.hardware.board()));
  const uint32_t blocks = DivideUp(descriptor.extent_size, wire::kBlockBytes);
  REQUIRE(blocks == extent.blocks, Status::kBadExtent,
          "The extent at block {} has {} blocks by its descriptor, but the command names {}.", extent.lba,
          blocks, extent.blocks);
  return CheckContents(descriptor, job_.hardware);
}

}  // namespace torusdrive::firmware
