// Puts an operation on polynomials into the words and the order that a core's ports take.
//
// Callers use one convention for every core, that of docs/reference/protocol.md: coefficients are in natural
// order and spectra in bit-reversed order, an inverse transform leaves out 1/N, and a key includes it.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "rtl/sim/core_spec.h"
#include "rtl/sim/harness/ports.h"
#include "rtl/sim/ring.h"

namespace torusdrive::rtl {

// A monomial uses only the first rotation.
struct StepWord {
  std::array<uint16_t, 2> rotations{};
  uint8_t base_log = 0;
  uint8_t levels = 0;
  uint8_t glwe_dimension = 1;
  bool wide = false;
  bool unrolled = false;
  bool keeps_key = false;  // For the next step, which then has no operands.

  size_t Columns() const { return glwe_dimension + 1; }
  size_t Terms() const { return unrolled ? 3 : 1; }
};

struct Task {
  CoreOperation operation;
  // Of the ring. Loads, steps and stores use ring 0. For a load or a store this is the number of the group of
  // polynomials, and for a step that of the accumulator.
  unsigned slot = 0;
  std::vector<Polynomial> data{};  // One for each of the core's polynomials.
  // Likewise, or a step's key by term, level, row and column.
  std::vector<Polynomial> operands{};
  StepWord word{};

  unsigned RingSlot() const { return operation >= CoreOperation::kLoad ? 0 : slot; }
};

struct Packet {
  uint64_t user;
  std::vector<uint64_t> data;
  std::vector<uint64_t> operands;
  size_t result_words;
};

class Packer {
 public:
  Packer(const CoreSpec& spec, const PortWidths& widths, const Ring& ring);

  // Throws std::invalid_argument for a task that the core does not take.
  Packet Pack(const Task& task) const;
  // The words that the core must give for these polynomials. A load and a step give none that count.
  std::vector<uint64_t> PackResults(CoreOperation operation, const std::vector<Polynomial>& results) const;
  // The reverse, for a forward, an inverse, a store or a pointwise operation.
  std::vector<Polynomial> Unpack(CoreOperation operation, const std::vector<uint64_t>& words) const;

  size_t beat_words() const { return beat_words_; }

 private:
  Polynomial Coefficients(const Polynomial& words, uint64_t factor = 1) const;
  Polynomial Spectrum(const Polynomial& words, uint64_t factor = 1) const;
  Polynomial Arranged(const Polynomial& words, bool reversed, uint64_t factor) const;
  Polynomial Accumulator(const Polynomial& words) const;
  std::vector<uint64_t> Interleaved(const std::vector<Polynomial>& polynomials) const;
  std::vector<uint64_t> Key(const Task& task) const;
  void Check(const Task& task) const;

  const CoreSpec& spec_;
  const Ring ring_;
  const size_t beat_words_;  // Of each polynomial.
  const uint64_t montgomery_;
};

}  // namespace torusdrive::rtl
