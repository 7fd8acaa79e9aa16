#include "systemc/kernels/packs.h"

#include <algorithm>
#include <stdexcept>

#include "systemc/kernels/checks.h"
#include "systemc/kernels/operations.h"

namespace torusdrive::kernels {
namespace {

// The bits of a stored word.
unsigned BitsOf(const Shape& shape) {
  CheckShape(shape, 64);
  if (!shape.CanCompress()) throw std::invalid_argument("this is not a shape of compression keys");
  return shape.LogN() + 1;
}

// The top bits of a word, rounded to the nearest.
uint64_t Top(uint64_t word, unsigned bits) { return (word + (uint64_t{1} << (63 - bits))) >> (64 - bits); }

// Each sample as a ring sample that has its message in the constant coefficient.
std::vector<uint64_t> SwitchToRing(const uint64_t* samples, size_t count, const uint64_t* key,
                                   const Shape& shape, ThreadPool& pool) {
  const size_t words = shape.ExtractedWords();
  const unsigned kept = shape.ks_base_log * shape.ks_levels;
  std::vector<uint64_t> masks(count * words), rings(count * shape.PackWords());
  std::vector<KeySwitchLane64> lanes;
  for (size_t i = 0; i < count; ++i) {
    for (size_t at = i * words; at + 1 < (i + 1) * words; ++at)
      masks[at] = Top(samples[at], kept) << (64 - kept);
    lanes.push_back({&rings[i * shape.PackWords()], &masks[i * words]});
  }
  // The key has the form of a KSK whose rows are as long as a ring sample.
  Shape rows = shape;
  rows.n = shape.PackWords() - 1;
  KeySwitchMany(lanes, key, rows, pool);
  for (size_t i = 0; i < count; ++i) lanes[i].out[shape.n] += samples[(i + 1) * words - 1];
  return rings;
}

}  // namespace

void Pack(uint64_t* pack, const uint64_t* samples, size_t count, const uint64_t* key, const Shape& shape,
          ThreadPool& pool) {
  const unsigned bits = BitsOf(shape);
  const size_t size = shape.PackSamples(), words = shape.PackWords();
  const std::vector<uint64_t> rings = SwitchToRing(samples, count, key, shape, pool);
  std::vector<uint64_t> sum(words);
  for (size_t i = 0; i < count; ++i) {
    for (size_t at = 0; at < words; ++at) {
      const uint64_t word = rings[i * words + at];
      const bool wraps = at % size + i >= size;
      sum[at + i - (wraps ? size : 0)] += wraps ? -word : word;
    }
  }
  std::fill_n(pack, shape.PackBytes() / sizeof(uint64_t), 0);
  for (size_t at = 0; at < shape.n + count; ++at) {
    const uint64_t value = Top(sum[at], bits), bit = at * bits;
    pack[bit / 64] |= value << bit % 64;
    if (bit % 64 + bits > 64) pack[bit / 64 + 1] |= value >> (64 - bit % 64);
  }
}

void FromPack(uint64_t* sample, const uint64_t* pack, size_t index, const Shape& shape) {
  const unsigned bits = BitsOf(shape);
  const auto word = [&](size_t at) {
    const size_t bit = at * bits;
    const uint64_t upper = bit % 64 + bits > 64 ? pack[bit / 64 + 1] << (64 - bit % 64) : 0;
    return (pack[bit / 64] >> bit % 64 | upper) << (64 - bits);
  };
  const size_t size = shape.PackSamples();
  std::fill_n(sample, shape.ExtractedWords(), 0);
  for (size_t start = 0; start < shape.n; start += size) {
    for (size_t i = 0; i < size; ++i)
      sample[start + i] = i <= index ? word(start + index - i) : -word(start + size + index - i);
  }
  sample[shape.ExtractedWords() - 1] = word(shape.n + index);
}

std::vector<uint32_t> PackedRotationsOf(const uint64_t* sample, const Shape& shape) {
  const unsigned bits = BitsOf(shape);
  std::vector<uint32_t> rotations(shape.SampleWords());
  for (size_t i = 0; i < shape.n; ++i) rotations[i] = Top(sample[i], bits);
  rotations.back() = Top(sample[shape.ExtractedWords() - 1], bits);
  return rotations;
}

}  // namespace torusdrive::kernels
