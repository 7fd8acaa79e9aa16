// What the central processor's firmware works with during one command.
#pragma once

#include <algorithm>

#include "systemc/engine/account.h"
#include "systemc/engine/blocks/data_movers.h"
#include "systemc/engine/blocks/main_memory.h"
#include "systemc/engine/blocks/module_processor.h"
#include "systemc/engine/blocks/pager.h"
#include "systemc/engine/blocks/register_table.h"
#include "systemc/engine/blocks/ring_unit.h"
#include "systemc/engine/blocks/stack.h"
#include "systemc/engine/board.h"
#include "systemc/engine/fault.h"
#include "systemc/engine/ledger.h"
#include "systemc/engine/options.h"
#include "systemc/engine/seams.h"

namespace torusdrive::engine {

class Lookahead;

// The central processor's sockets to the other blocks.
struct Ports {
  RegisterControl::Initiator registers{"registers"};
  MoverControl::Initiator movers{"movers"};
  ModuleControl::Initiator modules{"modules"};
  RingControl::Initiator rings{"rings"};
  StackControl::Initiator stack{"stack"};
  PagerPort pager;
  AllocatorControl::Initiator allocator{"allocator"};
  MemoryInitiator main_memory{"main_memory"};
  MemoryInitiator cache{"cache"};
};

// What lasts as long as the engine.
struct Environment {
  const Options& options;
  const Board& board;
  const Seams& seams;
  kernels::ThreadPool& pool;
  Ledger& ledger;
};

struct Job : Environment, Account {
  Ports& ports;
  Lookahead* lookahead = nullptr;  // Null in a scratch job.
  // Whether it ran a program with a key set or an instruction that the paper did not time.
  bool beyond_the_paper = false;
  bool time_only = false;  // Moves and operations are charged, and touch no data.

  // The same job with an empty account of its own, for work that is not to be charged or traced.
  Job Scratch() const { return {*this, {host}, ports}; }

  // The central processor's unit of work: a decoding, a table's look-up, or the start of another block.
  void Step(const char* name, unsigned steps = 1) { Charge(Firmware(name, true), steps * board.step_cycles); }

  void StartRun() { Charge(Firmware("start a run", true), board.run_cycles); }
  // The register table, the page table, and the start of a data mover.
  void ReachOperand() { Step("reach an operand", 3); }

  void Move(const Place& from, const Place& to, uint64_t bytes, uint32_t* checksum = nullptr) {
    ChargeTransfer(NameOfTransfer(from, to),
                   ports.movers.Send(Transfer{from, to, bytes, time_only, checksum}));
  }

  // An operation that the central processor starts.
  void Operate(Operation operation) {
    Step("start a module");
    Continue(operation);
  }

  // One that follows from the module processor's own microprogram.
  void Continue(Operation operation) {
    operation.time_only = time_only;
    const Cycles cycles = ports.modules.Send(operation);
    Charge(Firmware("set up an operation", false), board.operation_cycles);
    Charge(ActivityOf(Operation::Code::kNtt), operation.forward);
    Charge(ActivityOf(Operation::Code::kIntt), operation.inverse);
    tally.inverse_ntt_cycles += operation.inverse;
    Activity activity = ActivityOf(operation.code);
    activity.fitted &= !operation.on_core;
    Charge(activity, cycles);
    Charge(WaitingFor("the core's keys or twiddles"), operation.waited);
    if (operation.on_core && activity.counter != &wire::Counters::ntt_cycles) tally.rtl_cycles += cycles;
    if (operation.code == Operation::Code::kIntt) tally.inverse_ntt_cycles += cycles;
  }

  // If that is still to come.
  void WaitUntil(const char* name, Cycles time) { Charge(WaitingFor(name), time - std::min(time, now())); }

  // At once, so that the host can show progress. A scratch job's do not count.
  void CountCmuxes(uint64_t count) {
    if (lookahead != nullptr) ledger.AddCmuxes(host, count);
  }

  Register& Find(const RegisterName& name) {
    Lookup lookup{name};
    ports.registers.Send(lookup);
    return *lookup.found;
  }
};

// Makes a job `time_only` for a while, if `wanted`.
class TimeOnly {
 public:
  explicit TimeOnly(Job& job, bool wanted = true) : job_(job), before_(job.time_only) {
    job.time_only |= wanted;
  }
  ~TimeOnly() { job_.time_only = before_; }
  TimeOnly(const TimeOnly&) = delete;
  TimeOnly& operator=(const TimeOnly&) = delete;

 private:
  Job& job_;
  bool before_;
};

}  // namespace torusdrive::engine
