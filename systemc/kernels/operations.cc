// Element-wise operations, rotations and sample extraction.
#include "systemc/kernels/operations.h"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "systemc/kernels/checks.h"
#include "systemc/kernels/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "systemc/kernels/operations.cc"
#include <hwy/foreach_target.h>

#include "systemc/kernels/digits-inl.h"
#include "systemc/kernels/modular-inl.h"

HWY_BEFORE_NAMESPACE();
namespace torusdrive::kernels::HWY_NAMESPACE {
namespace {

void MulResidues(uint64_t* out, const uint64_t* a, const uint64_t* b, size_t count) {
  ForEachVector<uint64_t>(count, [=](auto d, size_t i) HWY_ATTR {
    hn::StoreU(MulMod(d, hn::LoadU(d, a + i), hn::LoadU(d, b + i)), d, out + i);
  });
}

void AddResidues(uint64_t* out, const uint64_t* a, const uint64_t* b, size_t count) {
  ForEachVector<uint64_t>(count, [=](auto d, size_t i) HWY_ATTR {
    hn::StoreU(AddMod(d, Reduce(d, hn::LoadU(d, a + i)), Reduce(d, hn::LoadU(d, b + i))), d, out + i);
  });
}

template <typename Word>
void DecomposeWords(uint64_t* digits, const Word* in, size_t count, int base_log, int levels) {
  ForEachVector<uint64_t>(count, [=](auto d, size_t i) HWY_ATTR {
    const hn::Rebind<Word, decltype(d)> words;
    auto rest = RoundForDigits(words, hn::LoadU(words, in + i), base_log * levels);
    for (int level = 0; level < levels; ++level) {
      const auto digit = TakeDigit(hn::RebindToSigned<decltype(words)>(), rest, base_log);
      uint64_t* out = digits + level * count + i;
      if constexpr (kBitsOf<Word> == 64) {
        hn::StoreU(ResidueOf(d, digit), d, out);
      } else {
        hn::StoreU(ResidueOf(d, hn::PromoteTo(hn::RebindToSigned<decltype(d)>(), digit)), d, out);
      }
    }
  });
}

void ScaleResidues(uint64_t* out, const uint64_t* in, size_t count) {
  ForEachVector<uint64_t>(count, [=](auto d, size_t i) HWY_ATTR {
    hn::StoreU(ScaleToTorus(d, Reduce(d, hn::LoadU(d, in + i))), d, out + i);
  });
}

void LiftResidues(uint32_t* out, const uint64_t* in, size_t count) {
  ForEachVector<uint64_t>(count, [=](auto d, size_t i) HWY_ATTR {
    const hn::Rebind<uint32_t, decltype(d)> u32;
    hn::StoreU(hn::TruncateTo(u32, Centre(d, Reduce(d, hn::LoadU(d, in + i)))), u32, out + i);
  });
}

template <typename Word>
void AddWords(Word* out, const Word* a, const Word* b, size_t count) {
  ForEachVector<Word>(count, [=](auto d, size_t i) HWY_ATTR {
    hn::StoreU(hn::Add(hn::LoadU(d, a + i), hn::LoadU(d, b + i)), d, out + i);
  });
}

template <typename Word>
void SubWords(Word* out, const Word* a, const Word* b, size_t count) {
  ForEachVector<Word>(count, [=](auto d, size_t i) HWY_ATTR {
    hn::StoreU(hn::Sub(hn::LoadU(d, a + i), hn::LoadU(d, b + i)), d, out + i);
  });
}

template <typename Word>
void ScaleWords(Word* out, const Word* in, Word factor, size_t count) {
  ForEachVector<Word>(count, [=](auto d, size_t i) HWY_ATTR {
    hn::StoreU(hn::Mul(hn::LoadU(d, in + i), hn::Set(d, factor)), d, out + i);
  });
}

}  // namespace
}  // namespace torusdrive::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace torusdrive::kernels {

