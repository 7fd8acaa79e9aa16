#include "systemc/engine/blocks/stack.h"

#include <stdexcept>

namespace torusdrive::engine {

Cycles Stack::Serve(const ResetStack& request) {
  room_ = request;
  depth_ = 0;
  return 0;
}

// A program's use of the stack is checked before it runs, so a guest cannot cause either error.
Cycles Stack::Serve(const Push& request) {
  if (depth_ == room_.slots) throw std::logic_error("a checked program overflowed the stack");
  return movers.Send(Transfer{Place::MainMemory(request.from), Slot(depth_++), room_.sample_bytes});
}

Cycles Stack::Serve(const Pop& request) {
  if (depth_ == 0) throw std::logic_error("a checked program underflowed the stack");
  return movers.Send(Transfer{Slot(--depth_), Place::MainMemory(request.to), room_.sample_bytes});
}

}  // namespace torusdrive::engine
