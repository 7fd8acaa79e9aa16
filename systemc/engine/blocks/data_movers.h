// The data movers, which carry bytes between the host, the SSD, main memory and the cache.
#pragma once

#include <cstdint>

#include "systemc/engine/blocks/sockets.h"
#include "systemc/engine/board.h"

namespace torusdrive::engine {

struct Place {
  enum class Space { kHost, kFirmware, kFifo, kSsd, kSwap, kMainMemory, kCache };

  // The data of the command. Its metadata is only timed here, since the SSD reads and writes that in place.
  static Place Host(uint8_t* data, uint8_t* metadata = nullptr) { return {Space::kHost, 0, data, metadata}; }
  // The central processor's own memory, which is as quick as the cache.
  static Place Firmware(uint8_t* data) { return {Space::kFirmware, 0, data}; }
  // Holds an extent until its descriptor says where it goes. It drains as it fills, so that takes no time.
  static Place Fifo(uint8_t* data) { return {Space::kFifo, 0, data}; }
  // With `metadata`, the blocks' metadata is read into it or written from it, in the same access.
  static Place Ssd(uint64_t lba, uint8_t* metadata = nullptr) {
    return {Space::kSsd, lba * wire::kBlockBytes, nullptr, metadata};
  }
  static Place Swap(uint64_t lba) { return {Space::kSwap, lba * wire::kBlockBytes}; }
  static Place MainMemory(Address address) { return {Space::kMainMemory, address}; }
  static Place Cache(Address address) { return {Space::kCache, address}; }

  bool OnSsd() const { return space == Space::kSsd || space == Space::kSwap; }

  Space space;
  Address address;
  uint8_t* data = nullptr;
  uint8_t* metadata = nullptr;
};

// At most one end is the SSD, and then `bytes` is whole blocks. Throws the SSD's status if it fails.
struct Transfer {
  Place from;
  Place to;
  uint64_t bytes;
  bool time_only = false;  // Gives the cost and copies nothing.
  uint32_t* checksum =
      nullptr;  // A CRC-32 that the bytes extend on their way to or from the SSD, in no time.
};

// Extends the CRC-32 of earlier bytes, which is 0 for none.
uint32_t ExtendChecksum(uint32_t checksum, const uint8_t* data, uint64_t bytes);

// Such as "SSD to main memory".
const char* NameOfTransfer(const Place& from, const Place& to);

using MoverControl = Control<Transfer>;

class DataMovers : public sc_core::sc_module {
 public:
  DataMovers(const sc_core::sc_module_name& name, const Board& board) : sc_module(name), board_(board) {}

  Cycles Serve(const Transfer& transfer);

  MoverControl::Target control{"control", *this};
  MemoryInitiator main_memory{"main_memory"};
  MemoryInitiator cache{"cache"};
  InitiatorSocket ssd{"ssd"};

 private:
  const Link& LinkOf(const Place& place) const;
  uint8_t* Map(const Place& place, uint64_t bytes);
  void AccessSsd(tlm::tlm_command command, const Place& place, uint8_t* data, uint64_t bytes);

  const Board& board_;
};

}  // namespace torusdrive::engine
