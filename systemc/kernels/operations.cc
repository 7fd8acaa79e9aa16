// Element-wise operations, rotations and sample extraction.
#include "systemc/kernels/operations.h"

#include <algorithm>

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

void DecomposeWords(uint64_t* digits, const uint32_t* in, size_t count, int base_log, int levels) {
  ForEachVector<uint64_t>(count, [=](auto d, size_t i) HWY_ATTR {
    const hn::Rebind<uint32_t, decltype(d)> u32;
    const hn::RebindToSigned<decltype(u32)> i32;
    const hn::RebindToSigned<decltype(d)> i64;
    auto rest = RoundForDigits(u32, hn::LoadU(u32, in + i), base_log * levels);
    for (int level = 0; level < levels; ++level) {
      const auto digit = hn::PromoteTo(i64, TakeDigit(i32, rest, base_log));
      const auto offset = hn::And(hn::BitCast(d, hn::BroadcastSignBit(digit)), hn::Set(d, kModulus));
      hn::StoreU(hn::Add(hn::BitCast(d, digit), offset), d, digits + level * count + i);
    }
  });
}

void LiftResidues(uint32_t* out, const uint64_t* in, size_t count) {
  ForEachVector<uint64_t>(count, [=](auto d, size_t i) HWY_ATTR {
    const hn::Rebind<uint32_t, decltype(d)> u32;
    hn::StoreU(hn::TruncateTo(u32, Centre(d, Reduce(d, hn::LoadU(d, in + i)))), u32, out + i);
  });
}

void AddWords(uint32_t* out, const uint32_t* a, const uint32_t* b, size_t count) {
  ForEachVector<uint32_t>(count, [=](auto d, size_t i) HWY_ATTR {
    hn::StoreU(hn::Add(hn::LoadU(d, a + i), hn::LoadU(d, b + i)), d, out + i);
  });
}

void SubWords(uint32_t* out, const uint32_t* a, const uint32_t* b, size_t count) {
  ForEachVector<uint32_t>(count, [=](auto d, size_t i) HWY_ATTR {
    hn::StoreU(hn::Sub(hn::LoadU(d, a + i), hn::LoadU(d, b + i)), d, out + i);
  });
}

void ScaleWords(uint32_t* out, const uint32_t* in, uint32_t factor, size_t count) {
  ForEachVector<uint32_t>(count, [=](auto d, size_t i) HWY_ATTR {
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

void Decompose(uint64_t* digits, const uint32_t* in, size_t count, uint32_t base_log, uint32_t levels) {
  CheckGadget(base_log, levels);
  ACTIVE_KERNEL(DecomposeWords)(digits, in, count, static_cast<int>(base_log), static_cast<int>(levels));
}

void LiftToTorus(uint32_t* out, const uint64_t* in, size_t count) {
  ACTIVE_KERNEL(LiftResidues)(out, in, count);
}

void Add32(uint32_t* out, const uint32_t* a, const uint32_t* b, size_t count) {
  ACTIVE_KERNEL(AddWords)(out, a, b, count);
}

void Sub32(uint32_t* out, const uint32_t* a, const uint32_t* b, size_t count) {
  ACTIVE_KERNEL(SubWords)(out, a, b, count);
}

void IntMult32(uint32_t* out, const uint32_t* in, uint32_t factor, size_t count) {
  ACTIVE_KERNEL(ScaleWords)(out, in, factor, count);
}

void RingRot(uint32_t* out, const uint32_t* in, size_t N, uint32_t exponent) {
  CheckRingDegree(N);
  const size_t shift = exponent % N;
  const uint32_t sign = exponent % (2 * N) < N ? 1 : ~uint32_t{0};
  IntMult32(out, in + N - shift, -sign, shift);
  IntMult32(out + shift, in, sign, N - shift);
}

void VectorRot(uint32_t* out, const uint32_t* in, size_t count, size_t shift) {
  if (count != 0) std::rotate_copy(in, in + count - shift % count, in + count, out);
}

void ModulusSwitch(uint32_t* out, const uint32_t* in, size_t count, size_t N) {
  CheckRingDegree(N);
  const int dropped = 31 - __builtin_ctzll(N);
  const uint32_t half = uint32_t{1} << (dropped - 1);
  for (size_t i = 0; i < count; ++i) out[i] = (in[i] + half) >> dropped;
}

void SampleExtract(uint32_t* out, const uint32_t* accumulator, const Shape& shape) {
  CheckShape(shape);
  const size_t mask_words = shape.ExtractedWords() - 1;
  for (size_t start = 0; start < mask_words; start += shape.N) {
    out[start] = accumulator[start];
    for (size_t i = 1; i < shape.N; ++i) out[start + i] = -accumulator[start + shape.N - i];
  }
  out[mask_words] = accumulator[mask_words];
}

}  // namespace torusdrive::kernels
#endif
