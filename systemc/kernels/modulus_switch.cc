// From torus words to rotations.
#include "systemc/kernels/checks.h"
#include "systemc/kernels/operations.h"

namespace torusdrive::kernels {
namespace {

// The bits of a word below its rotation.
template <typename Word>
int DroppedBits(size_t N) {
  CheckRingDegree(N);
  return kBitsOf<Word> - 1 - __builtin_ctzll(N);
}

template <typename Word>
uint32_t Round(Word word, int dropped) {
  return static_cast<uint32_t>((word + (Word{1} << (dropped - 1))) >> dropped);
}

}  // namespace

void ModulusSwitch(uint32_t* out, const uint32_t* in, size_t count, size_t N) {
  const int dropped = DroppedBits<uint32_t>(N);
  for (size_t i = 0; i < count; ++i) out[i] = Round(in[i], dropped);
}

void ModulusSwitch(uint32_t* out, const uint64_t* sample, size_t count, size_t N) {
  const int dropped = DroppedBits<uint64_t>(N);
  if (count == 0) return;
  // Half of a binary key's bits are set, so the body takes half of the mask's rounding errors.
  uint64_t body = sample[count - 1] - (uint64_t{1} << (dropped - 1));
  int64_t odd_parts = 0;
  for (size_t i = 0; i + 1 < count; ++i) {
    out[i] = Round(sample[i], dropped);
    const auto error = static_cast<int64_t>((uint64_t{out[i]} << dropped) - sample[i]);
    body += static_cast<uint64_t>(error / 2);
    odd_parts += error % 2;
  }
  out[count - 1] = Round(body + static_cast<uint64_t>(odd_parts / 2), dropped);
}

template <typename Word>
std::vector<uint32_t> RotationsOf(const Word* sample, const Shape& shape) {
  std::vector<uint32_t> words(shape.Steps() + 1);
  if (shape.IsFhew()) {
    const auto switched = [&](size_t i) { return Round(sample[i], kBitsOf<Word> - kFhewMaskBits); };
    for (size_t i = 0; i < shape.n; ++i) {
      words[2 * i] = switched(i) % kFhewMaskBase;
      words[2 * i + 1] = switched(i) / kFhewMaskBase;
    }
    words.back() = switched(shape.n) * (2 * shape.N >> kFhewMaskBits);
    return words;
  }
  std::vector<uint32_t> rotations(shape.SampleWords());
  ModulusSwitch(rotations.data(), sample, rotations.size(), shape.N);
  if (!shape.unrolled) return rotations;
  for (size_t i = 0; i < shape.Steps(); ++i) words[i] = rotations[2 * i] | rotations[2 * i + 1] << 16;
  words.back() = rotations.back();
  return words;
}

template std::vector<uint32_t> RotationsOf(const uint32_t*, const Shape&);
template std::vector<uint32_t> RotationsOf(const uint64_t*, const Shape&);

}  // namespace torusdrive::kernels
