// The test bench. SystemC builds its modules once, so all tests share a few drives, and run in one SC_THREAD.
// This header leaves SystemC out, which keeps the tests quick to build.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "systemc/platform/options.h"
#include "systemc/protocol/instructions.h"

namespace torusdrive::engine::test {

using Bytes = std::vector<uint8_t>;

constexpr uint64_t kNamespaceBlocks = 1 << 20;

struct Sqe {
  wire::Opcode opcode;
  uint32_t cdw2 = 0, cdw3 = 0, cdw10 = 0, cdw11 = 0, cdw12 = 0, cdw13 = 0, cdw14 = 0, cdw15 = 0;
  Bytes metadata{};  // Of a Read or Write. It is cut or padded to the data's blocks; empty sends no buffer.
  const std::atomic<bool>* cancelled = nullptr;  // In place of the drive's.
};

struct Reply {
  wire::Status status;
  uint64_t cycles;
  Bytes data;
  Bytes metadata{};
  size_t place = 0;  // Among the completions of its queue.
};

using Queue = std::vector<std::pair<Sqe, Bytes>>;

// What a test may do around the engine. Empty functions do nothing.
struct Surroundings {
  std::map<uint64_t, Bytes> ssd;       // By block. The others read as zeros.
  bool has_metadata = false;           // The namespace's format.
  std::map<uint64_t, Bytes> metadata;  // Likewise by block.
  std::map<uint64_t, Bytes> swap;      // Likewise, from the start of the swap area.
  std::function<wire::Status(bool write, uint64_t lba)> before_ssd;  // For the namespace.
  std::function<wire::Status(bool write, uint64_t lba)> before_swap;
  std::function<void(uint32_t* accumulator)> after_rtl;  // After each CMux.
  std::function<void()> before_prepare;
  std::function<void(uint32_t* accumulator, size_t index)> after_native;
  size_t watched_lane = 0;  // Whose accumulator that is, in a batch.
  std::atomic<bool> cancelled{false};
  std::vector<size_t> batches;  // The lanes of each that the native core has begun.
  bool swap_cores = false;      // Whether the RTL stands in for the native core. Only in lockstep.
  // If set, it takes each command in the engine's place.
  std::function<void(const Sqe& sqe, const Bytes& data)> divert;
};

class Drive : public Surroundings {
 public:
  virtual ~Drive() = default;

  // Submits all the commands at once.
  virtual std::vector<Reply> Send(HostId host, const Queue& queue) = 0;
  virtual wire::Capabilities Capabilities() const = 0;
  virtual wire::Counters Counters(HostId host) const = 0;
  virtual wire::Fault LastFault(HostId host) const = 0;
  virtual void AccountOrdinaryIo(HostId host, uint64_t bytes) = 0;
};

enum class Model {
  // The board `paper`.
  kNative,
  kLockstep,
  kRtl,
  kStarved,  // On a machine that can spare 1 MiB.
  kPaced,
  // That board with other limits.
  kTiny,         // 1 MiB, 8 registers, a stack of 2, no homintmult and no paging.
  kPaged,        // 128 MiB, of which the paged area takes at most 6 pages, and 256 MiB of swap.
  kCramped,      // 80 pages for both areas, and 32 of swap.
  kShallow,      // A queue of 2 bootstraps.
  kBatching,     // It runs 4 bootstraps at once.
  kManyThreads,  // The emulator has 64.
  // With a key switch of 1024 lanes, which the movers cannot feed.
  kOneMover,
  kTwoMovers,
  kSlowMemory,  // Main memory gives as much as one mover takes.
  // With cmux_lanes = 0, so that the units around the NTT circuit are modelled.
  kModelled,
  kButterflies16,     // In lockstep.
  kButterflies64,     // Likewise.
  kNarrowMultiplier,  // MULMOD64 has 32 lanes.
  kNoOverlap,
  kCrawlingMemory,  // Main memory gives 1 GB/s.
};

// A drive is at the native fidelity unless its model says otherwise.
Drive& DriveOf(Model model);

// SystemC's time.
uint64_t SimulatedCycles();

}  // namespace torusdrive::engine::test
