// The module processor's operations (the paper's Table 1), as plain functions.
//
// Outputs come first. Buffers need no special alignment. An element-wise output may be one of the inputs
// of its own type; other buffers must not overlap. Inputs modulo p may be any 64-bit words, and outputs
// are below p. An unsupported N, gadget or shape throws std::invalid_argument before anything is written.
// `Word` is uint32_t or uint64_t, and a shape's torus_bits must be its width.
//
// With `rows` = shape.GgswRows(), one CMux by the rotation a is:
//
//   RingRot each polynomial of acc by a, then Sub acc               -> word[k + 1][N]
//   Decompose all (k + 1) N words at once, ForwardNtt each digit    -> u64[rows][N]
//   for each c in 0..k: the sum over r of digits[r] * ggsw[r][c], by MulMod64 and AddMod64,
//                       then InverseNtt, LiftToTorus, and Add to acc[c]
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "systemc/kernels/thread_pool.h"
#include "systemc/protocol/shape.h"

namespace torusdrive::kernels {

// NTT: negacyclic and in place. Forward takes natural order to bit-reversed order; inverse goes back and
// leaves out the factor 1/N.
void ForwardNtt(uint64_t* polynomial, size_t N);
void InverseNtt(uint64_t* polynomial, size_t N);

// MULMOD64 and ADDMOD64.
void MulMod64(uint64_t* out, const uint64_t* a, const uint64_t* b, size_t count);
void AddMod64(uint64_t* out, const uint64_t* a, const uint64_t* b, size_t count);

// DECOMP: tfhe-rs's signed decomposition. `digits` is u64[levels][count], least significant level first,
// with each digit in [-2^(base_log - 1), 2^(base_log - 1)] stored modulo p.
template <typename Word>
void Decompose(uint64_t* digits, const Word* in, size_t count, uint32_t base_log, uint32_t levels);

// Centres each residue in (-p/2, p/2), and wraps it to 32 bits.
void LiftToTorus(uint32_t* out, const uint64_t* in, size_t count);
// Scales each residue s to the 64-bit torus: floor((s 2^64 + floor(p/2)) / p).
void LiftToTorus(uint64_t* out, const uint64_t* in, size_t count);

// ADD32_ACC and ADD32_VR, which differ only in where their operands live.
template <typename Word>
void Add(Word* out, const Word* a, const Word* b, size_t count);

// SUB32_ACC and SUB32_VR: out = a - b.
template <typename Word>
void Sub(Word* out, const Word* a, const Word* b, size_t count);

// INT_MULT32. The factor wraps to a word, so a negative one is its two's complement.
template <typename Word>
void IntMult(Word* out, const Word* in, uint64_t factor, size_t count);

// The same under the paper's names.
inline constexpr auto Add32 = Add<uint32_t>;
inline constexpr auto Sub32 = Sub<uint32_t>;
inline constexpr auto IntMult32 = IntMult<uint32_t>;

// RING_ROT: out = in * X^exponent modulo X^N + 1. The exponent counts modulo 2N, so 2N - b rotates by -b.
template <typename Word>
void RingRot(Word* out, const Word* in, size_t N, uint32_t exponent);

// VECTOR_ROT: out[(i + shift) % count] = in[i].
template <typename Word>
void VectorRot(Word* out, const Word* in, size_t count, size_t shift) {
  if (count != 0) std::rotate_copy(in, in + count - shift % count, in + count, out);
}

// Rounds each torus word to a rotation in [0, 2N), as tfhe-rs's standard modulus switch does.
void ModulusSwitch(uint32_t* out, const uint32_t* in, size_t count, size_t N);
// The same for a whole sample on the 64-bit torus. It first centres the body, which is the last word, as
// tfhe-rs's centred binary modulus switch does.
void ModulusSwitch(uint32_t* out, const uint64_t* sample, size_t count, size_t N);

// The modulus switch of a sample of shape.SampleWords(), as one word for each step of its blind rotation, and
// then the body's. With unrolling, a step has its second rotation from bit 16 on. FHEW's has a digit.
template <typename Word>
std::vector<uint32_t> RotationsOf(const Word* sample, const Shape& shape);

// SAMPLE_EXT: one coefficient of the accumulator, as a sample of shape.ExtractedWords(). Throws unless the
// coefficient is below N.
template <typename Word>
void SampleExtract(Word* out, const Word* accumulator, const Shape& shape, size_t coefficient = 0);

// One key switch of a batch: the arguments of KeySwitch.
template <typename Word>
struct KeySwitchLaneOf {
  Word* out;
  const Word* extracted;
};
using KeySwitchLane = KeySwitchLaneOf<uint32_t>;
using KeySwitchLane64 = KeySwitchLaneOf<uint64_t>;

// KeySwitch on each lane. Neighbouring lanes share a sweep over the key.
template <typename Word>
void KeySwitchMany(const std::vector<KeySwitchLaneOf<Word>>& lanes, const Word* ksk, const Shape& shape,
                   ThreadPool& pool);

// KEY_SWITCH: from shape.ExtractedWords() to shape.SampleWords().
template <typename Word>
void KeySwitch(Word* out, const Word* extracted, const Word* ksk, const Shape& shape, ThreadPool& pool) {
  KeySwitchMany<Word>({{out, extracted}}, ksk, shape, pool);
}

// The private key switch of any number of samples, in one sweep over PrvKSKNTT. A lane's `out` is one level
// of a selector, u64[k + 1][k + 1][N]: out[r] = -(the sum of digit d of extracted[i] times key[r][i][d]).
void PrivateKeySwitch(const std::vector<KeySwitchLane64>& lanes, const uint64_t* key, const Shape& shape,
                      ThreadPool& pool, const Checkpoint& checkpoint = {});

}  // namespace torusdrive::kernels
