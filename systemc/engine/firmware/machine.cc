#include "systemc/engine/firmware/machine.h"

#include "systemc/engine/firmware/run.h"

namespace torusdrive::engine {

void Machine::Execute(const Instruction& instruction) {
  job.Step("decode");
  instruction.kind->execute(*this, instruction.operands);
}

Pin Machine::Source(uint64_t id) {
  job.ReachOperand();
  return run_ == nullptr ? Pin{} : job.ports.pager.Hold(run_->Source(id), Access::kRead);
}

Pin Machine::Target(uint64_t id) {
  job.ReachOperand();
  return run_ == nullptr ? Pin{} : job.ports.pager.Hold(run_->Target(id), Access::kOverwrite);
}

Address Machine::Table(uint64_t id) {
  job.ReachOperand();
  return run_ == nullptr ? 0 : run_->Table(id).address();
}

Address Machine::Selector(uint64_t number) {
  job.ReachOperand();
  return selectors + number * parameters.SelectorBytes();
}

Address Machine::NextOfResult() {
  job.ReachOperand();
  return run_ == nullptr ? 0 : run_->result().Next();
}

void Machine::NextOfColumn(uint64_t number, Address to) {
  job.ReachOperand();
  if (run_ != nullptr) run_->Stream(number).Next(to);
  // A mover gathers a sample that straddles extents in one transfer.
  const TimeOnly gathered(job);
  job.Move(Place::MainMemory(0), Place::MainMemory(to), sample_bytes);
}

}  // namespace torusdrive::engine
