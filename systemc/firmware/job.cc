#include "systemc/firmware/job.h"

#include <algorithm>

#include "systemc/firmware/scheduler.h"

namespace torusdrive::firmware {

[[gnu::noinline]] void Job::Fail(const Outcome& outcome) {
  if (outcome.ok() || !failure.ok()) return;
  failure = outcome.status() == Status::kAbortRequested
                ? Fault(outcome.status(), "The command was cancelled after {} instructions.",
                        completion.instructions)
                : outcome;
  if (tasks > 0) scheduler.NoticeFailure();
}

[[gnu::cold, gnu::noinline]] void Job::Abort() { Fail(Outcome(Status::kAbortRequested)); }

Outcome Job::Move(hal::Transfer transfer, uint32_t* checksum) {
  // Commands take effect in order, so this one must see what an earlier one has yet to store.
  for (const Job* other = earlier; other != nullptr; other = other->earlier) {
    if (transfer.from < other->outputs_end && other->outputs_start < transfer.from + transfer.bytes) {
      TRY(scheduler.AwaitTurn(*this));
      break;
    }
  }
  transfer.sums = checksum != nullptr;
  transfer.checksum = transfer.sums ? *checksum : 0;
  uint64_t value = 0;
  TRY(hardware.Run(hal::kTransfers, {0, label, transfer}, &value));
  if (checksum != nullptr) *checksum = static_cast<uint32_t>(value);
  return {};
}

Outcome Job::Copy(Address from, Address to, uint64_t bytes) {
  for (uint64_t done = 0; done < bytes; done += kMaxTransferBytes) {
    TRY(Check());
    TRY(Move({from + done, to + done, std::min<uint64_t>(bytes - done, kMaxTransferBytes)}));
  }
  return {};
}

}  // namespace torusdrive::firmware
