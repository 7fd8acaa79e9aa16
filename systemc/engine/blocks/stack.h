// The stack of samples behind `push` and `pop`.
#pragma once

#include <cstdint>

#include "systemc/engine/blocks/data_movers.h"
#include "systemc/engine/blocks/sockets.h"

namespace torusdrive::engine {

// Empties the stack, and gives it `slots` samples of main memory from `base` for one run.
struct ResetStack {
  Address base;
  uint64_t sample_bytes;
  uint64_t slots;
};
// Addresses are in main memory.
struct Push {
  Address from;
};
struct Pop {
  Address to;
};

using StackControl = Control<ResetStack, Push, Pop>;

class Stack : public sc_core::sc_module {
 public:
  explicit Stack(const sc_core::sc_module_name& name) : sc_module(name) {}

  Cycles Serve(const ResetStack& request);
  Cycles Serve(const Push& request);
  Cycles Serve(const Pop& request);

  StackControl::Target control{"control", *this};
  MoverControl::Initiator movers{"movers"};

 private:
  Place Slot(uint64_t index) const { return Place::MainMemory(room_.base + index * room_.sample_bytes); }

  ResetStack room_{};
  uint64_t depth_ = 0;
};

}  // namespace torusdrive::engine
