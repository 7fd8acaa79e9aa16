#include "systemc/engine/firmware/program.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "systemc/engine/fault.h"

namespace torusdrive::engine {
namespace {

using wire::Status;
using Op = wire::Instruction;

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

  std::memcpy(instruction.operands.data(), bytes.data() + offset + sizeof(header), length - sizeof(header));
  for (size_t i = 0; i < operands; ++i) {
    if (roles[i] != Role::kImmediate && instruction.operands[i] > UINT32_MAX) {
      Refuse(program, Status::kBadProgram, "names {} {}, which is not below 2^32",
             roles[i] == Role::kColumn ? "column" : "register", instruction.operands[i]);
    }
  }
  offset += length;
  return instruction;
}

// Takes a program's instructions in order, and checks how they fit together.
class Assembly {
 public:
  Assembly(const std::string& name, const Board& board) : program{name, {}}, board_(board) {}

  void Append(Instruction instruction, size_t bytes_after) {
    FollowScheme(instruction);
    FollowStack(instruction);
    FollowLoop(instruction);
    FollowSelectors(instruction);
    const bool ends = instruction.Is(Op::kReturn) || instruction.Is(Op::kStop);
    Require(!ends || bytes_after == 0, "is a {}, but {} bytes follow it", instruction.kind->name,
            bytes_after);
    Require(ends || bytes_after > 0, "is the last, but is not a return or a stop");
    if (ends && loop_) Require(false, "is the last, but the while at {} has no end", loop_->start);
    program.beyond_table_4 |= instruction.kind->opcode > Op::kHomIntMult;
    program.instructions.push_back(instruction);
  }

  Program program;

 private:
  // What held before the open loop.
  struct Loop {
    size_t start;
    int64_t depth;
    uint32_t selectors;
    bool advances = false;
  };

  template <typename... Args>
  void Require(bool holds, fmt::string_view otherwise, const Args&... args) const {
    if (!holds) Refuse(program, Status::kBadProgram, otherwise, args...);
  }

  void FollowScheme(const Instruction& instruction) {
    const std::string_view name = instruction.kind->name;
    if (instruction.Is(Op::kRing)) {
      Require(program.moduli++ == program.instructions.size(), "is a ring, but those must come first");
    } else if (instruction.kind->execute == nullptr) {
      Require(program.moduli > 0, "is {}, but the program does not start with a ring", name);
    } else if (!instruction.Is(Op::kWhile) && !instruction.Is(Op::kEnd) && !instruction.Is(Op::kStop)) {
      Require(program.moduli == 0, "is {}, which a ring program cannot have", name);
    }
  }

  void FollowStack(const Instruction& instruction) {
    depth_ += instruction.kind->stack_change;
    if (depth_ < 0) Refuse(program, Status::kStackUnderflow, "pops an empty stack");
    if (depth_ > board_.stack_depth) {
      Refuse(program, Status::kStackOverflow, "pushes onto a full stack of {} samples", board_.stack_depth);
    }
    program.deepest_stack = std::max<uint64_t>(program.deepest_stack, depth_);
  }

  void FollowLoop(Instruction& instruction) {
    const Operands& operands = instruction.operands;
    if (instruction.Is(Op::kWhile)) {
      Require(!loop_, "is a while inside a loop, but loops do not nest");
      Require(operands[1] != 0 && operands[1] <= UINT32_MAX, "waits for {} samples, outside 1 to 2^32 - 1",
              operands[1]);
      loop_ = Loop{program.instructions.size(), depth_, selectors_};
    } else if (loop_ && instruction.Fetches(program.instructions[loop_->start].operands[0]) > 0) {
      loop_->advances = true;
    } else if (instruction.Is(Op::kEnd)) {
      if (!loop_) Refuse(program, Status::kBadProgram, "is an end with no while");
      const Loop loop = *loop_;
      Instruction& start = program.instructions[loop.start];
      Require(loop.advances, "ends a loop that never fetches from its column {}", start.operands[0]);
      Require(depth_ == loop.depth, "ends a loop that takes the stack from {} samples to {}", loop.depth,
              depth_);
      start.partner = program.instructions.size();
      instruction.partner = loop.start;
      selectors_ = loop.selectors;
      loop_.reset();
    }
  }

  void FollowSelectors(const Instruction& instruction) {
    if (instruction.Is(Op::kCircuitBootstrap)) {
      const uint64_t first = instruction.operands[2], count = instruction.operands[3];
      Require(count >= 1 && count <= wire::kMaxSelectorsAtOnce, "makes {} selectors, outside 1 to {}", count,
              wire::kMaxSelectorsAtOnce);
      Require(first <= wire::kMaxSelectors - count, "makes {} selectors from number {}, but the last is {}",
              count, first, wire::kMaxSelectors - 1);
      selectors_ |= ((1U << count) - 1) << first;
      program.selectors = std::max(program.selectors, first + count);
    } else if (instruction.Is(Op::kLookup)) {
      const uint64_t bits = instruction.operands[2];
      Require(bits >= 1 && bits <= wire::kMaxSelectors, "looks up {} bits, outside 1 to {}", bits,
              wire::kMaxSelectors);
      const unsigned unwritten = __builtin_ctz(~selectors_);
      Require(bits <= unwritten, "reads selector {}, which no circuitbootstrap is sure to have made",
              unwritten);
      program.widest_lookup = std::max(program.widest_lookup, bits);
    }
  }

  const Board& board_;
  int64_t depth_ = 0;
  uint32_t selectors_ = 0;  // A bit for each that has been written.
  std::optional<Loop> loop_;
};

}  // namespace

Program DecodeProgram(const std::vector<uint8_t>& bytes, const std::string& name, const Board& board) {
  Assembly assembly(name, board);
  for (size_t offset = 0; offset < bytes.size();) {
    const Instruction instruction = DecodeOne(assembly.program, bytes, offset, board);
    assembly.Append(instruction, bytes.size() - offset);
  }
  return std::move(assembly.program);
}

}  // namespace torusdrive::engine
