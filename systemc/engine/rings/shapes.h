// What a ring register holds, and what each instruction makes of it.
#pragma once

#include <cstdint>
#include <vector>

#include "rtl/sim/ring.h"
#include "systemc/engine/board.h"
#include "systemc/engine/firmware/program.h"

namespace torusdrive::engine {

// Residues modulo some primes of the tower, in the tower's order.
struct RingShape {
  uint32_t basis = 0;  // A bit for each.
  unsigned log_n = 0;

  unsigned Residues() const { return __builtin_popcount(basis); }
  uint64_t ResidueBytes() const { return sizeof(uint64_t) << log_n; }
  uint64_t Bytes() const { return Residues() * ResidueBytes(); }
  bool operator==(const RingShape& other) const { return basis == other.basis && log_n == other.log_n; }
};

// The numbers of a basis's moduli, in order.
std::vector<unsigned> ModuliOf(uint32_t basis);

// Of each operand that is a register. For a target, it is the shape that the register gets.
using OperandShapes = std::array<RingShape, kMaxOperands>;

// Adds a `ring` instruction's modulus. Throws Unsupported Key Set or Bad Program.
void Extend(std::vector<rtl::Ring>& tower, const Operands& operands, const Board& board);

// `shapes` has those of the sources. Throws Bad Program or Size Mismatch.
RingShape ShapeOfTarget(const Instruction& instruction, const OperandShapes& shapes,
                        const std::vector<rtl::Ring>& tower, const Board& board);

}  // namespace torusdrive::engine
