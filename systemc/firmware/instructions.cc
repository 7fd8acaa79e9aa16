#include "systemc/firmware/instructions.h"

namespace torusdrive::firmware {
namespace {

using Code = hal::Operation::Code;
using Kind = Task::Kind;

// How an instruction becomes a task.
struct Recipe {
  Kind kind = Kind::kNothing;
  Code code{};
  uint8_t steps = 0;
  // What it reaches in main memory: its registers, and the result, a column, the accumulator or selectors.
  uint8_t operands = 0;
};

// Its count of operands leaves out the registers, which kRecipes adds.
constexpr Recipe RecipeOf(Op opcode) {
  switch (opcode) {
    case Op::kReturn:
    case Op::kMove:
    case Op::kPush:
    case Op::kPop:
      return {Kind::kCopy};
    case Op::kEmit:
    case Op::kFetch:
    case Op::kPack:  // The sample waits with the others of its pack.
      return {Kind::kCopy, {}, 0, 1};
    case Op::kHomAdd:
      return {Kind::kOperation, Code::kLinear, hal::kAdd};
    case Op::kHomSub:
      return {Kind::kOperation, Code::kLinear, hal::kSubtract};
    case Op::kHomIntMult:
      return {Kind::kOperation, Code::kLinear, hal::kScale};
    case Op::kConst:
      return {Kind::kOperation, Code::kLinear, hal::kZero | hal::kAddToBody};
    case Op::kHomAddConst:
      return {Kind::kOperation, Code::kLinear, hal::kAddToBody};
    case Op::kBootstrap:
      return {Kind::kBootstrap, Code::kBootstrap};
    case Op::kUnpack:
      return {Kind::kBootstrap, Code::kUnpack};
    case Op::kBlindRotate:
      return {Kind::kBootstrap, Code::kBlindRotate, 0, 1};
    case Op::kCircuitBootstrap:
      return {Kind::kBootstrap, Code::kCircuitBootstrap, 0, 1};
    case Op::kExtract:
      return {Kind::kOperation, Code::kExtract, 0, 1};
    case Op::kLookup:
      return {Kind::kOperation, Code::kLookUp};
    default:
      return {};  // `while`, `end`, `stop` and `packed` only steer the firmware.
  }
}

// By opcode.
constexpr auto kRecipes = [] {
  std::array<Recipe, std::size(wire::kInstructions)> recipes{};
  for (const wire::InstructionKind& kind : wire::kInstructions) {
    Recipe& recipe = recipes[static_cast<size_t>(kind.opcode)] = RecipeOf(kind.opcode);
    // A register that is updated is reached twice.
    for (const Role role : kind.roles)
      recipe.operands += wire::Reads(role) + wire::Writes(role) + IsTable(role);
  }
  return recipes;
}();

}  // namespace

[[gnu::hot]] std::unique_ptr<Task> TaskOf(const Instruction& instruction, const Shared<Setting>& setting) {
  const Recipe& recipe = kRecipes[static_cast<size_t>(instruction.kind->opcode)];
  auto task = std::make_unique<Task>(setting);
  task->kind = recipe.kind;
  task->code = recipe.code;
  task->steps = recipe.steps;
  task->operands = recipe.operands;
  if (wire::IsImmediate(instruction.kind->roles[1])) task->scalar = instruction.operands[1];
  if (instruction.Is(Op::kCircuitBootstrap)) task->count = instruction.operands[3];
  if (instruction.Is(Op::kLookup)) {
    task->count = instruction.operands[2];
    task->operands += task->count;
  }
  return task;
}

}  // namespace torusdrive::firmware
