// Whose command is running, what it has cost so far, and whether it is still wanted.
#pragma once

#include <atomic>

#include "systemc/engine/fault.h"
#include "systemc/engine/options.h"
#include "systemc/engine/units.h"
#include "systemc/protocol/wire.h"

namespace torusdrive::engine {

struct Account {
  HostId host;
  const std::atomic<bool>* cancelled;
  wire::Counters tally{};  // Goes to the ledger when the command ends.

  void Charge(Cycles cycles) { tally.cycles += cycles; }

  void CheckCancelled() const {
    if (cancelled != nullptr && cancelled->load(std::memory_order_relaxed)) {
      throw Fault(wire::Status::kAbortRequested, "The command was cancelled after {} instructions.",
                  tally.instructions);
    }
  }
};

}  // namespace torusdrive::engine
