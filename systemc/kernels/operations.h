// The module processor's operations (the paper's Table 1), as plain functions.
//
// Outputs come first. Buffers need no special alignment. An element-wise output may be one of the inputs
// of its own type; other buffers must not overlap. Inputs modulo p may be any 64-bit words, and outputs
// are below p. An unsupported N, gadget or shape throws std::invalid_argument before anything is written.
//
// With `rows` = shape.GgswRows(), one CMux by the rotation a is:
//
//   RingRot each polynomial of acc by a, then Sub32 acc             -> u32[k + 1][N]
//   Decompose all (k + 1) N words at once, ForwardNtt each digit    -> u64[rows][N]
//   for each c in 0..k: the sum over r of digits[r] * ggsw[r][c], by MulMod64 and AddMod64,
//                       then InverseNtt, LiftToTorus, and Add32 to acc[c]
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "systemc/kernels/shape.h"
#include "systemc/kernels/thread_pool.h"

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
void Decompose(uint64_t* digits, const uint32_t* in, size_t count, uint32_t base_log, uint32_t levels);

// Centres each residue in (-p/2, p/2), and wraps it to 32 bits.
void LiftToTorus(uint32_t* out, const uint64_t* in, size_t count);

// ADD32_ACC and ADD32_VR, which differ only in where their operands live.
void Add32(uint32_t* out, const uint32_t* a, const uint32_t* b, size_t count);

// SUB32_ACC and SUB32_VR: out = a - b.
void Sub32(uint32_t* out, const uint32_t* a, const uint32_t* b, size_t count);

// INT_MULT32. A negative factor is its two's complement.
void IntMult32(uint32_t* out, const uint32_t* in, uint32_t factor, size_t count);

// RING_ROT: out = in * X^exponent modulo X^N + 1. The exponent counts modulo 2N, so 2N - b rotates by -b.
void RingRot(uint32_t* out, const uint32_t* in, size_t N, uint32_t exponent);

// VECTOR_ROT: out[(i + shift) % count] = in[i].
void VectorRot(uint32_t* out, const uint32_t* in, size_t count, size_t shift);

// Rounds each torus word to a rotation in [0, 2N), as tfhe-rs's standard modulus switch does.
void ModulusSwitch(uint32_t* out, const uint32_t* in, size_t count, size_t N);

// SAMPLE_EXT: the accumulator's constant coefficient, as a sample of shape.ExtractedWords().
void SampleExtract(uint32_t* out, const uint32_t* accumulator, const Shape& shape);

// KEY_SWITCH: from shape.ExtractedWords() to shape.SampleWords().
void KeySwitch(uint32_t* out, const uint32_t* extracted, const uint32_t* ksk, const Shape& shape,
               ThreadPool& pool);

// One key switch of a batch: the arguments of KeySwitch.
struct KeySwitchLane {
  uint32_t* out;
  const uint32_t* extracted;
};

// KeySwitch on each of up to kMaxLanes lanes, in one sweep over the key.
void KeySwitchMany(const std::vector<KeySwitchLane>& lanes, const uint32_t* ksk, const Shape& shape,
                   ThreadPool& pool);

}  // namespace torusdrive::kernels
