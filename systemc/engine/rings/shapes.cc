#include "systemc/engine/rings/shapes.h"

#include "systemc/engine/fault.h"

namespace torusdrive::engine {
namespace {

using wire::Status;
using Op = wire::Instruction;

template <typename... Args>
void Require(bool holds, Status status, fmt::string_view otherwise, const Args&... args) {
  if (!holds) throw Fault(status, otherwise, args...);
}

uint32_t Basis(uint64_t operand, size_t moduli) {
  Require(operand != 0 && operand >> moduli == 0, Status::kBadProgram,
          "The basis {:#x} must have some of the tower's {} moduli, and no others.", operand, moduli);
  return static_cast<uint32_t>(operand);
}

void RequireCovers(const RingShape& source, const RingShape& wanted) {
  Require(source.log_n == wanted.log_n && (wanted.basis & ~source.basis) == 0, Status::kSizeMismatch,
          "It needs the basis {:#x} with N = {}, but a register has {:#x} with N = {}.", wanted.basis,
          1U << wanted.log_n, source.basis, 1U << source.log_n);
}

RingShape Without(const RingShape& shape, uint32_t dropped) {
  RequireCovers(shape, {dropped, shape.log_n});
  Require(dropped != shape.basis, Status::kSizeMismatch, "It would leave no modulus of the basis {:#x}.",
          dropped);
  return {shape.basis & ~dropped, shape.log_n};
}

}  // namespace

std::vector<unsigned> ModuliOf(uint32_t basis) {
  std::vector<unsigned> moduli;
  for (; basis != 0; basis &= basis - 1) moduli.push_back(__builtin_ctz(basis));
  return moduli;
}

void Extend(std::vector<rtl::Ring>& tower, const Operands& operands, const Board& board) {
  const uint64_t log_n = operands[0], modulus = operands[1], psi = operands[2];
  const RingLimits& limits = board.rings;
  Require(tower.size() < limits.moduli && log_n >= limits.least_log_n && log_n <= limits.most_log_n &&
              modulus >> limits.modulus_bits == 0,
          Status::kUnsupportedKeySet,
          "Modulus {} is {} with log2 N = {}, but board {} takes {} moduli of up to {} bits, with log2 N "
          "from {} to {}.",
          tower.size(), modulus, log_n, board.name, limits.moduli, limits.modulus_bits, limits.least_log_n,
          limits.most_log_n);
  const rtl::Ring ring{static_cast<unsigned>(log_n), modulus, psi};
  Require(rtl::IsNttPrime(modulus, ring.log_n), Status::kBadProgram,
          "The modulus {} is not a prime that is 1 modulo {}.", modulus, 2 * ring.size());
  Require(psi < modulus && ring.Power(psi, ring.size()) == modulus - 1, Status::kBadProgram,
          "The root {} does not have the order {} modulo {}.", psi, 2 * ring.size(), modulus);
  for (const rtl::Ring& earlier : tower) {
    Require(earlier.log_n == log_n && earlier.modulus != modulus, Status::kBadProgram,
            "A tower's moduli must differ, and all have one N.");
  }
  tower.push_back(ring);
}

RingShape ShapeOfTarget(const Instruction& instruction, const OperandShapes& shapes,
                        const std::vector<rtl::Ring>& tower, const Board& board) {
  const Operands& operands = instruction.operands;
  const RingShape& a = shapes[1];
  const auto basis = [&](size_t index) { return Basis(operands[index], tower.size()); };
  switch (instruction.kind->opcode) {
    case Op::kRConst:
    case Op::kRFetch:
      return {basis(2), tower[0].log_n};
    case Op::kRMove:
      RequireCovers(a, {basis(2), a.log_n});
      return {basis(2), a.log_n};
    case Op::kRMac:
      RequireCovers(shapes[0], a);
      [[fallthrough]];
    case Op::kRAdd:
    case Op::kRSub:
    case Op::kRMul:
      RequireCovers(shapes[2], a);
      return a;
    case Op::kRAuto:
      Require(operands[2] % 2 == 1 && operands[2] >> (a.log_n + 1) == 0, Status::kBadProgram,
              "The power {} must be odd and below {}.", operands[2], 2U << a.log_n);
      return a;
    case Op::kRConvert:
      return {basis(2), a.log_n};
    case Op::kRRound:
      return Without(a, basis(2));
    case Op::kRRescale: {
      const unsigned last = ModuliOf(a.basis).back();
      Require(operands[2] % tower[last].modulus != 0, Status::kBadProgram,
              "The plaintext modulus {} is a multiple of the modulus that goes.", operands[2]);
      return Without(a, 1U << last);
    }
    case Op::kRDigit:
      Require(operands[2] < tower.size(), Status::kBadProgram, "The tower has no modulus {}.", operands[2]);
      RequireCovers(a, {1U << operands[2], a.log_n});
      return {basis(3), a.log_n};
    case Op::kRHalve:
      Require(a.log_n > board.rings.least_log_n, Status::kUnsupportedKeySet, "Board {} takes no N below {}.",
              board.name, 1U << a.log_n);
      return {a.basis, a.log_n - 1};
    default:
      return a;
  }
}

}  // namespace torusdrive::engine
