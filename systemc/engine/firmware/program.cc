#include "systemc/engine/firmware/program.h"

#include <algorithm>
#include <cstring>

#include "systemc/engine/fault.h"

namespace torusdrive::engine {
namespace {

using wire::Status;

// A fault in the instruction that would come next.
template <typename... Args>
[[noreturn]] void Refuse(const Program& program, Status status, fmt::string_view why, const Args&... args) {
  throw Fault(status, "Instruction {} of {} {}.", program.instructions.size(), program.name,
              fmt::vformat(why, fmt::make_format_args(args...)));
}

Instruction DecodeOne(const Program& program, const std::vector<uint8_t>& bytes, size_t& offset,
                      const Board& board) {
  const size_t left = bytes.size() - offset;
  wire::InstructionHeader header{};
  if (left < sizeof(header)) Refuse(program, Status::kBadProgram, "is cut off after {} bytes", left);
  std::memcpy(&header, &bytes[offset], sizeof(header));

  const auto opcode = static_cast<size_t>(header.opcode);
  Instruction instruction{FindInstruction(header.opcode), {}};
  if (instruction.kind == nullptr || !board.instructions.test(opcode)) {
    Refuse(program, Status::kUnknownInstruction, "has opcode {}, which board {} does not list", opcode,
           board.name);
  }
  const auto& roles = instruction.kind->roles;
  const size_t operands = roles.size() - std::count(roles.begin(), roles.end(), Role::kNone);
  const size_t length = sizeof(header) + operands * sizeof(uint64_t);
  if (header.length != length) {
    Refuse(program, Status::kBadProgram, "has length {}, but {} has {}", header.length,
           instruction.kind->name, length);
  }
  if (header.reserved != 0)
    Refuse(program, Status::kBadProgram, "has {:#x} in a reserved field", header.reserved);
  if (left < length) Refuse(program, Status::kBadProgram, "is cut off after {} bytes", left);

  std::memcpy(instruction.operands.data(), &bytes[offset + sizeof(header)], length - sizeof(header));
  for (size_t i = 0; i < operands; ++i) {
    if (roles[i] != Role::kImmediate && instruction.operands[i] > UINT32_MAX) {
      Refuse(program, Status::kBadProgram, "names register {}, which is not below 2^32",
             instruction.operands[i]);
    }
  }
  offset += length;
  return instruction;
}

}  // namespace

Program DecodeProgram(const std::vector<uint8_t>& bytes, const std::string& name, const Board& board) {
  Program program{name, {}};
  int64_t depth = 0;
  for (size_t offset = 0; offset < bytes.size();) {
    const Instruction instruction = DecodeOne(program, bytes, offset, board);
    depth += instruction.kind->stack_change;
    if (depth < 0) Refuse(program, Status::kStackUnderflow, "pops an empty stack");
    if (depth > board.stack_depth) {
      Refuse(program, Status::kStackOverflow, "pushes onto a full stack of {} samples", board.stack_depth);
    }
    program.deepest_stack = std::max<uint64_t>(program.deepest_stack, depth);

    const bool returns = instruction.kind->opcode == wire::Instruction::kReturn;
    if (returns && offset < bytes.size()) {
      Refuse(program, Status::kBadProgram, "is a return, but {} bytes follow it", bytes.size() - offset);
    }
    if (!returns && offset == bytes.size())
      Refuse(program, Status::kBadProgram, "is the last, but is not a return");
    program.instructions.push_back(instruction);
  }
  return program;
}

}  // namespace torusdrive::engine
