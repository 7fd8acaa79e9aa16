// The stack of samples behind `push` and `pop`.
#pragma once

#include <cstdint>
#include <vector>

#include "systemc/engine/blocks/data_movers.h"
#include "systemc/engine/blocks/pager.h"
#include "systemc/engine/blocks/sockets.h"

namespace torusdrive::engine {

// Never fails.
struct ClearStack {};
// Addresses are in main memory, and the sender has pinned them. With `time_only`, the stack stays as it is.
struct Push {
  Address from;
  uint64_t bytes;
  bool time_only;
};
struct Pop {
  Address to;
  uint64_t bytes;
  bool time_only;
};

using StackControl = Control<ClearStack, Push, Pop>;

class Stack : public sc_core::sc_module {
 public:
  explicit Stack(const sc_core::sc_module_name& name) : sc_module(name) {}

  Cycles Serve(const ClearStack& request);
  Cycles Serve(const Push& request);
  Cycles Serve(const Pop& request);

  StackControl::Target control{"control", *this};
  MoverControl::Initiator movers{"movers"};
  PagerPort pager;

 private:
  Cycles CostOfCopy(uint64_t bytes);

  std::vector<Region> samples_;  // In the paged area.
};

}  // namespace torusdrive::engine
