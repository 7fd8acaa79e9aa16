// What the central processor's firmware works with during one command.
#pragma once

#include "systemc/engine/account.h"
#include "systemc/engine/blocks/data_movers.h"
#include "systemc/engine/blocks/main_memory.h"
#include "systemc/engine/blocks/module_processor.h"
#include "systemc/engine/blocks/pager.h"
#include "systemc/engine/blocks/register_table.h"
#include "systemc/engine/blocks/stack.h"
#include "systemc/engine/board.h"
#include "systemc/engine/fault.h"
#include "systemc/engine/ledger.h"
#include "systemc/engine/options.h"
#include "systemc/engine/seams.h"

namespace torusdrive::engine {

// The central processor's sockets to the other blocks.
struct Ports {
  RegisterControl::Initiator registers{"registers"};
  MoverControl::Initiator movers{"movers"};
  ModuleControl::Initiator modules{"modules"};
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

  void Move(const Place& from, const Place& to, uint64_t bytes) {
    Charge(ports.movers.Send(Transfer{from, to, bytes}));
  }

  void Operate(Operation operation) { Charge(ports.modules.Send(operation)); }

  Register& Find(const RegisterName& name) {
    Lookup lookup{name};
    Charge(ports.registers.Send(lookup));
    return *lookup.found;
  }
};

}  // namespace torusdrive::engine
