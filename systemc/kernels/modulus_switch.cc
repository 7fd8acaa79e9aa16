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

}  // namespace torusdrive::kernels
