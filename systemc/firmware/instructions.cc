#include "systemc/firmware/instructions.h"

namespace torusdrive::firmware {
namespace {

using Code = hal::Operation::Code;

// Those in main memory. A register that is updated is reached twice.
uint32_t OperandsOf(const wire::InstructionKind& kind) {
  uint32_t count = 0;
  for (const Role role : kind.roles) {
    count += wire::Reads(role) + wire::Writes(role) + (role == Role::kTestVector || role == Role::kTable);
  }
  return count;
}

}  // namespace

Task TaskOf(const Instruction& instruction, const Shape& shape) {
  const Operands& operands = instruction.operands;
  Task task{Task::Kind::kOperation, {}, OperandsOf(*instruction.kind)};
  task.operation.shape = shape;
  // `more` counts what it reaches besides its registers: the result, a column, the accumulator or selectors.
  const auto copy = [&](uint32_t more = 0) {
    task.kind = Task::Kind::kCopy;
    task.operands += more;
    return task;
  };
  const auto operate = [&](Code code, uint64_t count = 0, uint32_t more = 0) {
    task.operation.code = code;
    task.operation.count = count;
    task.operands += more;
    return task;
  };
  const auto linear = [&](uint8_t steps, uint64_t scalar = 0) {
    task.operation.steps = steps;
    task.operation.scalar = scalar;
    return operate(Code::kLinear);
  };

  switch (instruction.kind->opcode) {
    case Op::kReturn:
    case Op::kMove:
    case Op::kPush:
    case Op::kPop:
      return copy();
    case Op::kEmit:
    case Op::kFetch:
    case Op::kPack:  // The sample waits with the others of its pack.
      return copy(1);
    case Op::kHomAdd:
      return linear(hal::kAdd);
    case Op::kHomSub:
      return linear(hal::kSubtract);
    case Op::kHomIntMult:
      return linear(hal::kScale, operands[1]);
    case Op::kConst:
      return linear(hal::kZero | hal::kAddToBody, operands[1]);
    case Op::kHomAddConst:
      return linear(hal::kAddToBody, operands[1]);
    case Op::kBootstrap:
      return operate(Code::kBootstrap);
    case Op::kUnpack:
      return operate(Code::kUnpack);
    case Op::kBlindRotate:
      return operate(Code::kBlindRotate, 0, 1);
    case Op::kExtract:
      task.operation.scalar = operands[1];
      return operate(Code::kExtract, 0, 1);
    case Op::kCircuitBootstrap:
      return operate(Code::kCircuitBootstrap, operands[3], 1);
    case Op::kLookup:
      return operate(Code::kLookUp, operands[2], static_cast<uint32_t>(operands[2]));
    default:
      // `while`, `end`, `stop` and `packed` only steer the firmware.
      task.kind = Task::Kind::kNothing;
      return task;
  }
}

}  // namespace torusdrive::firmware
