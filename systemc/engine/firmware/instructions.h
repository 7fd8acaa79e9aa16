// The instruction set (the paper's Table 4), as one table that drives decoding, checking and dispatch.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "systemc/protocol/wire.h"

namespace torusdrive::engine {

class Run;

enum class Role : uint8_t { kNone, kImmediate, kTestVector, kSource, kTarget, kSourceAndTarget };

using Operands = std::array<uint64_t, 2>;

struct InstructionKind {
  wire::Instruction opcode;
  std::string_view name;
  std::array<Role, 2> roles;
  int stack_change;
  void (*execute)(Run& run, const Operands& operands);
};

struct Instruction {
  const InstructionKind* kind;
  Operands operands;
};

// Null for an instruction that no board has.
const InstructionKind* FindInstruction(wire::Instruction opcode);
const InstructionKind* FindInstruction(std::string_view name);

}  // namespace torusdrive::engine
