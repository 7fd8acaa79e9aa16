#include "rtl/sim/packets.h"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace torusdrive::rtl {
namespace {

using Op = CoreOperation;

bool TakesOneBeat(Op operation) {
  return operation == Op::kMonomial || operation == Op::kStep || operation == Op::kStore;
}

bool IsPointwise(Op operation) { return operation >= Op::kMultiply && operation <= Op::kRound; }

uint64_t Encode(const StepWord& word) {
  return word.rotations[0] | uint64_t{word.rotations[1]} << 16 | uint64_t{word.base_log} << 32 |
         uint64_t{word.levels} << 40 | uint64_t{word.glwe_dimension} << 48 | uint64_t{word.wide} << 52 |
         uint64_t{word.unrolled} << 53 | uint64_t{word.keeps_key} << 54;
}

// The rows of a key that a core transforms together, each as level · (k + 1) + polynomial. -1 is a row of
// zeros.
std::vector<std::vector<int>> RowGroups(const CoreSpec& spec, int columns, int levels) {
  std::vector<std::vector<int>> groups;
  if (spec.batch != 0) {
    for (int row = 0; row < columns * levels; ++row) groups.push_back({row});
  } else if (spec.step == StepKind::kFhew) {
    for (int r = 0; r < columns; ++r) groups.push_back({r, columns + r, 2 * columns + r, 3 * columns + r});
  } else if (spec.step == StepKind::kUnit) {
    for (int row = 0; row < 2 * levels; row += 4) {
      const bool whole = row + 2 < 2 * levels;
      groups.push_back({row, row + 1, whole ? row + 2 : -1, whole ? row + 3 : -1});
    }
  } else {
    for (int level = 0; level < levels; ++level) {
      for (int r = 0; r < columns; r += 2)
        groups.push_back({level * columns + r, r + 1 < columns ? level * columns + r + 1 : -1});
    }
  }
  return groups;
}

}  // namespace

Packer::Packer(const CoreSpec& spec, const PortWidths& widths, const Ring& ring)
    : spec_(spec),
      ring_(ring),
      beat_words_(widths[kData] / 64 / spec.polynomials),
      montgomery_(ring.Power(2, spec.montgomery_bits)) {}

Polynomial Packer::Arranged(const Polynomial& words, bool reversed, uint64_t factor) const {
  Polynomial arranged(words.size());
  for (size_t i = 0; i < words.size(); ++i)
    arranged[reversed ? ring_.Reversed(i) : i] = factor == 1 ? words[i] : ring_.Multiply(words[i], factor);
  return arranged;
}

Polynomial Packer::Coefficients(const Polynomial& words, uint64_t factor) const {
  return Arranged(words, spec_.coefficient_order == Order::kBitReversed, factor);
}

Polynomial Packer::Spectrum(const Polynomial& words, uint64_t factor) const {
  return Arranged(words, spec_.spectrum_order == Order::kNatural, factor);
}

Polynomial Packer::Accumulator(const Polynomial& words) const {
  return spec_.step == StepKind::kFhew ? Spectrum(words) : Coefficients(words);
}

std::vector<uint64_t> Packer::Interleaved(const std::vector<Polynomial>& polynomials) const {
  std::vector<uint64_t> words;
  words.reserve(polynomials.size() * ring_.size());
  for (size_t at = 0; at < ring_.size(); at += beat_words_) {
    for (const Polynomial& polynomial : polynomials)
      words.insert(words.end(), polynomial.data() + at, polynomial.data() + at + beat_words_);
  }
  return words;
}

std::vector<uint64_t> Packer::Key(const Task& task) const {
  const StepWord& word = task.word;
  const size_t columns = word.Columns(), rows = columns * word.levels;
  const uint64_t factor = ring_.Multiply(montgomery_, spec_.inverse_scales ? ring_.size() : 1);
  std::vector<uint64_t> key;
  for (const std::vector<int>& group : RowGroups(spec_, static_cast<int>(columns), word.levels)) {
    std::vector<Polynomial> together;
    for (size_t column = 0; column < columns + columns % 2; ++column) {
      for (size_t term = 0; term < word.Terms(); ++term) {
        for (const int row : group) {
          together.push_back(row < 0 || column == columns
                                 ? Polynomial(ring_.size())
                                 : Spectrum(task.operands[(term * rows + row) * columns + column], factor));
        }
      }
    }
    const std::vector<uint64_t> words = Interleaved(together);
    key.insert(key.end(), words.begin(), words.end());
  }
  return key;
}

