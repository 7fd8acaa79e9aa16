// The test bench. SystemC builds its modules once, so all tests share a few drives, and run in one SC_THREAD.
// This header leaves SystemC out, which keeps the tests quick to build.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "rtl/sim/ntt_core.h"
#include "systemc/engine/options.h"
#include "systemc/protocol/wire.h"

namespace torusdrive::engine::test {

using Bytes = std::vector<uint8_t>;

constexpr uint64_t kNamespaceBlocks = 1 << 20;

struct Sqe {
  wire::Opcode opcode;
  uint32_t cdw2 = 0, cdw3 = 0, cdw10 = 0, cdw11 = 0, cdw12 = 0, cdw13 = 0, cdw14 = 0, cdw15 = 0;
  Bytes metadata{};  // Of a Read or Write. It is cut or padded to the data's blocks; empty sends no buffer.
};

struct Reply {
  wire::Status status;
  uint64_t cycles;
  Bytes data;
  Bytes metadata{};
};

// What a test may do around the engine. Empty functions do nothing.
struct Surroundings {
  std::map<uint64_t, Bytes> ssd;       // By block. The others read as zeros.
  bool has_metadata = false;           // The namespace's format.
  std::map<uint64_t, Bytes> metadata;  // Likewise by block.
  std::map<uint64_t, Bytes> swap;      // Likewise, from the start of the swap area.
  std::function<wire::Status(bool write, uint64_t lba)> before_ssd;  // For the namespace.
  std::function<wire::Status(bool write, uint64_t lba)> before_swap;
  std::function<void(const std::vector<rtl::NttPair>& pairs, std::vector<uint64_t>& cycles)> after_rtl;
  std::function<void()> before_prepare;
  std::function<void(uint32_t* accumulator, size_t index)> after_native;
  size_t watched_lane = 0;  // Whose accumulator that is, in a batch.
  std::atomic<bool> cancelled{false};
  std::vector<std::pair<Sqe, Bytes>> upcoming;  // What each command is told of.
  // If set, it takes each command in the engine's place.
  std::function<void(const Sqe& sqe, const Bytes& data)> divert;
};

class Drive : public Surroundings {
 public:
  virtual ~Drive() = default;

  virtual Reply Send(HostId host, const Sqe& sqe, Bytes data) = 0;
  virtual wire::Capabilities Capabilities() const = 0;
  virtual wire::Counters Counters(HostId host) const = 0;
  virtual wire::Fault LastFault(HostId host) const = 0;
  virtual void AccountOrdinaryIo(HostId host, uint64_t bytes) = 0;
};

enum class Model {
  // The built-in board. The others have the units around the NTT circuit modelled, where it has their RTL.
  kCmuxNative,
  kCmuxLockstep,
  kCmuxRtl,
  kNative,
  kLockstep,
  kRtl,
  kTiny,     // 1 MiB, 8 registers, a stack of 2, no homintmult and no paging.
  kStarved,  // The paper's board on a machine that can spare 1 MiB.
  kGlacial,  // A run takes 1000 s of device time.
  kPaged,    // 128 MiB, of which the paged area takes at most 6 pages, and 256 MiB of swap.
  kCramped,  // 80 pages for both areas, and 32 of swap.
  kPaced,
  // The paper's board, with one change.
  kButterflies16,     // In lockstep.
  kButterflies64,     // Likewise.
  kNarrowMultiplier,  // MULMOD64 has 32 lanes.
  kNoOverlap,
  kOneMover,    // And a key switch of 1024 lanes, which it cannot feed.
  kSlowMemory,  // Main memory gives 1 GB/s.
};

// A drive is at the native fidelity unless its model says otherwise.
Drive& DriveOf(Model model);

double SimulatedSeconds();

// No instruction uses this operation, so the bench has a module processor of its own to send it to.
std::vector<uint32_t> VectorRot(const std::vector<uint32_t>& words, uint32_t shift);

}  // namespace torusdrive::engine::test
