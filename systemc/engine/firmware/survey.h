// Checks a decoded program against the registers and the columns, before its first instruction.
#pragma once

#include <cstdint>
#include <set>

#include "systemc/engine/firmware/batch.h"
#include "systemc/engine/firmware/columns.h"
#include "systemc/engine/firmware/job.h"
#include "systemc/engine/firmware/program.h"

namespace torusdrive::engine {

// What a run will need.
struct Needs {
  KeyRegisters keys;
  std::set<uint64_t> written;  // Samples.
  std::set<uint64_t> columns;
  uint64_t emitted = 0;  // Samples, with each loop's counted as often as it runs.
};

// Visits each instruction once, however often its loop runs. Throws a fault that names the instruction.
Needs Survey(Job& job, const RegisterName& name, const Program& program, const Columns& columns);

}  // namespace torusdrive::engine
