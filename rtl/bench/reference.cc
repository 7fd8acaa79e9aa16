#include "rtl/bench/reference.h"

#include <stdexcept>

namespace torusdrive::rtl {
namespace {

using Op = CoreOperation;

// Value i is the sum of words[j] · root^(i·j), for a root whose order is the number of words.
Polynomial Evaluate(const Ring& ring, const Polynomial& words, uint64_t root) {
  const size_t half = words.size() / 2;
  if (half == 0) return words;
  Polynomial even(half), odd(half), values(words.size());
  for (size_t i = 0; i < half; ++i) even[i] = words[2 * i], odd[i] = words[2 * i + 1];
  even = Evaluate(ring, even, ring.Multiply(root, root));
  odd = Evaluate(ring, odd, ring.Multiply(root, root));
  uint64_t power = 1;
  for (size_t i = 0; i < words.size(); ++i, power = ring.Multiply(power, root))
    values[i] = ring.Add(even[i % half], ring.Multiply(power, odd[i % half]));
  return values;
}

Polynomial Twisted(const Ring& ring, Polynomial words, uint64_t root) {
  uint64_t power = 1;
  for (uint64_t& word : words) word = ring.Multiply(word, power), power = ring.Multiply(power, root);
  return words;
}

Polynomial BitReversed(const Ring& ring, const Polynomial& words) {
  Polynomial reversed(words.size());
  for (size_t i = 0; i < words.size(); ++i) reversed[i] = words[ring.Reversed(i)];
  return reversed;
}

// The transform of X^a - 1.
Polynomial Monomial(const Ring& ring, size_t a) {
  Polynomial words(ring.size());
  words[a % ring.size()] = a / ring.size() % 2 == 0 ? 1 : ring.modulus - 1;
  words[0] = ring.Subtract(words[0], 1);
  return PlainForward(ring, words);
}

uint64_t Pointwise(const Ring& ring, Op operation, uint64_t a, uint64_t b) {
  if (operation == Op::kMultiply) return ring.Multiply(a, b);
  if (operation == Op::kAdd) return ring.Add(a, b);
  if (operation == Op::kSubtract) return ring.Subtract(a, b);
  const uint64_t q = ring.modulus, product = Ring{0, 2 * q, 0}.Multiply(q - 1, a);
  return product < q ? product : product - 2 * q + b;
}

// As docs/reference/protocol.md gives it, for a word whose torus is its top bits.
std::vector<int64_t> TorusDigits(uint64_t word, unsigned base_log, unsigned levels) {
  const unsigned kept = base_log * levels;
  if (kept == 0 || kept > 63) throw std::invalid_argument("a gadget keeps 1 to 63 bits");
  const uint64_t finer = word >> (63 - kept), up = finer & 1;
  uint64_t state = ((finer >> 1) + up) & ((uint64_t{1} << kept) - 1);
  if ((((state - 1) | up << (kept - 1)) & state) >> (kept - 1) != 0) state -= uint64_t{1} << kept;
  std::vector<int64_t> digits(levels);
  for (int64_t& out : digits) {
    const uint64_t digit = state & ((uint64_t{1} << base_log) - 1);
    state = static_cast<int64_t>(state) >> base_log;
    const uint64_t carry = (((digit - 1) | state) & digit) >> (base_log - 1);
    state += carry;
    out = static_cast<int64_t>(digit - (carry << base_log));
  }
  return digits;
}

std::vector<int64_t> FhewDigits(uint64_t word, uint64_t modulus, unsigned base_log, unsigned levels) {
  auto rest = static_cast<int64_t>(word < modulus / 2 ? word : word - modulus);
  const int64_t base = int64_t{1} << base_log;
  std::vector<int64_t> digits(levels);
  for (int64_t& digit : digits) {
    digit = ((rest + base / 2) & (base - 1)) - base / 2;
    rest = (rest - digit) / base;
  }
  return digits;
}

uint64_t Lift(uint64_t residue, uint64_t modulus, bool wide) {
  if (wide)
    return static_cast<uint64_t>(((static_cast<unsigned __int128>(residue) << 64) + modulus / 2) / modulus);
  return (residue > modulus / 2 ? residue - modulus : residue) << 32;
}

}  // namespace

Polynomial PlainForward(const Ring& ring, const Polynomial& coefficients) {
  return BitReversed(ring, Evaluate(ring, Twisted(ring, coefficients, ring.psi), ring.Power(ring.psi, 2)));
}

Polynomial PlainInverse(const Ring& ring, const Polynomial& spectrum) {
  const uint64_t back = ring.Invert(ring.psi);
  return Twisted(ring, Evaluate(ring, BitReversed(ring, spectrum), ring.Power(back, 2)), back);
}

std::vector<Polynomial> Reference::Do(const Ring& ring, const Task& task) {
  const unsigned copy_slots = spec_.batch == 0 ? 16 : 32;
  std::vector<Polynomial> results;
  if (task.operation == Op::kStep) Step(ring, task);
  for (size_t i = 0; i < spec_.polynomials && task.operation != Op::kStep; ++i) {
    const size_t column = task.slot % copy_slots * spec_.polynomials + i;
    if (task.operation == Op::kForward) {
      results.push_back(PlainForward(ring, task.data[i]));
    } else if (task.operation == Op::kInverse) {
      results.push_back(PlainInverse(ring, task.data[i]));
    } else if (task.operation == Op::kMonomial) {
      results.push_back(Monomial(ring, task.word.rotations[0]));
    } else if (task.operation == Op::kLoad) {
      copy_[column] = task.data[i];
      if (task.slot < copy_slots) accumulator_[column] = task.data[i];
    } else if (task.operation == Op::kStore) {
      results.push_back(accumulator_.at(column));
    } else {
      Polynomial& words = results.emplace_back(ring.size());
      for (size_t at = 0; at < ring.size(); ++at)
        words[at] = Pointwise(ring, task.operation, task.data[i][at], task.operands[i][at]);
    }
  }
  return results;
}

// The spectra of one column's digits, by level.
std::vector<Polynomial> Reference::Digits(const Ring& ring, const StepWord& word, size_t column) {
  const size_t n = ring.size();
  Polynomial words = accumulator_.at(column);
  if (spec_.step == StepKind::kFhew) {
    words = PlainInverse(ring, words);
    const uint64_t scale = ring.Invert(n);
    for (uint64_t& coefficient : words) coefficient = ring.Multiply(coefficient, scale);
  } else if (spec_.step == StepKind::kCmux) {
    const Polynomial& copy = copy_.at(column);
    for (size_t i = 0; i < n; ++i) {
      const size_t to = (i + word.rotations[0]) % (2 * n);
      words[to % n] = (to < n ? copy[i] : -copy[i]) - words[to % n];
    }
  }
  std::vector<Polynomial> levels(word.levels, Polynomial(n));
  for (size_t i = 0; i < n; ++i) {
    const std::vector<int64_t> digits = spec_.step == StepKind::kFhew
                                            ? FhewDigits(words[i], ring.modulus, word.base_log, word.levels)
                                            : TorusDigits(words[i], word.base_log, word.levels);
    for (size_t level = 0; level < word.levels; ++level)
      levels[level][i] = digits[level] + (digits[level] < 0 ? ring.modulus : 0);
  }
  for (Polynomial& level : levels) level = PlainForward(ring, level);
  return levels;
}

void Reference::Step(const Ring& ring, const Task& task) {
  const StepWord& word = task.word;
  const size_t n = ring.size(), columns = word.Columns();
  const auto [a, b] = word.rotations;
  const size_t first = task.slot * columns;
  if (!task.operands.empty()) key_ = task.operands;
  std::vector<Polynomial> factors{Polynomial(n, spec_.step == StepKind::kFhew ? n : 1)};
  if (spec_.step == StepKind::kUnit) factors = {Monomial(ring, a)};
  if (word.unrolled) factors = {Monomial(ring, a + b), Monomial(ring, a), Monomial(ring, b)};

  std::vector<std::vector<Polynomial>> digits(columns);
  for (size_t row = 0; row < columns; ++row) digits[row] = Digits(ring, word, first + row);
  std::vector<Polynomial> sums(columns, Polynomial(n));
  for (size_t index = 0; index < key_.size(); ++index) {
    const size_t row = index / columns % columns, level = index / columns / columns % word.levels;
    const Polynomial& factor = factors[index / columns / columns / word.levels];
    Polynomial& sum = sums[index % columns];
    for (size_t i = 0; i < n; ++i)
      sum[i] =
          ring.Add(sum[i], ring.Multiply(ring.Multiply(digits[row][level][i], key_[index][i]), factor[i]));
  }
  for (size_t column = 0; column < columns; ++column) {
    Polynomial& words = accumulator_.at(first + column);
    if (spec_.step == StepKind::kFhew) {
      words = sums[column];
    } else {
      const Polynomial residues = PlainInverse(ring, sums[column]);
      for (size_t i = 0; i < n; ++i) words[i] += Lift(residues[i], ring.modulus, word.wide);
    }
    copy_[first + column] = words;
  }
}

}  // namespace torusdrive::rtl
