// Whose command is running, what it has cost so far, and whether it is still wanted.
#pragma once

#include <atomic>

#include "systemc/engine/fault.h"
#include "systemc/engine/options.h"
#include "systemc/engine/timeline.h"
#include "systemc/engine/units.h"
#include "systemc/protocol/wire.h"

namespace torusdrive::engine {

// Something that the engine spends time on. Every cycle of a command belongs to one.
struct Activity {
  const char* name;
  Track track;
  uint64_t wire::Counters::*counter;
  bool fitted;  // Whether its cost is a constant that was fitted to the paper.
};

constexpr Activity Firmware(const char* name, bool fitted) {
  return {name, Track::kFirmware, &wire::Counters::firmware_cycles, fitted};
}

constexpr Activity WaitingFor(const char* name) {
  return {name, Track::kWaiting, &wire::Counters::transfer_cycles, false};
}

struct Account {
  HostId host = 0;
  const std::atomic<bool>* cancelled = nullptr;
  Timeline* timeline = nullptr;
  wire::Counters tally{};  // Goes to the ledger when the command ends.

  // The present, counted from the command's start.
  Cycles now() const { return tally.cycles; }

  void Charge(const Activity& activity, Cycles cycles) {
    Note(activity.track, activity.name, now(), cycles);
    tally.cycles += cycles;
    tally.*activity.counter += cycles;
    if (activity.fitted) tally.fitted_cycles += cycles;
  }

  // For a transfer that nothing overlaps.
  void ChargeTransfer(const char* name, Cycles cycles) {
    Note(MoverTrack(0), name, now(), cycles);
    Charge(WaitingFor(name), cycles);
  }

  // Adds to the trace alone.
  void Note(Track track, std::string_view name, Cycles start, Cycles cycles) const {
    if (timeline != nullptr) timeline->Add(track, name, start, cycles);
  }

  // Whether a trace takes each operation.
  bool WantsDetail() const { return timeline != nullptr && timeline->WantsDetail(); }

  void CheckCancelled() const {
    if (cancelled != nullptr && cancelled->load(std::memory_order_relaxed)) {
      throw Fault(wire::Status::kAbortRequested, "The command was cancelled after {} instructions.",
                  tally.instructions);
    }
  }
};

}  // namespace torusdrive::engine
