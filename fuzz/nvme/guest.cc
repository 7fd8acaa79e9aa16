#include "fuzz/nvme/guest.h"

#include <random>

#include "qemu-dev/pcie/host_buffer.h"

namespace torusdrive::fuzz {
namespace {

constexpr uint8_t kUntouched = 0xA5;
constexpr uint64_t kUnshared = 0x40000;
constexpr uint64_t kMostBytes = 4 << 20;

const Bytes& FirstOutbox() {
  static const Bytes bytes = [] {
    Bytes outbox(Guest::kOutboxBytes);
    std::minstd_rand random;
    // Fetched as commands, the noise has an opcode that does not exist.
    for (size_t i = Guest::kData - Guest::kOutbox; i < outbox.size(); ++i)
      outbox[i] = i % 64 == 0 ? 0x7F : random();
    return outbox;
  }();
  return bytes;
}

}  // namespace

Guest::Guest(bool tangled) : tangled_(tangled), outbox_(FirstOutbox()) {
  // The inbox is two neighbours. The last two regions are the ends of the address space.
  regions_ = {{kOutbox, outbox_},
              {kInbox, Bytes(8 * kPage, kUntouched)},
              {kInbox + 8 * kPage, Bytes(4 * kPage, kUntouched)},
              {0, Bytes(kPage, kUntouched)},
              {-kPage, Bytes(kPage, kUntouched)}};
  MapAll();
  memory.Add(kUnshared, {kPage, nullptr, true, true});
}

void Guest::Toggle(size_t index) {
  Region& region = regions_[index % regions_.size()];
  region.mapped = !region.mapped;
  if (!region.mapped) return memory.Remove(region.address);
  const bool out = region.address == kOutbox;
  memory.Add(region.address, {region.bytes.size(), region.bytes.data(), out || tangled_, !out || tangled_});
}

void Guest::MapAll() {
  for (size_t index = 0; index < regions_.size(); ++index) {
    if (!regions_[index].mapped) Toggle(index);
  }
}

void Guest::Put(uint64_t offset, const void* data, size_t bytes) {
  offset = offset % kOutboxBytes / bytes * bytes;
  std::memcpy(&outbox_[offset], data, bytes);
  std::memcpy(&regions_[0].bytes[offset], data, bytes);
  // Any 64 bytes may be fetched as a command, and any 8 as an entry in the list of an earlier one.
  nvme::Command command;
  std::memcpy(&command, &outbox_[offset / sizeof(command) * sizeof(command)], sizeof(command));
  commands_.push_back(command);
  for (const nvme::Command& one : commands_) {
    const bool may_have_list = one.flags >> 6 != 0 || one.prp2 - kOutbox < kOutboxBytes;
    if (may_have_list || &one == &commands_.back()) NameBuffers(one);
  }
}

void Guest::Name(uint64_t address, uint64_t bytes) {
  uint64_t& longest = named_[address];
  longest = std::max(longest, bytes);
}

// By the NVMe specification and docs/reference/protocol.md. An opcode counts as both an admin and an I/O
// command.
void Guest::NameBuffers(const nvme::Command& command) {
  const uint64_t blocks = (command.cdw12 & 0xFFFF) + 1;
  switch (command.opcode) {
    case 0x02:  // Get Log Page, or Read.
      NamePart(command, 4 * (uint64_t{(command.cdw11 & 0xFFFF) << 16 | command.cdw10 >> 16} + 1));
      if (command.nsid != 1) return;
      NamePart(command, blocks * 4096);
      return NamePart(command, blocks * 128, nvme::Part::kMetadata);
    case 0x05:  // Create Completion Queue.
      return Name(command.prp1, 16 * ((command.cdw10 >> 16) + 1));
    case 0x06:  // Identify.
      return NamePart(command, 4096);
    case 0x86:  // Execute Read.
    case 0x8A:  // Query.
    case 0x8E:  // Prices.
    case 0x92:  // Ring Prices.
    case 0x96:  // Find Cached.
      return NamePart(command, uint64_t{4} * command.cdw10);
    default:
      return;
  }
}

void Guest::NamePart(const nvme::Command& command, uint64_t bytes, nvme::Part part) {
  if (bytes == 0 || bytes > kMostBytes) return;
  for (const Piece& piece : Follow({kOutbox, outbox_}, command, part, bytes).value_or(Pieces())) {
    Name(piece.address, piece.bytes);
  }
}

void Guest::CheckFetch(const nvme::Command& command, nvme::Part part, size_t bytes) const {
  Bytes found(bytes), expected;
  const bool fetched = !Failed(pcie::HostBuffer(memory, command, part, bytes).Read(found.data()));
  if (tangled_) return;
  const Window outbox{kOutbox, outbox_};
  for (const Piece& piece : Follow(outbox, command, part, bytes).value_or(Pieces())) {
    if (!regions_[0].mapped || !outbox.Holds(piece)) break;
    const uint8_t* const first = &outbox_[piece.address - kOutbox];
    expected.insert(expected.end(), first, first + piece.bytes);
  }
  Require(fetched == (expected.size() == bytes),
          fetched ? "bad pointers were taken" : "good pointers were refused");
  Require(!fetched || found == expected, "the drive fetched the wrong bytes");
}

void Guest::CheckWrites() {
  if (tangled_) return;
  Require(regions_[0].bytes == outbox_, "the drive wrote to memory that it may only read");
  for (auto region = regions_.begin() + 1; region != regions_.end(); ++region) {
    Bytes& bytes = region->bytes;
    for (const auto& [address, length] : named_) {
      const __uint128_t start = region->address;
      const auto first = std::max<__uint128_t>(address, start);
      const auto end = std::min(__uint128_t{address} + length, start + bytes.size());
      if (first < end) std::memset(&bytes[first - start], kUntouched, end - first);
    }
    Require(bytes == Bytes(bytes.size(), kUntouched), "the drive wrote to memory that no command named");
  }
}

}  // namespace torusdrive::fuzz