void MulMod64(uint64_t* out, const uint64_t* a, const uint64_t* b, size_t count) {
  ACTIVE_KERNEL(MulResidues)(out, a, b, count);
}

void AddMod64(uint64_t* out, const uint64_t* a, const uint64_t* b, size_t count) {
  ACTIVE_KERNEL(AddResidues)(out, a, b, count);
}

template <typename Word>
void Decompose(uint64_t* digits, const Word* in, size_t count, uint32_t base_log, uint32_t levels) {
  CheckGadget(base_log, levels, kBitsOf<Word>);
  ACTIVE_KERNEL(DecomposeWords<Word>)
  (digits, in, count, static_cast<int>(base_log), static_cast<int>(levels));
}

void LiftToTorus(uint32_t* out, const uint64_t* in, size_t count) {
  ACTIVE_KERNEL(LiftResidues)(out, in, count);
}

void LiftToTorus(uint64_t* out, const uint64_t* in, size_t count) {
  ACTIVE_KERNEL(ScaleResidues)(out, in, count);
}

template <typename Word>
void Add(Word* out, const Word* a, const Word* b, size_t count) {
  ACTIVE_KERNEL(AddWords<Word>)(out, a, b, count);
}

template <typename Word>
void Sub(Word* out, const Word* a, const Word* b, size_t count) {
  ACTIVE_KERNEL(SubWords<Word>)(out, a, b, count);
}

template <typename Word>
void IntMult(Word* out, const Word* in, uint64_t factor, size_t count) {
  ACTIVE_KERNEL(ScaleWords<Word>)(out, in, static_cast<Word>(factor), count);
}

template <typename Word>
void RingRot(Word* out, const Word* in, size_t N, uint32_t exponent) {
  CheckRingDegree(N);
  const size_t shift = exponent % N;
  const uint64_t sign = exponent % (2 * N) < N ? 1 : ~uint64_t{0};
  IntMult(out, in + N - shift, -sign, shift);
  IntMult(out + shift, in, sign, N - shift);
}

template <typename Word>
void SampleExtract(Word* out, const Word* accumulator, const Shape& shape, size_t coefficient) {
  CheckShape(shape, kBitsOf<Word>);
  if (coefficient >= shape.N) {
    throw std::invalid_argument("coefficient " + std::to_string(coefficient) +
                                " is not below N = " + std::to_string(shape.N));
  }
  const size_t mask_words = shape.ExtractedWords() - 1;
  for (size_t start = 0; start < mask_words; start += shape.N) {
    const Word* last = accumulator + start + coefficient;
    std::reverse_copy(last - coefficient, last + 1, out + start);
    for (size_t i = coefficient + 1; i < shape.N; ++i) out[start + i] = -last[shape.N - i];
  }
  out[mask_words] = accumulator[mask_words + coefficient];
}

template void Decompose(uint64_t*, const uint32_t*, size_t, uint32_t, uint32_t);
template void Add(uint32_t*, const uint32_t*, const uint32_t*, size_t);
template void Sub(uint32_t*, const uint32_t*, const uint32_t*, size_t);
template void IntMult(uint32_t*, const uint32_t*, uint64_t, size_t);
template void RingRot(uint32_t*, const uint32_t*, size_t, uint32_t);
template void SampleExtract(uint32_t*, const uint32_t*, const Shape&, size_t);

template void Decompose(uint64_t*, const uint64_t*, size_t, uint32_t, uint32_t);
template void Add(uint64_t*, const uint64_t*, const uint64_t*, size_t);
template void Sub(uint64_t*, const uint64_t*, const uint64_t*, size_t);
template void IntMult(uint64_t*, const uint64_t*, uint64_t, size_t);
template void RingRot(uint64_t*, const uint64_t*, size_t, uint32_t);
template void SampleExtract(uint64_t*, const uint64_t*, const Shape&, size_t);

}  // namespace torusdrive::kernels
#endif
