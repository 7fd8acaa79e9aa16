// The data movers, which carry bytes between the host, the SSD, main memory and the cache.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "systemc/platform/block.h"
#include "systemc/platform/host_port.h"
#include "systemc/platform/main_memory.h"
#include "systemc/platform/mover.h"

namespace torusdrive::engine {

// The first serves the firmware's queue. All of them fetch keys for the module processor, each in a thread of
// its own, beside the module processor and one another.
class DataMovers : public Block {
 public:
  // A transfer from main memory to the cache.
  struct Fetch {
    const char* name;
    uint64_t bytes;
    const Meter* meter = nullptr;
    bool done = false;
  };

  DataMovers(const sc_core::sc_module_name& name, const Board& board, Monitor& monitor, const HostPort& host,
             MainMemory& main_memory);

  void Bind(Router& router);
  bool HasWork() const override { return !queue_.entries.empty(); }

  // These take time, and move no data. Carry is for a transfer that nothing overlaps.
  void Carry(Meter& meter, Address from, Address to, uint64_t bytes);
  // The fetch starts once a mover is free, and must last until it has been awaited.
  void Start(Meter& meter, Fetch& fetch);
  void Await(Meter& meter, const Fetch& fetch);

 private:
  void Serve() override;
  uint32_t MoveData(const hal::Transfer& transfer, const Command& command);
  void AccessSsd(const hal::Transfer& transfer, uint8_t* data, const Command& command);
  void ServeFetches(unsigned number);

  Monitor& monitor_;
  const HostPort& host_;
  MainMemory& main_memory_;
  Queue<hal::Transfer> queue_;
  std::vector<std::unique_ptr<Mover>> movers_;
  std::deque<Fetch*> fetches_;  // That no mover has taken.
  sc_core::sc_event asked_, fetched_;
  std::vector<uint8_t> padded_;  // Of a write to the SSD.
  Address borrowed_ = 0;         // Where the latest data from a host went, if it was borrowed from a file.
};

}  // namespace torusdrive::engine
