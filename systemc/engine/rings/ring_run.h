// One run of a ring program.
#pragma once

#include <map>

#include "systemc/engine/firmware/result.h"
#include "systemc/engine/firmware/sequencer.h"
#include "systemc/engine/rings/microprograms.h"
#include "systemc/engine/rings/ring_survey.h"

namespace torusdrive::engine {

class RingRun {
 public:
  // As Run's constructor.
  RingRun(Job& job, const RegisterName& name, Program program, const Columns& columns,
          uint64_t room_for_result);
  RingRun(const RingRun&) = delete;
  RingRun& operator=(const RingRun&) = delete;

  void Execute();
  Result& result() { return result_; }

 private:
  void Emit(uint64_t id, const RingShape& shape);
  void Fetch(uint64_t id, uint64_t column, const RingShape& shape);
  void Compute(const Instruction& instruction, const RingNeeds::Step& step);

  Pin Source(uint64_t id, const RingShape& shape);
  // A working copy, which is the register's Source from now on.
  Pin Target(uint64_t id);
  Residues WordsAt(const Pin& pin, const RingShape& shape);
  void CheckResidue(uint64_t largest, unsigned modulus, const char* holder, uint64_t number) const;
  void ChargeMove(const Place& from, const Place& to, uint64_t bytes);

  Job& job_;
  const uint32_t key_id_;
  const Program program_;
  const RingNeeds needs_;
  Microprograms microprograms_{job_, needs_.tower};
  Result result_{job_, wire::kBlockBytes};
  Sequencer sequencer_{job_, program_};
  std::map<uint64_t, Region> copies_;  // In the paged area.
};

}  // namespace torusdrive::engine
