// Decodes a program, and checks all that does not depend on the registers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "systemc/engine/board.h"
#include "systemc/engine/firmware/instructions.h"

namespace torusdrive::engine {

struct Program {
  std::string name;
  std::vector<Instruction> instructions;
  uint64_t deepest_stack = 0;
  uint64_t selectors = 0;      // One more than the highest that it writes.
  uint64_t widest_lookup = 0;  // In bits.
  bool beyond_table_4 = false;
  size_t moduli = 0;  // Its first instructions, which are `ring`. With any, it is a ring program.
};

// Throws Unknown Instruction, Bad Program, Stack Overflow or Stack Underflow. Messages use `name`.
Program DecodeProgram(const std::vector<uint8_t>& bytes, const std::string& name, const Board& board);

}  // namespace torusdrive::engine
