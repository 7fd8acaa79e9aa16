// What each operation of the core interface must give, computed plainly. It shares nothing with the kernels.
#pragma once

#include <map>
#include <vector>

#include "rtl/sim/packets.h"

namespace torusdrive::rtl {

// Word i is the polynomial's value at psi^(2·bitreverse(i) + 1).
Polynomial PlainForward(const Ring& ring, const Polynomial& coefficients);
// Its inverse, times N.
Polynomial PlainInverse(const Ring& ring, const Polynomial& spectrum);

class Reference {
 public:
  explicit Reference(const CoreSpec& spec) : spec_(spec) {}

  // The task's results, in the convention of packets.h. A load and a step give none.
  std::vector<Polynomial> Do(const Ring& ring, const Task& task);

 private:
  void Step(const Ring& ring, const Task& task);
  std::vector<Polynomial> Digits(const Ring& ring, const StepWord& word, size_t column);

  const CoreSpec& spec_;
  // By column. A CMux rotates the copy.
  std::map<size_t, Polynomial> accumulator_, copy_;
  std::vector<Polynomial> key_;  // Of the last step.
};

}  // namespace torusdrive::rtl
