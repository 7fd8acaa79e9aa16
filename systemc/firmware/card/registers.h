// The card's registers, as rtl/card/ has them.
#pragma once

#include <cstdint>

namespace torusdrive::card {

constexpr uint32_t kMagic = 0x4443'4454;  // "TDCD"
// It changes with the mailbox's registers and with window.h, which are all that a host sees.
constexpr uint32_t kVersion = 1;

enum class Register : uint32_t {
  // Each processor's own.
  kDmaFrom = 0x00,  // Two registers, as is the next.
  kDmaTo = 0x08,
  kDmaBytes = 0x10,
  kDmaMode = 0x14,
  kDmaChecksum = 0x18,
  kDmaRun = 0x1C,
  kWait = 0x20,
  kHalt = 0x24,

  // The mailbox, which in offload mode is BAR 0.
  kIdentity = 0x100,
  kRevision = 0x104,
  kRestart = 0x108,
  kFault = 0x10C,
  kFaultAddress = 0x110,
  kWindow = 0x114,  // Two registers.
  kRing = 0x11C,
  kBells = 0x120,
  kCycles = 0x124,
  kSteps = 0x128,
  kPulse = 0x12C,

  // The engine's linear unit and bootstrap unit.
  kLinear = 0x200,  // A Linear.
  kStartLinear = 0x230,
  kKeys = 0x240,       // Keys.
  kBootstrap = 0x260,  // A Bootstrap, which joins the queue with its last word.
  kFlush = 0x270,      // While it is 1, a batch may start before it is full.
  kCancel = 0x274,
  kStatus = 0x278,
  kEnded = 0x27C,  // The bootstraps that have ended since the last read, and from bit 16 their batches.
  kSteppingCycles = 0x280,

  // The controller's side of NVMe's registers.
  kEvents = 0x400,
  kConfiguration = 0x404,
  kAdminSizes = 0x408,
  kAdminSubmissions = 0x40C,  // Two registers, as is the next.
  kAdminCompletions = 0x414,
  kControllerStatus = 0x41C,
  kRaise = 0x420,
  kBusMaster = 0x424,
  kResetDone = 0x428,
  kDoorbells = 0x440,  // 2 * kVectors registers.

  // What a host in drive mode can read of a fault, among NVMe's registers.
  kDriveFault = 0xF00,
  kDriveFaultAddress = 0xF04,
};

constexpr Register operator+(Register first, uint32_t registers) {
  return static_cast<Register>(static_cast<uint32_t>(first) + registers * sizeof(uint32_t));
}

constexpr uint32_t kBarBytes = 0x4000;
constexpr uint16_t kVectors = 8;  // In drive mode, and also the number of queue pairs.

enum class Fault : uint32_t { kNone, kSilence, kEngineHalted, kControllerHalted };

// What the peer rings.
enum EngineBell : uint32_t { kStart = 1, kCommand = 2, kAbort = 4, kSsdDone = 8, kSsdFailed = 16 };
// What the engine rings.
enum PeerBell : uint32_t { kReady = 1, kCompleted = 2, kSsdWanted = 4 };

// Of kEvents. The bits below them are the doorbells that the host has written.
enum Event : uint32_t {
  kConfigured = 1 << 16,
  kDisabled = 1 << 17,  // CC.EN has been cleared, even if it is set again.
  kFunctionReset = 1 << 18,
  kBusMasterChanged = 1 << 19,
  kBadDoorbell = 1 << 20,
};

// The units are busy with a linear instruction or a cancellation. A failure stays until a cancellation.
enum UnitStatus : uint32_t { kBusy = 1, kFailed = 2 };

// The limits of the bootstrap unit.
constexpr uint32_t kQueueDepth = 64, kMaxLweDimension = 2047, kMaxKeySwitchBaseLog = 8;

// These are as card_pkg has them. Addresses and strides count dwords.
struct Linear {
  uint32_t a, b, out;
  uint32_t factor[2], term[2];
  uint32_t dwords;
  uint8_t adds, subtracts, wide, reserved;
};

struct Keys {
  uint32_t bkntt, ksk;
  uint32_t bkntt_levels, word_stride;
  uint16_t n, row_dwords;
  uint8_t wide, log_n, base_log, levels, ks_base_log, ks_levels, ks_kept, reserved;
};

struct Bootstrap {
  uint32_t sample, test_vector, between, out;
};

}  // namespace torusdrive::card
