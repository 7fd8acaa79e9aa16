// The engine's words, as tasks for a core. Null words are zeros.
#pragma once

#include <vector>

#include "rtl/sim/packets.h"
#include "systemc/kernels/shape.h"

namespace torusdrive::engine {

using Tasks = std::vector<rtl::Task>;
using Polynomials = std::vector<rtl::Polynomial>;

class CoreTasks {
 public:
  CoreTasks(const rtl::CoreSpec& spec, const kernels::Shape& shape);

  const rtl::Ring& ring() const { return ring_; }

  // One operation on each of the polynomials, and if it is pointwise, on the operands.
  Tasks Each(rtl::CoreOperation operation, const Polynomials& data, const Polynomials& operands = {}) const;
  // Of an accumulator or, from kCopySlot, of the other choice of a CMux.
  Tasks Loads(const Polynomials& accumulator, unsigned first_slot = 0) const;
  Tasks Stores() const;
  rtl::Task Step(const void* key, uint64_t rotation) const;

  Polynomials Residues(const uint64_t* words, size_t count) const;
  Polynomials ReadAccumulator(const void* words) const;
  void WriteAccumulator(void* words, const Polynomials& accumulator) const;

  static constexpr unsigned kCopySlot = 16;

 private:
  template <typename Word, typename Convert>
  Polynomials Read(const void* words, size_t count, Convert convert) const;

  const size_t width_;  // Polynomials in a packet.
  const kernels::Shape shape_;
  const rtl::Ring ring_;
};

}  // namespace torusdrive::engine
