#include "systemc/engine/blocks/data_movers.h"

#include <cstring>

#include "systemc/engine/fault.h"
#include "systemc/engine/payload.h"

namespace torusdrive::engine {

Cycles DataMovers::Serve(const Transfer& transfer) {
  const auto& [from, to, bytes, time_only] = transfer;
  const Cycles cycles = board_.TransferCycles(LinkOf(from), LinkOf(to), bytes);
  if (time_only) return cycles;
  if (from.space == Place::Space::kSsd) {
    AccessSsd(tlm::TLM_READ_COMMAND, from.address, Map(to, bytes), bytes);
  } else if (to.space == Place::Space::kSsd) {
    AccessSsd(tlm::TLM_WRITE_COMMAND, to.address, Map(from, bytes), bytes);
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

void DataMovers::AccessSsd(tlm::tlm_command command, Address address, uint8_t* data, uint64_t bytes) {
  tlm::tlm_generic_payload payload;
  SetAccess(payload, command, address, data, static_cast<uint32_t>(bytes));
  payload.set_extension(new SsdAccess);  // The payload owns it.
  sc_core::sc_time ignored;              // The board profile gives the SSD's time.
  ssd->b_transport(payload, ignored);

  wire::Status status = payload.get_extension<SsdAccess>()->status;
  if (status == wire::Status::kSuccess) {
    if (payload.is_response_ok()) return;
    status = payload.is_read() ? wire::Status::kUnrecoveredReadError : wire::Status::kWriteFault;
  }
  throw Fault(status, "The SSD {} {} blocks at block {}.",
              status == wire::Status::kCapacityExceeded ? "has no room for"
              : payload.is_read()                       ? "failed to read"
                                                        : "failed to write",
              bytes / wire::kBlockBytes, address / wire::kBlockBytes);
}

}  // namespace torusdrive::engine
