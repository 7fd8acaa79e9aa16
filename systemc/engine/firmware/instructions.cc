#include "systemc/engine/firmware/instructions.h"

#include "systemc/engine/firmware/bootstrap.h"
#include "systemc/engine/firmware/run.h"

namespace torusdrive::engine {
namespace {

using Code = Operation::Code;

void Fetch(Run& run, uint64_t id, Address to) {
  run.job.Move(Place::MainMemory(run.Source(id).address()), Place::Cache(to), run.sample_bytes);
}

void StoreFirstSample(Run& run, uint64_t id) {
  run.job.Move(Place::Cache(run.at.first_sample), Place::MainMemory(run.Target(id).address()),
               run.sample_bytes);
}

void Return(Run& run, const Operands& operands) { Fetch(run, operands[0], run.at.first_sample); }

void Move(Run& run, const Operands& operands) {
  const Pin from = run.Source(operands[1]);
  run.job.Move(Place::MainMemory(from.address()), Place::MainMemory(run.Target(operands[0]).address()),
               run.sample_bytes);
}

void PushSample(Run& run, const Operands& operands) {
  run.job.ChargeTransfer("push",
                         run.job.ports.stack.Send(Push{run.Source(operands[0]).address(), run.sample_bytes}));
}

void PopSample(Run& run, const Operands& operands) {
  run.job.ChargeTransfer("pop",
                         run.job.ports.stack.Send(Pop{run.Target(operands[0]).address(), run.sample_bytes}));
}

void BootstrapSample(Run& run, const Operands& operands) {
  Fetch(run, operands[1], run.at.first_sample);
  Bootstrap(run.job, run.bkntt, run.ksk, run.TestVector(operands[0]));
  StoreFirstSample(run, operands[1]);
}

template <Code code>
void Combine(Run& run, const Operands& operands) {
  const CacheLayout& at = run.at;
  Fetch(run, operands[0], at.first_sample);
  Fetch(run, operands[1], at.second_sample);
  run.job.Operate(
      {code, run.shape, run.shape.SampleWords(), at.first_sample, at.first_sample, at.second_sample});
  StoreFirstSample(run, operands[0]);
}

void HomIntMult(Run& run, const Operands& operands) {
  const Address sample = run.at.first_sample;
  Fetch(run, operands[0], sample);
  run.job.Operate({Code::kIntMult32, run.shape, run.shape.SampleWords(), sample, sample, 0,
                   static_cast<uint32_t>(operands[1])});
  StoreFirstSample(run, operands[0]);
}

using Op = wire::Instruction;
constexpr InstructionKind kInstructions[] = {
    {Op::kReturn, "return", {Role::kSource}, 0, Return},
    {Op::kMove, "move", {Role::kTarget, Role::kSource}, 0, Move},
    {Op::kPush, "push", {Role::kSource}, +1, PushSample},
    {Op::kPop, "pop", {Role::kTarget}, -1, PopSample},
    {Op::kBootstrap, "bootstrap", {Role::kTestVector, Role::kSourceAndTarget}, 0, BootstrapSample},
    {Op::kHomAdd, "homadd", {Role::kSourceAndTarget, Role::kSource}, 0, Combine<Code::kAdd32Vr>},
    {Op::kHomSub, "homsub", {Role::kSourceAndTarget, Role::kSource}, 0, Combine<Code::kSub32Vr>},
    {Op::kHomIntMult, "homintmult", {Role::kSourceAndTarget, Role::kImmediate}, 0, HomIntMult},
};

}  // namespace

const InstructionKind* FindInstruction(wire::Instruction opcode) {
  for (const InstructionKind& kind : kInstructions) {
    if (kind.opcode == opcode) return &kind;
  }
  return nullptr;
}

const InstructionKind* FindInstruction(std::string_view name) {
  for (const InstructionKind& kind : kInstructions) {
    if (kind.name == name) return &kind;
  }
  return nullptr;
}

}  // namespace torusdrive::engine
