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
  wire::Opcode opcode = wire::Opcode::kRead;
  uint32_t cdw2 = 0, cdw3 = 0, cdw10 = 0, cdw11 = 0, cdw12 = 0, cdw13 = 0, cdw14 = 0, cdw15 = 0;
  // Any thread may set it. The engine then gives up within about one CMux, with kAbortRequested.
  const std::atomic<bool>* cancelled = nullptr;

  // The engine's answer.
  wire::Status status = wire::Status::kInternalError;
  uint64_t cycles = 0;

  tlm::tlm_extension_base* clone() const override { return new Command(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = static_cast<const Command&>(other);
  }
};

// On the SSD socket, where addresses and lengths are in bytes and are whole blocks: why an access failed.
struct SsdOutcome : tlm::tlm_extension<SsdOutcome> {
  wire::Status status = wire::Status::kSuccess;

  tlm::tlm_extension_base* clone() const override { return new SsdOutcome(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = static_cast<const SsdOutcome&>(other);
  }
};

}  // namespace torusdrive::engine
