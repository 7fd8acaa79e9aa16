#include "systemc/firmware/card/driver.h"

#include <cstdlib>

namespace torusdrive::card {
namespace {

using hal::Space;
using wire::Status;

constexpr size_t kSsdData = offsetof(Window, ssd_blocks);
constexpr size_t kSsdMetadata = kSsdData + offsetof(Blocks, metadata);

}  // namespace

[[gnu::cold, gnu::noinline]] Ending BusError() {
  return {Status::kInternalError, Text("The card's memory or the host's failed an access.")};
}

Driver::Driver() {
  Await(kStart);
  const uint64_t address = uint64_t{At(Register::kWindow + 1)} << 32 | At(Register::kWindow);
  window_ = {(address & kWindowOnCard) != 0 ? Place::kMemory : Place::kHost, address & ~kWindowOnCard};
  Get(offsetof(Window, namespace_blocks), &namespace_blocks_, sizeof(namespace_blocks_));
  const wire::Capabilities capabilities = TheProfile().config.capabilities;
  Put(offsetof(Window, capabilities), &capabilities, sizeof(capabilities));
  At(Register::kRing) = kReady;
}

bool Driver::FetchCommand(hal::Command& command) {
  Listen();
  if ((bells_ & kCommand) == 0) return false;
  bells_ &= ~kCommand;
  Get(offsetof(Window, command), &command, sizeof(command));
  return true;
}

bool Driver::IsAborted() {
  Listen();
  return (bells_ & kAbort) != 0;
}

[[gnu::noinline]] void Driver::AwaitCommand() { bells_ |= Await(kCommand); }

void Driver::Complete(const Report& report) {
  Put(offsetof(Window, report), &report, sizeof(report));
  At(Register::kRing) = kCompleted;
}

// The SSD's blocks pass through the window.
Ending Driver::Transfer(const hal::Transfer& transfer, uint32_t& checksum) {
  const bool reads = hal::SpaceOf(transfer.from) == Space::kSsd,
             writes = hal::SpaceOf(transfer.to) == Space::kSsd;
  const uint64_t metadata_bytes =
      transfer.metadata == 0 ? 0 : transfer.bytes / wire::kBlockBytes * wire::kMetadataBytes;
  if (reads) {
    if (Ending read = AccessSsd(transfer, false); !read.ok()) return read;
    if (metadata_bytes != 0 && !Move(window_ + kSsdMetadata, Locate(transfer.metadata), metadata_bytes))
      return BusError();
  }
  checksum = transfer.checksum;
  uint32_t* const sum = transfer.sums ? &checksum : nullptr;
  const Place to = Locate(transfer.to);
  const uint64_t copied = transfer.bytes - transfer.padding;
  if (!Move(Locate(transfer.from), to, copied, sum)) return BusError();
  if (transfer.padding != 0 && !Move(kNowhere, to + copied, transfer.padding, sum)) return BusError();
  if (!writes) return {};
  if (metadata_bytes != 0 && !Move(Locate(transfer.metadata), window_ + kSsdMetadata, metadata_bytes))
    return BusError();
  return AccessSsd(transfer, true);
}

uint64_t Driver::Physical(hal::Address address) {
  const uint64_t offset = address % hal::kSpaceBytes;
  return offset < kLargeArenaBytes ? offset : offset - kLargeArenaBytes + kSmallArenaBytes;
}

void Driver::Listen() {
  const uint32_t rung = At(Register::kBells);
  if ((rung & kCommand) != 0) bells_ &= ~kAbort;
  bells_ |= rung;
}

uint32_t Driver::Await(uint32_t bells) {
  for (Listen(); (bells_ & bells) == 0; Listen()) Wait();
  const uint32_t rung = bells_ & bells;
  bells_ &= ~bells;
  return rung;
}

[[gnu::hot]] Place Driver::Locate(hal::Address address) const {
  static_assert(offsetof(Blocks, metadata) == hal::kWindowBytes);
  const uint64_t offset = address % hal::kSpaceBytes;
  switch (hal::SpaceOf(address)) {
    case Space::kLocal:
      return {Place::kLocal, offset};
    case Space::kHost:
      return window_ + offsetof(Window, command_blocks) + offset;
    case Space::kFifo:
      return {Place::kMemory, kFifoStart + offset};
    case Space::kSsd:
      return window_ + kSsdData;
    case Space::kMainMemory:
      return {Place::kMemory, Physical(address)};
    default:
      return kNowhere;
  }
}

[[gnu::noinline]] Ending Driver::AccessSsd(const hal::Transfer& transfer, bool writes) {
  SsdRequest request{(writes ? transfer.to : transfer.from) % hal::kSpaceBytes / wire::kBlockBytes,
                     static_cast<uint32_t>(transfer.bytes / wire::kBlockBytes), writes,
                     transfer.metadata != 0, Status::kSuccess};
  Put(offsetof(Window, ssd), &request, sizeof(request));
  At(Register::kRing) = kSsdWanted;
  if (Await(kSsdDone | kSsdFailed) == kSsdDone) return {};
  Get(offsetof(Window, ssd), &request, sizeof(request));
  return {request.status, hal::SsdFailure(request.status, writes, request.lba, request.blocks, false)};
}

void Driver::Get(size_t offset, void* value, size_t bytes) const {
  if (!Move(window_ + offset, Local(value), bytes)) std::abort();
}

void Driver::Put(size_t offset, const void* value, size_t bytes) const {
  if (!Move(Local(value), window_ + offset, bytes)) std::abort();
}

}  // namespace torusdrive::card
