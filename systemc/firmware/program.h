// Decodes a program, and checks all that does not depend on the registers.
#pragma once

#include <array>
#include <vector>

#include "systemc/firmware/register_table.h"
#include "systemc/protocol/instructions.h"

namespace torusdrive::firmware {

using Op = wire::Instruction;
using wire::Role;
using Operands = std::array<uint64_t, wire::kMaxOperands>;

constexpr bool IsTable(Role role) { return role == Role::kTestVector || role == Role::kTable; }

struct Instruction {
  const wire::InstructionKind* kind;
  size_t partner = 0;  // The index of a `while`'s `end`, and the reverse.
  Operands operands{};
  // For each operand that names a sample or a table, the number of that register among those of the program.
  std::array<uint32_t, wire::kMaxOperands> numbers{};

  bool Is(Op opcode) const { return kind->opcode == opcode; }

  // The samples or residues that it takes from a column.
  uint64_t Fetches(uint64_t column) const {
    if (Is(Op::kRFetch) && operands[1] == column) return __builtin_popcountll(operands[2]);
    return Is(Op::kFetch) && operands[1] == column;
  }
};

// A bit for each selector that a valid `circuitbootstrap` makes.
inline uint32_t SelectorsOf(const Instruction& instruction) {
  return ((1U << instruction.operands[3]) - 1) << instruction.operands[2];
}

struct Program {
  Text name;
  uint32_t key_id = 0;
  const Register* source = nullptr;
  std::vector<Instruction> instructions;
  size_t registers = 0;  // How many different samples and tables the instructions name.
  uint64_t deepest_stack = 0;
  uint64_t selectors = 0;      // One more than the highest that it writes.
  uint64_t widest_lookup = 0;  // In bits.
  bool rotates = false;        // Whether it has a blindrotate.
  bool packs = false;          // Whether its result is packed.
  bool beyond_table_4 = false;
  size_t moduli = 0;  // Its first instructions, which are `ring`. With any, it is a ring program.
};

// Reads the loaded program that the job's command names. It may fail with Unknown Instruction, Bad Program,
// Stack Overflow or Stack Underflow.
Outcome FetchProgram(Job& job, const Registers& registers, Program& program);

}  // namespace torusdrive::firmware
