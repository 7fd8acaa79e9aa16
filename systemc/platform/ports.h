// What crosses the engine's two ports: commands come in, and accesses to the SSD go out.
#pragma once

#include <atomic>
#include <cstdint>
#include <systemc>
#include <tlm>

#include "systemc/firmware/hal.h"

namespace torusdrive::engine {

// An intercepted Read or Write, or a vendor command.
struct Command : hal::Fields {
  HostId host = 0;
  uint16_t id = 0;  // NVMe's, for the trace.
  // The command's whole data, flat, in whichever direction the opcode says.
  uint8_t* data = nullptr;
  uint32_t bytes = 0;
  // Whether the namespace is formatted with metadata.
  bool namespace_has_metadata = false;
  // For a Read or Write of such a namespace: wire::kMetadataBytes for each block, in the data's direction.
  uint8_t* metadata = nullptr;
  // Any thread may set it. The engine then gives up within a 64th of a blind rotation, with kAbortRequested,
  // unless the command has begun to write its result to the SSD.
  const std::atomic<bool>* cancelled = nullptr;

  // If `data` is a part of a file that never changes, main memory may map that in place of a copy.
  int file = -1;
  uint64_t file_offset = 0;

  // The engine's answer.
  wire::Status status = wire::Status::kInternalError;
  uint64_t cycles = 0;

  bool IsCancelled() const { return cancelled != nullptr && cancelled->load(std::memory_order_relaxed); }
};

// Where the engine fetches its commands, as a controller does from a submission queue. They take effect in
// the order in which they are fetched. The engine calls these from its own SystemC threads.
class CommandQueue : public virtual sc_core::sc_interface {
 public:
  // Null if none is waiting. The command must last until its completion.
  virtual Command* Fetch() = 0;
  // Returns once Fetch has a command. The engine is idle, so this may block the whole simulation.
  virtual void Await() = 0;
  virtual void Complete(Command& command) = 0;
};

// Comes with each access to the SSD, whose address and length are in bytes and are whole blocks.
struct SsdAccess : tlm::tlm_extension<SsdAccess> {
  const Command* command = nullptr;  // That it is for.
  // The address counts from the start of the swap area, which no host can reach, and not of the namespace.
  bool swap = false;
  // wire::kMetadataBytes for each block. Without it, a write leaves the blocks' metadata as it is.
  uint8_t* metadata = nullptr;
  // Whether a write is of the command's own data, which is in its `file`.
  bool from_file = false;

  // The SSD's answer.
  wire::Status status = wire::Status::kSuccess;

  tlm::tlm_extension_base* clone() const override { return new SsdAccess(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    *this = static_cast<const SsdAccess&>(other);
  }
};

}  // namespace torusdrive::engine
