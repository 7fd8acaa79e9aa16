// What travels with the TLM-2.0 generic payloads on the engine's two sockets.
#pragma once

#include <atomic>
#include <cstdint>
#include <tlm>

#include "systemc/engine/options.h"
#include "systemc/protocol/wire.h"

namespace torusdrive::engine {

// On the command socket: an intercepted Read or Write, or a vendor command, as the host sent it.
// The payload's data is the command's whole data, flat, in whichever direction the opcode says.
struct Command : tlm::tlm_extension<Command> {
  HostId host = 0;
  uint16_t id = 0;  // NVMe's, for the trace.
  wire::Opcode opcode = wire::Opcode::kRead;
  uint32_t cdw2 = 0, cdw3 = 0, cdw10 = 0, cdw11 = 0, cdw12 = 0, cdw13 = 0, cdw14 = 0, cdw15 = 0;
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
