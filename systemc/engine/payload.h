// What travels with the TLM-2.0 generic payloads on the engine's two sockets.
#pragma once

#include <atomic>
#include <cstdint>
#include <tlm>
#include <vector>

#include "systemc/engine/options.h"
#include "systemc/protocol/wire.h"

namespace torusdrive::engine {

// The fields of an intercepted Read or Write, or of a vendor command, as the host sent them.
struct Fields {
  wire::Opcode opcode = wire::Opcode::kRead;
  uint32_t cdw2 = 0, cdw3 = 0, cdw10 = 0, cdw11 = 0, cdw12 = 0, cdw13 = 0, cdw14 = 0, cdw15 = 0;
};

// A command that waits behind the running one. Nothing in it has been checked.
struct Upcoming : Fields {
  std::vector<uint8_t> data{};  // If it goes to the drive.
  std::vector<uint8_t> metadata{};
};

// On the command socket. The payload's data is the command's whole data, flat, in whichever direction the
// opcode says.
struct Command : tlm::tlm_extension<Command>, Fields {
  HostId host = 0;
  uint16_t id = 0;  // NVMe's, for the trace.
  // The same host's next commands. They are only a hint, which can change wall time and nothing else.
  std::vector<Upcoming> upcoming;
  // Whether the namespace is formatted with metadata.
  bool namespace_has_metadata = false;
  // For a Read or Write of such a namespace: wire::kMetadataBytes for each block, in the data's direction.
  uint8_t* metadata = nullptr;
  // Any thread may set it. The engine then gives up within about one CMux, with kAbortRequested, unless the
  // command has begun to write its result to the SSD.
  const std::atomic<bool>* cancelled = nullptr;

  // The engine's answer.
  wire::Status status = wire::Status::kInternalError;
  uint64_t cycles = 0;

  tlm::tlm_extension_base* clone() const override { return new Command(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = static_cast<const Command&>(other);
  }
};

// On the SSD socket, where addresses and lengths are in bytes and are whole blocks.
struct SsdAccess : tlm::tlm_extension<SsdAccess> {
  // The address counts from the start of the swap area, which no host can reach, and not of the namespace.
  bool swap = false;
  // wire::kMetadataBytes for each block. Without it, a write leaves the blocks' metadata as it is.
  uint8_t* metadata = nullptr;

  // The SSD's answer.
  wire::Status status = wire::Status::kSuccess;

  tlm::tlm_extension_base* clone() const override { return new SsdAccess(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = static_cast<const SsdAccess&>(other);
  }
};

}  // namespace torusdrive::engine
