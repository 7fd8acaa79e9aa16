// The native kernels, which compute in the board's place while its microprograms only count the time. They
// belong to the emulator, and not to the board.
#pragma once

#include <deque>
#include <optional>

#include "systemc/engine/firmware/batch.h"
#include "systemc/engine/firmware/cmux.h"
#include "systemc/engine/firmware/machine.h"
#include "systemc/kernels/integer_cmux.h"

namespace torusdrive::engine {

// Does the slow work that a key's first bootstrap would otherwise do: it calibrates the core and makes
// the tuned kernel's copy of the key. Takes no device time. Throws Out of Memory, Abort Requested or
// std::bad_alloc.
void PrepareKey(Job& job, Register& bkntt);

// One for each run. In lockstep, it replays a sample of its CMuxes on the board.
class Twin {
 public:
  Twin(Machine& machine, Run& run, const KeyRegisters& keys)
      : job_(machine.job), machine_(machine), run_(run), keys_(keys) {}

  // The run's present bootstrap or circuit bootstrap, whose sample is in the cache. Unless its result is
  // known already, those that follow it and those of waiting commands are computed beside it.
  void BeginBootstrap();
  bool computing() const { return batch_.has_value(); }
  // The CMuxes [first, last), while it is computing.
  void Rotate(size_t first, size_t last);
  // Puts the sample or the selectors there, at no charge.
  void FinishBootstrap(const Place& to);

  void BeginLookUp(size_t cmuxes);
  // The look-up's next CMux, in the cache.
  void Select(const Cmux& cmux);
  void FinishLookUp() { keys_.bkntt->lookup_sampler.Finished(selected_, check_); }

 private:
  void AddWaitingCommands(std::vector<Question>& questions);
  bool InLockstep() const { return job_.options.fidelity == wire::Fidelity::kLockstep; }

  Job& job_;
  Machine& machine_;
  Run& run_;
  const KeyRegisters keys_;

  std::optional<Batch> batch_;
  size_t own_lanes_ = 0;      // The batch's first lanes, which are this run's.
  std::deque<Sample> known_;  // The results of the present instruction and of those after it.
  std::optional<LockstepSampler::Choice> check_;
  size_t checked_lane_ = 0;

  std::optional<kernels::IntegerCmux<uint64_t>> selection_;
  size_t selected_ = 0;  // CMuxes of the present look-up.
};

}  // namespace torusdrive::engine
