// One run of a program.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "systemc/engine/firmware/columns.h"
#include "systemc/engine/firmware/machine.h"
#include "systemc/engine/firmware/program.h"
#include "systemc/engine/firmware/result.h"
#include "systemc/engine/firmware/sequencer.h"
#include "systemc/engine/firmware/survey.h"
#include "systemc/engine/firmware/twin.h"

namespace torusdrive::engine {

// Reads and checks a loaded program.
Program FetchProgram(Job& job, const RegisterName& name);

class Run {
 public:
  // Checks the whole program, and that its result fits in `room_for_result` bytes, and takes the memory that
  // cannot be paged. The columns must outlive it.
  Run(Job& job, const RegisterName& name, Program program, const Columns& columns, uint64_t room_for_result);
  ~Run();
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  void Execute();
  Result& result() { return result_; }

  // For the machine, which charges for them.
  const Region& Source(uint64_t id);
  const Region& Target(uint64_t id);
  const Register& Table(uint64_t id);
  ColumnStream& Stream(uint64_t column) { return sequencer_.Stream(column); }

  // What the present bootstrap or circuit bootstrap asks, and then those after it that cannot depend on it,
  // up to `most` in all. The present one's sample is in the cache.
  std::vector<Question> Questions(size_t most);

 private:
  void TakeMemory(const Columns& columns, uint64_t result_samples);

  Job& job_;
  const uint32_t key_id_;
  const Program program_;
  const Needs needs_;
  Machine machine_;
  std::optional<Twin> twin_;
  Result result_;
  Sequencer sequencer_{job_, program_};
  // Of each sample that the program writes, from its first write on. They are in the paged area.
  std::map<uint64_t, Region> copies_;
  Region selectors_, tree_;
};

}  // namespace torusdrive::engine
