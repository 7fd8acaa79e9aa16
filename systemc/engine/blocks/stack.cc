#include "systemc/engine/blocks/stack.h"

#include <stdexcept>
#include <utility>

namespace torusdrive::engine {

Cycles Stack::Serve(const ClearStack& /*request*/) {
  samples_.clear();
  return 0;
}

Cycles Stack::Serve(const Push& request) {
  if (request.time_only) return CostOfCopy(request.bytes);
  samples_.push_back(pager.Map(Area::kPaged, request.bytes, "a sample on the stack"));
  const Pin top = pager.Hold(samples_.back(), Access::kOverwrite);
  return movers.Send(
      Transfer{Place::MainMemory(request.from), Place::MainMemory(top.address()), request.bytes});
}

Cycles Stack::Serve(const Pop& request) {
  if (request.time_only) return CostOfCopy(request.bytes);
  // A program's use of the stack is checked before it runs, so a guest cannot cause this.
  if (samples_.empty()) throw std::logic_error("a checked program underflowed the stack");
  const Region sample = std::move(samples_.back());
  samples_.pop_back();
  const Pin top = pager.Hold(sample, Access::kRead);
  return movers.Send(
      Transfer{Place::MainMemory(top.address()), Place::MainMemory(request.to), request.bytes});
}

Cycles Stack::CostOfCopy(uint64_t bytes) {
  return movers.Send(Transfer{Place::MainMemory(0), Place::MainMemory(0), bytes, true});
}

}  // namespace torusdrive::engine
