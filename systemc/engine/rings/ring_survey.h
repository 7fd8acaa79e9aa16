// Checks a decoded ring program against the registers and the columns, before its first instruction.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "systemc/engine/firmware/columns.h"
#include "systemc/engine/rings/shapes.h"

namespace torusdrive::engine {

// What a run will need, and what it will find.
struct RingNeeds {
  struct Step {
    OperandShapes sources;
    RingShape target;
  };

  std::vector<rtl::Ring> tower;
  std::vector<Step> steps;               // For each instruction.
  std::map<uint64_t, uint64_t> written;  // The most bytes that each such register holds.
  std::set<uint64_t> columns;
  uint64_t emitted_blocks = 0;
};

// Throws a fault that names the instruction.
RingNeeds SurveyRings(Job& job, const RegisterName& name, const Program& program, const Columns& columns);

}  // namespace torusdrive::engine
