// Drives the blocks around the engine's soft core: the mailbox and the DMA.
#pragma once

#include "systemc/firmware/card/processor.h"

namespace torusdrive::card {

// How a descriptor ended.
struct Ending {
  wire::Status status = wire::Status::kSuccess;
  Text sentence{};

  bool ok() const { return status == wire::Status::kSuccess; }
};

// Of a descriptor whose access to memory has failed.
Ending BusError();

class Driver {
 public:
  // Waits for the peer to start the engine, and answers.
  Driver();

  uint64_t namespace_blocks() const { return namespace_blocks_; }

  // False if the peer has given none.
  bool FetchCommand(hal::Command& command);
  bool IsAborted();
  void AwaitCommand();
  void Complete(const Report& report);

  Ending Transfer(const hal::Transfer& transfer, uint32_t& checksum);
  // Of an address in main memory.
  static uint64_t Physical(hal::Address address);

 private:
  void Listen();
  // Waits for any of these bells, and takes those that have rung.
  uint32_t Await(uint32_t bells);
  Place Locate(hal::Address address) const;
  Ending AccessSsd(const hal::Transfer& transfer, bool writes);
  // The engine cannot go on without its window, so these halt if that fails.
  void Get(size_t offset, void* value, size_t bytes) const;
  void Put(size_t offset, const void* value, size_t bytes) const;

  Place window_{};
  uint64_t namespace_blocks_ = 0;
  uint32_t bells_ = 0;  // Those that have rung, and have not been taken.
};

}  // namespace torusdrive::card
