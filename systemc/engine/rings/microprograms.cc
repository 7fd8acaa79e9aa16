#include "systemc/engine/rings/microprograms.h"

#include <algorithm>

namespace torusdrive::engine {
namespace {

using Code = wire::Instruction;
using Task = kernels::ResidueTask;

uint64_t ResidueOf(uint64_t operand, uint64_t modulus) {
  const int64_t rest = static_cast<int64_t>(operand) % static_cast<int64_t>(modulus);
  return rest < 0 ? rest + modulus : rest;
}

// Whether each residue of the source is read before its place in the target is written.
bool WorksInPlace(const Instruction& instruction, const RingShape& source, const RingShape& target) {
  return instruction.Is(Code::kRRescale) ||
         (source == target && !instruction.Is(Code::kRAuto) && !instruction.Is(Code::kRDigit));
}

}  // namespace

uint32_t BasisRead(const Instruction& instruction, const RingShape& source, const RingShape& target) {
  if (instruction.Is(Code::kRDigit)) return 1U << instruction.operands[2];
  const bool all =
      instruction.Is(Code::kRConvert) || instruction.Is(Code::kRRound) || instruction.Is(Code::kRRescale);
  return all ? source.basis : target.basis;
}

Microprograms::Microprograms(Job& job, const std::vector<rtl::Ring>& tower) : job_(job), unit_{tower} {
  job.ports.rings.Send(unit_);
}

template <typename MakeTask>
void Microprograms::Stream(Op op, uint32_t basis, const MakeTask& task) {
  tasks_.clear();
  for (const unsigned j : ModuliOf(basis)) {
    tasks_.push_back(task(j));
    if (tasks_.back().ring == nullptr) tasks_.back().ring = &Ring(j);
  }
  if (!tasks_.empty()) job_.Charge(Firmware("set up an operation", false), job_.board.operation_cycles);
  job_.ports.rings.Send(ResidueStream{job_, op, log_n_, tasks_});
}

void Microprograms::Apply(Op op, uint32_t basis, const Residues& out, const Residues& a, const Residues& b,
                          uint64_t scalar) {
  Stream(op, basis, [&](unsigned j) {
    return Task{nullptr, out[j], a[j], b.words == nullptr ? nullptr : b[j], scalar};
  });
}

template <typename Factor>
void Microprograms::Scale(uint32_t basis, const Residues& out, const Residues& a, const Factor& factor) {
  Stream(Op::kScale, basis, [&](unsigned j) { return Task{nullptr, out[j], a[j], nullptr, factor(j)}; });
}

void Microprograms::Lift(Op op, uint32_t basis, const Residues& out, const uint64_t* words, unsigned from) {
  Stream(op, basis, [&](unsigned j) { return Task{nullptr, out[j], words, nullptr, Modulus(from)}; });
}

Residues Microprograms::Scratch(unsigned which, uint32_t basis) const {
  return {unit_.scratch + (which * unit_.tower.size() << Ring(0).log_n), {basis, log_n_}};
}

void Microprograms::Execute(const Instruction& instruction, const Residues& target, Sources sources) {
  log_n_ = target.shape.log_n;
  for (Residues& source : sources) {
    if (source.words != target.words || WorksInPlace(instruction, source.shape, target.shape)) continue;
    uint64_t* copy = Scratch(2, 0).words;
    std::copy_n(source.words, source.shape.Bytes() / sizeof(uint64_t), copy);
    source.words = copy;
  }
  const Residues &a = sources[1], &b = sources[2];
  const uint32_t basis = target.shape.basis;
  const Operands& operands = instruction.operands;
  switch (instruction.kind->opcode) {
    case Code::kRMove:
      return Apply(Op::kCopy, basis, target, a);
    case Code::kRConst:
      return Stream(Op::kFill, basis, [&](unsigned j) {
        return Task{nullptr, target[j], nullptr, nullptr, ResidueOf(operands[1], Modulus(j))};
      });
    case Code::kRAdd:
      return Apply(Op::kAdd, basis, target, a, b);
    case Code::kRSub:
      return Apply(Op::kSubtract, basis, target, a, b);
    case Code::kRMul:
      return Apply(Op::kMultiply, basis, target, a, b);
    case Code::kRMac:
      Apply(Op::kMultiply, basis, Scratch(0, basis), a, b);
      return Apply(Op::kAdd, basis, target, sources[0], Scratch(0, basis));
    case Code::kRScale:
      return Scale(basis, target, a, [&](unsigned j) { return ResidueOf(operands[2], Modulus(j)); });
    case Code::kRNtt:
      return Apply(Op::kForward, basis, target, a);
    case Code::kRIntt:
      return Apply(Op::kInverse, basis, target, a);
    case Code::kRAuto:
      return Apply(Op::kPermute, basis, target, a, {}, operands[2]);
    case Code::kRHalve:
      return Apply(Op::kEvenWords, basis, target, a);
    case Code::kRConvert:
      return Convert(target, a);
    case Code::kRRound:
      return Round(target, a);
    case Code::kRRescale:
      return Rescale(target, a, operands[2]);
    case Code::kRDigit:
      return Digit(target, a, operands[2]);
    default:
      throw std::logic_error("the instruction has no microprogram");
  }
}

// Takes the centred residue modulo one prime from the number, and divides by that prime. Those residues are
// the number's balanced mixed-radix digits, so what is left is the quotient, rounded to the nearest.
void Microprograms::Eliminate(const Residues& out, const Residues& a, unsigned gone, uint32_t others) {
  const Residues digit = Scratch(0, others);
  Lift(Op::kCentredLift, others, digit, a[gone], gone);
  Apply(Op::kSubtract, others, digit, a, digit);
  Scale(others, out, digit, [&](unsigned j) { return Ring(j).Invert(Modulus(gone)); });
}

void Microprograms::Convert(const Residues& out, const Residues& a) {
  const uint32_t fresh = out.shape.basis & ~a.shape.basis;
  Apply(Op::kCopy, out.shape.basis & ~fresh, out, a);
  if (fresh == 0) return;
  const Residues term = Scratch(0, fresh), quotient = Scratch(1, a.shape.basis);
  std::vector<uint64_t> weights(unit_.tower.size(), 1);  // Of the present digit, by modulus.
  uint32_t left = a.shape.basis;
  for (const unsigned i : ModuliOf(a.shape.basis)) {
    const bool first = left == a.shape.basis;
    const Residues& rest = first ? a : quotient;
    Lift(Op::kCentredLift, fresh, first ? out : term, rest[i], i);
    if (!first) {
      Scale(fresh, term, term, [&](unsigned j) { return weights[j]; });
      Apply(Op::kAdd, fresh, out, out, term);
    }
    for (const unsigned j : ModuliOf(fresh)) weights[j] = Ring(j).Multiply(weights[j], Modulus(i));
    left &= left - 1;
    Eliminate(quotient, rest, i, left);
  }
}

void Microprograms::Round(const Residues& out, const Residues& a) {
  const Residues quotient = Scratch(1, a.shape.basis);
  uint32_t left = a.shape.basis;
  for (const unsigned i : ModuliOf(a.shape.basis & ~out.shape.basis)) {
    const Residues& rest = left == a.shape.basis ? a : quotient;
    left &= ~(1U << i);
    Eliminate(left == out.shape.basis ? out : quotient, rest, i, left);
  }
}

void Microprograms::Rescale(const Residues& out, const Residues& a, uint64_t plain_modulus) {
  const uint32_t basis = out.shape.basis, gone = a.shape.basis & ~basis;
  const unsigned last = __builtin_ctz(gone);
  const Residues remainder = Scratch(3, gone), term = Scratch(0, basis);
  Apply(Op::kInverse, gone, remainder, a);
  const std::vector<unsigned> others = ModuliOf(basis);
  const bool rounds =
      plain_modulus == 2 && job_.board.core.value().operations.count(rtl::CoreOperation::kRound) != 0 &&
      std::all_of(others.begin(), others.end(), [&](unsigned j) { return Modulus(j) > Modulus(last); });
  if (rounds) {
    Stream(Op::kRound, basis, [&](unsigned j) {
      return Task{&Ring(last), term[j], remainder.words, nullptr, Modulus(j)};
    });
  } else {
    const bool scales = plain_modulus != 1;
    Scale(scales ? gone : 0, remainder, remainder, [&](unsigned j) { return Ring(j).Invert(plain_modulus); });
    Lift(Op::kCentredLift, basis, term, remainder.words, last);
    Scale(scales ? basis : 0, term, term, [&](unsigned j) { return plain_modulus % Modulus(j); });
  }
  Apply(Op::kForward, basis, term, term);
  Apply(rounds ? Op::kAdd : Op::kSubtract, basis, term, a, term);
  Scale(basis, out, term, [&](unsigned j) { return Ring(j).Invert(Modulus(last)); });
}

void Microprograms::Digit(const Residues& out, const Residues& a, unsigned digit) {
  const uint32_t own = 1U << digit, others = out.shape.basis & ~own;
  const Residues coefficients = Scratch(3, own);
  Apply(Op::kCopy, out.shape.basis & own, out, a);
  Apply(Op::kInverse, others != 0 ? own : 0, coefficients, a);
  Lift(Op::kLift, others, out, coefficients.words, digit);
  Apply(Op::kForward, others, out, out);
}

}  // namespace torusdrive::engine
