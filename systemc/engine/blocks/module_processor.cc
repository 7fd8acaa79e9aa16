#include "systemc/engine/blocks/module_processor.h"

#include <cmath>
#include <iterator>

#include "systemc/kernels/operations.h"

namespace torusdrive::engine {

using Code = Operation::Code;

namespace {

using C = wire::Counters;

struct Kind {
  Activity activity;
  VectorUnit unit{};  // Not for a transform.
};

constexpr Kind Vector(const char* name, uint64_t C::*counter, VectorUnit unit) {
  return {{name, Track::kVectorUnits, counter, true}, unit};
}

// In the order of Operation::Code.
constexpr Kind kKinds[] = {
    {{"NTT", Track::kNttCore, &C::ntt_cycles, false}},
    {{"INTT", Track::kNttCore, &C::ntt_cycles, false}},
    Vector("MULMOD64", &C::multiply_cycles, VectorUnit::kMulMod64),
    Vector("ADDMOD64", &C::multiply_cycles, VectorUnit::kAddMod64),
    Vector("KEY_SWITCH", &C::key_switch_cycles, VectorUnit::kKeySwitch),
    Vector("DECOMP", &C::decompose_cycles, VectorUnit::kDecomp),
    Vector("ADD32_ACC", &C::accumulator_cycles, VectorUnit::kAdd32),
    Vector("SUB32_ACC", &C::accumulator_cycles, VectorUnit::kAdd32),
    Vector("ADD32_VR", &C::sample_cycles, VectorUnit::kAdd32),
    Vector("SUB32_VR", &C::sample_cycles, VectorUnit::kAdd32),
    Vector("INT_MULT32", &C::sample_cycles, VectorUnit::kIntMult32),
    Vector("RING_ROT", &C::accumulator_cycles, VectorUnit::kRotate),
    Vector("VECTOR_ROT", &C::sample_cycles, VectorUnit::kRotate),
    Vector("SAMPLE_EXT", &C::accumulator_cycles, VectorUnit::kRotate),
};
static_assert(std::size(kKinds) == static_cast<size_t>(Code::kSampleExt) + 1);

uint64_t InputWords(const Operation& operation) {
  switch (operation.code) {
    case Code::kRingRot:
      return operation.count * operation.shape.N;
    case Code::kSampleExt:
      return operation.shape.ExtractedWords();
    case Code::kKeySwitch:
      return operation.shape.KskWords();
    default:
      return operation.count;
  }
}

}  // namespace

const Activity& ActivityOf(Code code) { return kKinds[static_cast<size_t>(code)].activity; }

Cycles ModuleProcessor::Serve(const Operation& operation) {
  if (operation.code == Code::kNtt || operation.code == Code::kIntt) return Transform(operation);
  if (!operation.time_only) Compute(operation);
  return LaneCycles(operation);
}

Cycles ModuleProcessor::Transform(const Operation& operation) {
  const auto direction = operation.code == Code::kNtt ? rtl::Direction::kForward : rtl::Direction::kInverse;
  const size_t N = operation.shape.N;
  const auto log_n = static_cast<unsigned>(__builtin_ctzl(N));
  const size_t pairs = DivideUp<size_t>(operation.count, 2);
  if (operation.time_only) return ntt_.CalibratedCycles(direction, log_n, pairs);

  auto* words = cache.Map<uint64_t>(operation.out, operation.count * N);
  // The two sub-circuits move in step, so one transforms zeros beside an odd polynomial.
  if (operation.count % 2 != 0) idle_half_.assign(N, 0);
  std::vector<rtl::NttPair> stream;
  stream.reserve(pairs);
  for (size_t i = 0; i < operation.count; i += 2) {
    uint64_t* second = i + 1 < operation.count ? words + (i + 1) * N : idle_half_.data();
    stream.push_back({direction, log_n, words + i * N, second});
  }
  return ntt_.Transform(stream);
}

Cycles ModuleProcessor::LaneCycles(const Operation& operation) const {
  const auto unit = static_cast<size_t>(kKinds[static_cast<size_t>(operation.code)].unit);
  const uint64_t beats = DivideUp(InputWords(operation), board_.lanes[unit]);
  return std::llround(static_cast<double>(beats) * board_.cycles_per_beat);
}

void ModuleProcessor::Compute(const Operation& operation) {
  const kernels::Shape& shape = operation.shape;
  const size_t count = operation.count;
  const Address out = operation.out, a = operation.a, b = operation.b;
  const auto u32 = [this](Address address, size_t words) { return cache.Map<uint32_t>(address, words); };
  const auto u64 = [this](Address address, size_t words) { return cache.Map<uint64_t>(address, words); };
  switch (operation.code) {
    case Code::kMulMod64:
      return kernels::MulMod64(u64(out, count), u64(a, count), u64(b, count), count);
    case Code::kAddMod64:
      return kernels::AddMod64(u64(out, count), u64(a, count), u64(b, count), count);
    case Code::kKeySwitch:
      return kernels::KeySwitch(u32(out, shape.SampleWords()), u32(a, shape.ExtractedWords()),
                                main_memory.Map<uint32_t>(b, shape.KskWords()), shape, pool_);
    case Code::kDecomp:
      return kernels::Decompose(u64(out, count * shape.levels), u32(a, count), count, shape.base_log,
                                shape.levels);
    case Code::kAdd32Acc:
      lifted_.resize(count);
      kernels::LiftToTorus(lifted_.data(), u64(b, count), count);
      return kernels::Add32(u32(out, count), u32(a, count), lifted_.data(), count);
    case Code::kAdd32Vr:
      return kernels::Add32(u32(out, count), u32(a, count), u32(b, count), count);
    case Code::kSub32Acc:
    case Code::kSub32Vr:
      return kernels::Sub32(u32(out, count), u32(a, count), u32(b, count), count);
    case Code::kIntMult32:
      return kernels::IntMult32(u32(out, count), u32(a, count), operation.scalar, count);
    case Code::kRingRot:
      for (size_t i = 0; i < count; ++i) {
        const uint64_t offset = i * shape.N * sizeof(uint32_t);
        kernels::RingRot(u32(out + offset, shape.N), u32(a + offset, shape.N), shape.N, operation.scalar);
      }
      return;
    case Code::kVectorRot:
      return kernels::VectorRot(u32(out, count), u32(a, count), count, operation.scalar);
    case Code::kSampleExt:
      return kernels::SampleExtract(u32(out, shape.ExtractedWords()), u32(a, shape.AccumulatorWords()),
                                    shape);
    case Code::kNtt:
    case Code::kIntt:
      return;  // The RTL does these.
  }
}

}  // namespace torusdrive::engine
