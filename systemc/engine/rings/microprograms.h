// The ring instructions that compute, each as streams of residues.
#pragma once

#include <array>

#include "systemc/engine/blocks/ring_unit.h"
#include "systemc/engine/firmware/instructions.h"
#include "systemc/engine/firmware/job.h"
#include "systemc/engine/rings/shapes.h"

namespace torusdrive::engine {

// A ring register's words, or room for them.
struct Residues {
  uint64_t* words = nullptr;
  RingShape shape{};

  // Those modulo one prime of the basis.
  uint64_t* operator[](unsigned modulus) const {
    return words + (size_t{1} << shape.log_n) * __builtin_popcount(shape.basis & ((1U << modulus) - 1));
  }
};
using Sources = std::array<Residues, kMaxOperands>;

class Microprograms {
 public:
  Microprograms(Job& job, const std::vector<rtl::Ring>& tower);

  // The survey has checked the shapes. The target may be where a source is.
  void Execute(const Instruction& instruction, const Residues& target, Sources sources);

  uint64_t Modulus(unsigned number) const { return unit_.tower[number]->modulus; }

 private:
  using Op = kernels::ResidueOp;

  // Streams task(j) for each modulus j of the basis. A task without a ring gets that of j.
  template <typename Task>
  void Stream(Op op, uint32_t basis, const Task& task);
  void Apply(Op op, uint32_t basis, const Residues& out, const Residues& a, const Residues& b = {},
             uint64_t scalar = 0);
  template <typename Factor>
  void Scale(uint32_t basis, const Residues& out, const Residues& a, const Factor& factor);
  void Lift(Op op, uint32_t basis, const Residues& out, const uint64_t* words, unsigned from);

  void Eliminate(const Residues& out, const Residues& a, unsigned gone, uint32_t others);
  void Convert(const Residues& out, const Residues& a);
  void Round(const Residues& out, const Residues& a);
  void Rescale(const Residues& out, const Residues& a, uint64_t plain_modulus);
  void Digit(const Residues& out, const Residues& a, unsigned digit);

  // One of three towers of scratch, or with 3, one more residue.
  Residues Scratch(unsigned which, uint32_t basis) const;
  const kernels::PrimeRing& Ring(unsigned number) const { return *unit_.tower[number]; }

  Job& job_;
  SetTower unit_;
  unsigned log_n_ = 0;  // Of the present streams.
  std::vector<kernels::ResidueTask> tasks_;
};

// The part of a source that an instruction reads.
uint32_t BasisRead(const Instruction& instruction, const RingShape& source, const RingShape& target);

}  // namespace torusdrive::engine
