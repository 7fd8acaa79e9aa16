// What the engine and its peer exchange, and where things are in the card's memory. The peer is the host's
// driver in offload mode, and the controller's firmware in drive mode.
#pragma once

#include "systemc/firmware/card/registers.h"
#include "systemc/firmware/hal.h"

namespace torusdrive::card {

// The card's memory. The firmware's two arenas come first.
constexpr uint64_t kMemoryBytes = uint64_t{16} << 30;
constexpr uint64_t kSmallArenaBytes = uint64_t{1} << 30;
constexpr uint64_t kLargeArenaBytes = uint64_t{7} << 30;
constexpr uint64_t kFifoStart = kSmallArenaBytes + kLargeArenaBytes;
// Each place in the queue of bootstraps has room for the sample between its key switch and its blind
// rotation.
constexpr uint64_t kScratchStart = kFifoStart + 2 * hal::kWindowBytes;
constexpr uint32_t kScratchBytesEach = 128 << 10;
// Only drive mode uses these.
constexpr uint64_t kWindowStart = kScratchStart + uint64_t{kQueueDepth} * kScratchBytesEach;
constexpr uint64_t kNamespaceStart = kFifoStart + (32 << 20);
// Whole MiB of blocks, and then their metadata.
constexpr uint64_t kMostNamespaceBlocks =
    (kMemoryBytes - kNamespaceStart) / (wire::kBlockBytes + wire::kMetadataBytes) / 256 * 256;
constexpr uint64_t kMetadataStart = kNamespaceStart + kMostNamespaceBlocks * wire::kBlockBytes;

// The data of a command or of an access to the SSD.
struct Blocks {
  uint8_t data[kMaxTransferBytes];
  uint8_t metadata[kMaxTransferBytes / wire::kBlockBytes * wire::kMetadataBytes];
};

struct SsdRequest {
  uint64_t lba;
  uint32_t blocks;
  bool writes;
  bool with_metadata;
  wire::Status status;  // The peer's answer, if it rings kSsdFailed.
};

// The end of a command.
struct Report {
  wire::Counters tally;  // What it adds to its host's counters, and the new `memory_used` and `registers`.
  hal::Completion completion;
};

// The memory that the engine shares with its peer. Each part belongs to one of them until it rings the other.
struct Window {
  Blocks command_blocks;
  Blocks ssd_blocks;
  uint64_t namespace_blocks;        // With kStart.
  wire::Capabilities capabilities;  // With kReady.
  alignas(hal::Command) uint8_t command[sizeof(hal::Command)];
  SsdRequest ssd;
  Report report;
};
// Hosts and soft cores lay it out alike.
static_assert(sizeof(Window) - 2 * sizeof(Blocks) == 5368);
static_assert(kWindowStart + sizeof(Window) <= kNamespaceStart);

// In the register kWindow: the address is in the card's memory, and not the host's.
constexpr uint64_t kWindowOnCard = 1;

// What the board file says, in the last bytes of each firmware's ROM.
struct Profile {
  hal::Config config;
  // For drive mode, as is the size of the namespace in `config`.
  std::array<uint8_t, 16> uuid;
  bool has_metadata;
};

constexpr uint32_t kRomBytes = 256 << 10;
constexpr uint32_t kProfileStart = kRomBytes - (8 << 10);
static_assert(kProfileStart + sizeof(Profile) <= kRomBytes);

}  // namespace torusdrive::card
