#include "rtl/bench/tasks.h"

#include <algorithm>

namespace torusdrive::rtl {

using Op = CoreOperation;

std::vector<Polynomial> TaskMaker::Residues(const Ring& ring, size_t count) {
  const uint64_t q = ring.modulus, edges[] = {0, 1, q - 1, q - 1, q / 2, q / 2 + 1};
  std::vector<Polynomial> polynomials(count, Polynomial(ring.size()));
  for (Polynomial& words : polynomials) {
    const uint64_t edge_eighths = Below(4) == 0 ? 7 : 1;
    for (uint64_t& word : words) word = Below(8) < edge_eighths ? edges[Below(std::size(edges))] : Below(q);
  }
  return polynomials;
}

// Many words are 0, or have digits of exactly half the base, or lie beside half of the torus.
Polynomial TaskMaker::Torus(const Ring& ring, const StepWord& shape) {
  const uint64_t mask = shape.wide ? ~uint64_t{0} : ~uint64_t{0} << 32, half = uint64_t{1} << 63;
  Polynomial words(ring.size());
  for (uint64_t& word : words) {
    const uint64_t edges[] = {0, 0, half, half >> Below(shape.levels) * shape.base_log,
                              half + (Below(5) - 2) * (half >> shape.levels * shape.base_log)};
    word = (Below(2) == 0 ? edges[Below(std::size(edges))] : random_()) & mask;
  }
  return words;
}

Task TaskMaker::One(Op operation, unsigned slot, const Ring& ring) {
  Task task{operation, slot};
  if (operation == Op::kMonomial) {
    task.word.rotations[0] = Below(2 * ring.size());
    return task;
  }
  task.data = Residues(ring, spec_.polynomials);
  if (operation >= Op::kMultiply) task.operands = Residues(ring, spec_.polynomials);
  return task;
}

StepWord TaskMaker::AnyShape(const Ring& ring) {
  StepWord shape;
  if (spec_.step == StepKind::kFhew) {
    shape.base_log = spec_.digit_bits;
    shape.levels = 4;
    return shape;
  }
  shape.wide = spec_.torus_bits == 64 && Below(2) == 0;
  shape.unrolled = spec_.unrolling == 2 && Below(2) == 0;
  shape.levels = 1 + Below(spec_.batch == 0 ? 5 : spec_.max_levels);
  shape.base_log = 1 + Below(std::min({31U, (shape.wide ? 63U : 31U) / shape.levels, ring.bits()}));
  if (spec_.step == StepKind::kCmux)
    shape.glwe_dimension = 1 + Below(std::min(4U, (2U << (spec_.max_log_n - ring.log_n)) - 1));
  return shape;
}

std::vector<Task> TaskMaker::Rotation(const Ring& ring, const StepWord& shape, size_t steps,
                                      unsigned accumulators, bool choice) {
  const size_t columns = accumulators * shape.Columns();
  const unsigned groups = (columns + spec_.polynomials - 1) / spec_.polynomials;
  std::vector<Task> tasks;
  for (unsigned load = 0; load < (choice ? 2 : 1) * groups; ++load) {
    Task& task = tasks.emplace_back(Task{Op::kLoad, load / groups * 16 + load % groups});
    for (size_t i = 0; i < spec_.polynomials; ++i) {
      const bool padding = load % groups * spec_.polynomials + i >= columns;
      task.data.push_back(padding                         ? Polynomial(ring.size())
                          : spec_.step == StepKind::kFhew ? Residues(ring, 1)[0]
                                                          : Torus(ring, shape));
    }
  }
  const size_t key = shape.Terms() * shape.levels * shape.Columns() * shape.Columns();
  for (size_t step = 0; step < steps; ++step) {
    for (unsigned slot = 0; slot < accumulators; ++slot) {
      Task& task = tasks.emplace_back(Task{Op::kStep, slot, {}, Residues(ring, slot == 0 ? key : 0), shape});
      for (uint16_t& rotation : task.word.rotations) rotation = Below(2 * ring.size());
      task.word.keeps_key = slot + 1 < accumulators;
    }
  }
  for (unsigned group = 0; group < groups; ++group) tasks.push_back({Op::kStore, group});
  return tasks;
}

}  // namespace torusdrive::rtl
