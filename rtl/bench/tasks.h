// Seeded work for the test bench. Words at the ends of their range are common in it.
#pragma once

#include <random>
#include <vector>

#include "rtl/sim/packets.h"

namespace torusdrive::rtl {

class TaskMaker {
 public:
  TaskMaker(const CoreSpec& spec, uint64_t seed) : spec_(spec), random_(seed) {}

  // Of an operation below load.
  Task One(CoreOperation operation, unsigned slot, const Ring& ring);
  // Loads accumulators, takes `steps` steps of this shape on each with random rotations, and stores them.
  // With `choice`, the copy that a CMux rotates is loaded with other words.
  std::vector<Task> Rotation(const Ring& ring, const StepWord& shape, size_t steps, unsigned accumulators = 1,
                             bool choice = false);
  // A shape that the core takes.
  StepWord AnyShape(const Ring& ring);

  uint64_t Below(uint64_t bound) { return random_() % bound; }

 private:
  std::vector<Polynomial> Residues(const Ring& ring, size_t count);
  Polynomial Torus(const Ring& ring, const StepWord& shape);

  const CoreSpec& spec_;
  std::mt19937_64 random_;
};

}  // namespace torusdrive::rtl
