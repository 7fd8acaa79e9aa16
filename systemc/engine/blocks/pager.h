// The pager: it shares main memory between the persistent and the paged area, and swaps samples to the SSD.
#pragma once

#include <cstdint>
#include <string>

#include "systemc/engine/account.h"
#include "systemc/engine/blocks/data_movers.h"
#include "systemc/engine/blocks/page_table.h"
#include "systemc/engine/blocks/sockets.h"
#include "systemc/engine/board.h"

namespace torusdrive::engine {

// These two bracket a command, and never fail. The pager charges the account itself, and answers 0 cycles,
// because paging outlasts a request that fails.
struct OpenAccount {
  Account& account;
};
struct CloseAccount {};

// The rest throw Out of Memory, with `purpose` in the message, or an SSD's error, or Abort Requested. No
// region's contents change when they do.
struct MapRegion {
  Area area;
  uint64_t bytes;  // Not 0.
  std::string purpose;
  Region result{};
};
// Takes nothing, but throws unless the paged area and the swap area have room for that many more samples.
struct ExpectSamples {
  uint64_t count;
  uint64_t bytes_each;
  std::string purpose;
};
// Likewise, unless the paged area holds that many bytes at once.
struct ExpectOperands {
  uint64_t bytes;
  std::string program;
};
enum class Access {
  kRead,
  kUpdate,
  kOverwrite,  // The old contents are not wanted, so they are not paged in.
};
// Finds a region in main memory, after a page-in if need be.
struct Translate {
  VirtualAddress address;
  Access access;
  Pin result{};
};
// Finds a region only if it is in main memory, and does not count as a use. Never fails.
struct Peek {
  VirtualAddress address;
  std::optional<Address> result{};
};

using PagerControl =
    Control<OpenAccount, CloseAccount, MapRegion, ExpectSamples, ExpectOperands, Translate, Peek>;

class PagerPort : public PagerControl::Initiator {
 public:
  PagerPort() : Initiator("pager") {}

  Region Map(Area area, uint64_t bytes, std::string purpose);
  Pin Hold(const Region& region, Access access);
};

// Its choices depend only on the board and the order of requests, never on the emulator's machine.
class Pager : public sc_core::sc_module {
 public:
  Pager(const sc_core::sc_module_name& name, const Board& board, Ledger& ledger);

  Cycles Serve(const OpenAccount& request);
  Cycles Serve(const CloseAccount& request);
  Cycles Serve(MapRegion& request);
  Cycles Serve(const ExpectSamples& request);
  Cycles Serve(const ExpectOperands& request);
  Cycles Serve(Translate& request);
  Cycles Serve(Peek& request);

  PagerControl::Target control{"control", *this};
  AllocatorControl::Initiator allocator{"allocator"};
  MoverControl::Initiator movers{"movers"};

 private:
  uint64_t PagedAreaBytes() const;
  void CheckPersistentRoom(uint64_t bytes, const std::string& purpose) const;
  void CheckPagedAreaHolds(uint64_t bytes, const std::string& purpose) const;
  Allocation MakeRoom(Area area, uint64_t bytes, const std::string& purpose);
  void Evict(const std::string& purpose);
  void Copy(Place from, Place to, uint64_t bytes);

  const Board& board_;
  const uint64_t memory_bytes_;  // In whole pages.
  Ledger& ledger_;
  PageTable table_;
  Account* account_ = nullptr;
};

}  // namespace torusdrive::engine
