// Checks a decoded TFHE program against the registers and the columns, before its first instruction.
#pragma once

#include <set>

#include "systemc/firmware/columns.h"
#include "systemc/firmware/program.h"

namespace torusdrive::firmware {

// What a run will need.
struct Needs {
  Shape shape{};
  Address bkntt = 0, ksk = 0;
  Address private_key = 0;  // Only for a program that makes selectors.
  Shape compression{};      // This and the next two only for a program that unpacks or packs.
  Address unpack_key = 0, pack_key = 0;
  size_t written = 0;  // How many different samples it writes.
  std::set<uint64_t> columns;
  uint64_t emitted = 0;  // Samples that it emits or packs, with each loop's counted as often as it runs.
};

// Visits each instruction once, however often its loop runs. A fault names the instruction.
Outcome Validate(Job& job, const Registers& registers, const Program& program, const Columns& columns,
                 Needs& needs);

}  // namespace torusdrive::firmware
