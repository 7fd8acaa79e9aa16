#include "systemc/engine/blocks/data_movers.h"

#include <isa-l/crc.h>

#include <array>
#include <cstring>
#include <string>
#include <vector>

#include "systemc/engine/fault.h"
#include "systemc/engine/payload.h"

namespace torusdrive::engine {

const char* NameOfTransfer(const Place& from, const Place& to) {
  // In the order of Place::Space.
  constexpr std::array kSpaces{"host", "firmware", "FIFO", "SSD", "swap area", "main memory", "cache"};
  static const std::vector<std::string> names = [&] {
    std::vector<std::string> all;
    for (const char* source : kSpaces) {
      for (const char* target : kSpaces) all.push_back(std::string(source) + " to " + target);
    }
    return all;
  }();
  return names[static_cast<size_t>(from.space) * kSpaces.size() + static_cast<size_t>(to.space)].c_str();
}

uint32_t ExtendChecksum(uint32_t checksum, const uint8_t* data, uint64_t bytes) {
  return crc32_gzip_refl(checksum, data, bytes);
}

Cycles DataMovers::Serve(const Transfer& transfer) {
  const auto& [from, to, bytes, time_only, checksum] = transfer;
  const uint64_t metadata_bytes = from.metadata != nullptr || to.metadata != nullptr
                                      ? bytes / wire::kBlockBytes * wire::kMetadataBytes
                                      : 0;
  const Cycles cycles = from.space == Place::Space::kFifo
                            ? 0
                            : board_.TransferCycles(LinkOf(from), LinkOf(to), bytes + metadata_bytes);
  if (time_only) return cycles;
  if (const bool reads = from.OnSsd(); reads || to.OnSsd()) {
    uint8_t* data = Map(reads ? to : from, bytes);
    AccessSsd(reads ? tlm::TLM_READ_COMMAND : tlm::TLM_WRITE_COMMAND, reads ? from : to, data, bytes);
    if (checksum != nullptr) *checksum = ExtendChecksum(*checksum, data, bytes);
  } else {
    std::memmove(Map(to, bytes), Map(from, bytes), bytes);
  }
  return cycles;
}

const Link& DataMovers::LinkOf(const Place& place) const {
  switch (place.space) {
    case Place::Space::kHost:
      return board_.host;
    case Place::Space::kSsd:
    case Place::Space::kSwap:
      return board_.ssd;
    case Place::Space::kMainMemory:
      return board_.main_memory;
    default:
      return board_.cache;
  }
}

uint8_t* DataMovers::Map(const Place& place, uint64_t bytes) {
  if (place.space == Place::Space::kMainMemory) return main_memory.Map<uint8_t>(place.address, bytes);
  if (place.space == Place::Space::kCache) return cache.Map<uint8_t>(place.address, bytes);
  return place.data;
}

void DataMovers::AccessSsd(tlm::tlm_command command, const Place& place, uint8_t* data, uint64_t bytes) {
  tlm::tlm_generic_payload payload;
  SetAccess(payload, command, place.address, data, static_cast<uint32_t>(bytes));
  auto* access = new SsdAccess;
  payload.set_extension(access);  // The payload owns it.
  access->swap = place.space == Place::Space::kSwap;
  access->metadata = place.metadata;
  sc_core::sc_time ignored;  // The board profile gives the SSD's time.
  ssd->b_transport(payload, ignored);

  wire::Status status = access->status;
  if (status == wire::Status::kSuccess) {
    if (payload.is_response_ok()) return;
    status = payload.is_read() ? wire::Status::kUnrecoveredReadError : wire::Status::kWriteFault;
  }
  throw Fault(status, "The SSD {} {} blocks at block {}{}.",
              status == wire::Status::kCapacityExceeded ? "has no room for"
              : payload.is_read()                       ? "failed to read"
                                                        : "failed to write",
              bytes / wire::kBlockBytes, place.address / wire::kBlockBytes,
              access->swap ? " of the swap area" : "");
}

}  // namespace torusdrive::engine
