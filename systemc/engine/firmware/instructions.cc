#include "systemc/engine/firmware/instructions.h"

#include "systemc/engine/firmware/bootstrap.h"
#include "systemc/engine/firmware/lookup.h"
#include "systemc/engine/firmware/machine.h"

namespace torusdrive::engine {
namespace {

using Code = Operation::Code;

void LoadSample(Machine& m, uint64_t id, Address to) {
  m.job.Move(Place::MainMemory(m.Source(id).address()), Place::Cache(to), m.sample_bytes);
}

void StoreFirstSample(Machine& m, uint64_t id) {
  m.job.Move(Place::Cache(m.at.first_sample), Place::MainMemory(m.Target(id).address()), m.sample_bytes);
}

void Return(Machine& m, const Operands& operands) { LoadSample(m, operands[0], m.at.first_sample); }

void Move(Machine& m, const Operands& operands) {
  const Pin from = m.Source(operands[1]);
  m.job.Move(Place::MainMemory(from.address()), Place::MainMemory(m.Target(operands[0]).address()),
             m.sample_bytes);
}

void PushSample(Machine& m, const Operands& operands) {
  m.job.ChargeTransfer(
      "push", m.job.ports.stack.Send(Push{m.Source(operands[0]).address(), m.sample_bytes, m.job.time_only}));
}

void PopSample(Machine& m, const Operands& operands) {
  m.job.ChargeTransfer(
      "pop", m.job.ports.stack.Send(Pop{m.Target(operands[0]).address(), m.sample_bytes, m.job.time_only}));
}

void BootstrapSample(Machine& m, const Operands& operands) {
  LoadSample(m, operands[1], m.at.first_sample);
  Bootstrap(m, m.Table(operands[0]));
  StoreFirstSample(m, operands[1]);
}

template <Code code>
void Combine(Machine& m, const Operands& operands) {
  LoadSample(m, operands[0], m.at.first_sample);
  LoadSample(m, operands[1], m.at.second_sample);
  m.Operate(code, m.parameters.RegisterWords(), m.at.first_sample, m.at.first_sample, m.at.second_sample);
  StoreFirstSample(m, operands[0]);
}

void MultiplyFirstSample(Machine& m, uint64_t factor) {
  m.Operate(Code::kIntMult32, m.parameters.RegisterWords(), m.at.first_sample, m.at.first_sample, 0, factor);
}

// The central processor writes the word beside the body, and the adder takes it from there.
void AddToFirstBody(Machine& m, uint64_t value) {
  const uint64_t bytes = m.parameters.WordBytes();
  const Address body = m.at.first_sample + m.sample_bytes - bytes;
  m.job.Move(Place::Firmware(reinterpret_cast<uint8_t*>(&value)), Place::Cache(m.at.second_sample), bytes);
  m.Operate(Code::kAdd32Vr, 1, body, body, m.at.second_sample);
}

void HomIntMult(Machine& m, const Operands& operands) {
  LoadSample(m, operands[0], m.at.first_sample);
  MultiplyFirstSample(m, operands[1]);
  StoreFirstSample(m, operands[0]);
}

void Const(Machine& m, const Operands& operands) {
  MultiplyFirstSample(m, 0);
  AddToFirstBody(m, operands[1]);
  StoreFirstSample(m, operands[0]);
}

void HomAddConst(Machine& m, const Operands& operands) {
  LoadSample(m, operands[0], m.at.first_sample);
  AddToFirstBody(m, operands[1]);
  StoreFirstSample(m, operands[0]);
}

void Emit(Machine& m, const Operands& operands) {
  const Pin from = m.Source(operands[0]);
  m.job.Move(Place::MainMemory(from.address()), Place::MainMemory(m.NextOfResult()), m.sample_bytes);
}

void Fetch(Machine& m, const Operands& operands) {
  m.NextOfColumn(operands[1], m.Target(operands[0]).address());
}

// Decoding it is all its cost, and the run chooses the next instruction.
void Branch(Machine& /*m*/, const Operands& /*operands*/) {}

void MakeSelectors(Machine& m, const Operands& operands) {
  LoadSample(m, operands[1], m.at.first_sample);
  const Address test_vector = m.Table(operands[0]);
  CircuitBootstrap(m, test_vector, m.Selector(operands[2]), operands[3]);
}

void LookUpSample(Machine& m, const Operands& operands) {
  LookUp(m, m.Table(operands[0]), operands[2]);
  StoreFirstSample(m, operands[1]);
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
    {Op::kConst, "const", {Role::kTarget, Role::kImmediate}, 0, Const},
    {Op::kHomAddConst, "homaddconst", {Role::kSourceAndTarget, Role::kImmediate}, 0, HomAddConst},
    {Op::kEmit, "emit", {Role::kSource}, 0, Emit},
    {Op::kStop, "stop", {}, 0, Branch},
    {Op::kFetch, "fetch", {Role::kTarget, Role::kColumn}, 0, Fetch},
    {Op::kWhile, "while", {Role::kColumn, Role::kImmediate}, 0, Branch},
    {Op::kEnd, "end", {}, 0, Branch},
    {Op::kCircuitBootstrap,
     "circuitbootstrap",
     {Role::kTestVector, Role::kSource, Role::kImmediate, Role::kImmediate},
     0,
     MakeSelectors},
    {Op::kLookup, "lookup", {Role::kTable, Role::kTarget, Role::kImmediate}, 0, LookUpSample},
    // rings/microprograms.cc has what these do.
    {Op::kRing, "ring", {Role::kImmediate, Role::kImmediate, Role::kImmediate}, 0, nullptr},
    {Op::kRMove, "rmove", {Role::kTarget, Role::kSource, Role::kImmediate}, 0, nullptr},
    {Op::kRConst, "rconst", {Role::kTarget, Role::kImmediate, Role::kImmediate}, 0, nullptr},
    {Op::kRFetch, "rfetch", {Role::kTarget, Role::kColumn, Role::kImmediate}, 0, nullptr},
    {Op::kREmit, "remit", {Role::kSource}, 0, nullptr},
    {Op::kRAdd, "radd", {Role::kTarget, Role::kSource, Role::kSource}, 0, nullptr},
    {Op::kRSub, "rsub", {Role::kTarget, Role::kSource, Role::kSource}, 0, nullptr},
    {Op::kRMul, "rmul", {Role::kTarget, Role::kSource, Role::kSource}, 0, nullptr},
    {Op::kRMac, "rmac", {Role::kSourceAndTarget, Role::kSource, Role::kSource}, 0, nullptr},
    {Op::kRScale, "rscale", {Role::kTarget, Role::kSource, Role::kImmediate}, 0, nullptr},
    {Op::kRNtt, "rntt", {Role::kTarget, Role::kSource}, 0, nullptr},
    {Op::kRIntt, "rintt", {Role::kTarget, Role::kSource}, 0, nullptr},
    {Op::kRAuto, "rauto", {Role::kTarget, Role::kSource, Role::kImmediate}, 0, nullptr},
    {Op::kRConvert, "rconvert", {Role::kTarget, Role::kSource, Role::kImmediate}, 0, nullptr},
    {Op::kRRound, "rround", {Role::kTarget, Role::kSource, Role::kImmediate}, 0, nullptr},
    {Op::kRRescale, "rrescale", {Role::kTarget, Role::kSource, Role::kImmediate}, 0, nullptr},
    {Op::kRDigit, "rdigit", {Role::kTarget, Role::kSource, Role::kImmediate, Role::kImmediate}, 0, nullptr},
    {Op::kRHalve, "rhalve", {Role::kTarget, Role::kSource}, 0, nullptr},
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
