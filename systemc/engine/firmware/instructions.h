// The instruction set (the paper's Table 4, and ours), as one table that drives decoding, checking and
// dispatch.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "systemc/protocol/wire.h"

namespace torusdrive::engine {

class Machine;

enum class Role : uint8_t {
  kNone,
  kImmediate,
  kTestVector,
  kTable,  // Of a look-up, whose last operand is its bits.
  kColumn,
  kSource,
  kTarget,
  kSourceAndTarget
};

constexpr size_t kMaxOperands = 4;
using Operands = std::array<uint64_t, kMaxOperands>;

struct InstructionKind {
  wire::Instruction opcode;
  std::string_view name;
  std::array<Role, kMaxOperands> roles;
  int stack_change;
  void (*execute)(Machine& machine, const Operands& operands);  // Null if only ring programs have it.
};

struct Instruction {
  const InstructionKind* kind;
  Operands operands;
  size_t partner = 0;  // The index of a `while`'s `end`, and the reverse.

  bool Is(wire::Instruction opcode) const { return kind->opcode == opcode; }
  // The samples or residues that it takes from a column.
  uint64_t Fetches(uint64_t column) const {
    if (Is(wire::Instruction::kRFetch) && operands[1] == column) return __builtin_popcountll(operands[2]);
    return Is(wire::Instruction::kFetch) && operands[1] == column;
  }
};

// Null for an instruction that no board has.
const InstructionKind* FindInstruction(wire::Instruction opcode);
const InstructionKind* FindInstruction(std::string_view name);

}  // namespace torusdrive::engine