void Packer::Check(const Task& task) const {
  const Op operation = task.operation;
  const StepWord& word = task.word;
  const auto require = [&](bool holds, const char* what) {
    if (holds) return;
    throw std::invalid_argument("the core " + spec_.top + " cannot take this " +
                                kCoreOperationNames[static_cast<size_t>(operation)] + ": " + what);
  };
  const auto check = [&](const std::vector<Polynomial>& polynomials, size_t count, bool residues) {
    require(polynomials.size() == count, "it has the wrong number of polynomials");
    for (const Polynomial& words : polynomials) {
      require(words.size() == ring_.size(), "a polynomial does not have N words");
      require(!residues || *std::max_element(words.begin(), words.end()) < ring_.modulus,
              "a word is not below q");
    }
  };
  require(operation >= Op::kLoad ? spec_.step != StepKind::kNone : spec_.operations.count(operation) != 0,
          "it does not have that operation");
  require(operation != Op::kRound || ring_.bits() < 64, "q is not below 2^63");
  check(task.data, TakesOneBeat(operation) ? 0 : spec_.polynomials,
        operation != Op::kLoad || spec_.step == StepKind::kFhew);
  if (operation != Op::kStep)
    return check(task.operands, IsPointwise(operation) ? spec_.polynomials : 0, operation != Op::kRound);

  if (spec_.batch == 0 || !task.operands.empty())
    check(task.operands, word.Terms() * word.levels * word.Columns() * word.Columns(), true);
  require(task.slot < std::max(spec_.batch, 1U), "it has no such accumulator");
  require(!word.keeps_key || spec_.batch != 0, "it does not keep keys");
  require(word.levels <= spec_.max_levels, "it has no room for so many levels");
  require(!word.unrolled || spec_.unrolling == 2, "it does not unroll");
  require(!word.wide || spec_.torus_bits == 64, "it does not have the 64-bit torus");
  const size_t pairs = std::min<size_t>(8, size_t{1} << (spec_.max_log_n - ring_.log_n));
  require(word.glwe_dimension >= 1 && word.Columns() <= (spec_.step == StepKind::kCmux ? 2 * pairs : 2),
          "it has no room for that k");
  require(spec_.step == StepKind::kFhew ? word.levels == 4 && word.base_log == spec_.digit_bits
                                        : word.levels >= 1 && word.base_log >= 1 && word.base_log < 32 &&
                                              word.levels * word.base_log < (word.wide ? 64 : 32),
          "it does not have that gadget");
  require(word.base_log <= ring_.bits(), "a digit may be larger than q");
}

Packet Packer::Pack(const Task& task) const {
  Check(task);
  const Op operation = task.operation;
  const size_t beat = beat_words_ * spec_.polynomials;
  Packet packet{task.slot << 8 | static_cast<unsigned>(operation) << 4 | ring_.log_n,
                {},
                {},
                operation == Op::kLoad || operation == Op::kStep ? beat : ring_.size() * spec_.polynomials};
  if (TakesOneBeat(operation)) {
    packet.data.resize(beat);
    packet.data[0] = Encode(task.word);
  } else {
    std::vector<Polynomial> data = task.data;
    for (Polynomial& words : data) {
      if (operation == Op::kForward) words = Coefficients(words);
      if (operation == Op::kInverse) words = Spectrum(words);
      if (operation == Op::kLoad) words = Accumulator(words);
    }
    packet.data = Interleaved(data);
  }
  if (!task.operands.empty())
    packet.operands = operation == Op::kStep ? Key(task) : Interleaved(task.operands);
  return packet;
}

std::vector<uint64_t> Packer::PackResults(Op operation, const std::vector<Polynomial>& results) const {
  std::vector<Polynomial> arranged = results;
  for (Polynomial& words : arranged) {
    if (operation == Op::kForward) words = Spectrum(words);
    if (operation == Op::kInverse)
      words = Coefficients(words, spec_.inverse_scales ? ring_.Invert(ring_.size()) : 1);
    if (operation == Op::kMonomial) words = Spectrum(words, montgomery_);
    if (operation == Op::kStore) words = Accumulator(words);
  }
  return Interleaved(arranged);
}

std::vector<Polynomial> Packer::Unpack(Op operation, const std::vector<uint64_t>& words) const {
  std::vector<Polynomial> results(spec_.polynomials);
  for (size_t at = 0; at < words.size(); at += beat_words_) {
    Polynomial& result = results[at / beat_words_ % results.size()];
    result.insert(result.end(), words.data() + at, words.data() + at + beat_words_);
  }
  for (Polynomial& result : results) {
    if (operation == Op::kForward) result = Spectrum(result);
    if (operation == Op::kInverse) result = Coefficients(result, spec_.inverse_scales ? ring_.size() : 1);
    if (operation == Op::kStore) result = Accumulator(result);
  }
  return results;
}

}  // namespace torusdrive::rtl
