#include "systemc/engine/blocks/module_processor.h"

#include <iterator>

#include "systemc/engine/parameters.h"
#include "systemc/kernels/fhew_steps.h"
#include "systemc/kernels/operations.h"

namespace torusdrive::engine {

using Code = Operation::Code;

namespace {

using C = wire::Counters;

struct Kind {
  Activity activity;
  VectorUnit unit{};  // Not for what only a core does.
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
    Vector("PRV_KEY_SWITCH", &C::key_switch_cycles, VectorUnit::kKeySwitch),
    Vector("DECOMP", &C::decompose_cycles, VectorUnit::kDecomp),
    Vector("ADD32_ACC", &C::accumulator_cycles, VectorUnit::kAdd32),
    Vector("SUB32_ACC", &C::accumulator_cycles, VectorUnit::kAdd32),
    Vector("ADD32_VR", &C::sample_cycles, VectorUnit::kAdd32),
    Vector("SUB32_VR", &C::sample_cycles, VectorUnit::kAdd32),
    Vector("INT_MULT32", &C::sample_cycles, VectorUnit::kIntMult32),
    Vector("RING_ROT", &C::accumulator_cycles, VectorUnit::kRotate),
    Vector("VECTOR_ROT", &C::sample_cycles, VectorUnit::kRotate),
    Vector("SAMPLE_EXT", &C::accumulator_cycles, VectorUnit::kRotate),
    Vector("TO_FHEW_RING", &C::accumulator_cycles, VectorUnit::kIntMult32),
    Vector("FROM_FHEW_RING", &C::accumulator_cycles, VectorUnit::kIntMult32),
    {{"CMUX", Track::kNttCore, &C::cmux_cycles, false}},
    {{"move the accumulator", Track::kNttCore, &C::cmux_cycles, false}},
};
static_assert(std::size(kKinds) == static_cast<size_t>(Code::kCmuxMoves) + 1);

uint64_t InputWords(const Operation& operation) {
  switch (operation.code) {
    case Code::kRingRot:
      return operation.count * operation.shape.N;
    case Code::kSampleExt:
      return operation.shape.ExtractedWords();
    case Code::kKeySwitch:
      return operation.shape.KskWords();
    case Code::kPrivateKeySwitch:
      return operation.shape.PrivateKeyWords();
    default:
      return operation.count;
  }
}

}  // namespace

const Activity& ActivityOf(Code code) { return kKinds[static_cast<size_t>(code)].activity; }

Cycles ModuleProcessor::Serve(Operation& operation) {
  if (const std::optional<CoreUnit::Cost> cost = core_ != nullptr ? OnCore(operation) : std::nullopt) {
    operation.on_core = true;
    operation.waited = cost->waiting;
    return cost->working - SetButterfliesApart(operation);
  }
  if (operation.code == Code::kNtt || operation.code == Code::kIntt) return Transform(operation);
  if (!operation.time_only)
    operation.shape.torus_bits == 64 ? Compute<uint64_t>(operation) : Compute<uint32_t>(operation);
  return LaneCycles(operation);
}

std::optional<CoreUnit::Cost> ModuleProcessor::OnCore(const Operation& operation) {
  using Op = rtl::CoreOperation;
  const kernels::Shape& shape = operation.shape;
  const auto map = [&](MemoryInitiator& memory, Address address, uint64_t bytes) {
    return operation.time_only ? nullptr : memory.Map<uint64_t>(address, bytes / sizeof(uint64_t));
  };
  const auto stream = [&](Op op, size_t polynomials, Address a, Address b) -> std::optional<CoreUnit::Cost> {
    if (!core_->Has(op)) return std::nullopt;
    const uint64_t bytes = polynomials * shape.N * sizeof(uint64_t);
    return core_->Stream(op, shape, polynomials, map(cache, operation.out, bytes), map(cache, a, bytes),
                         map(cache, b, bytes));
  };
  switch (operation.code) {
    case Code::kNtt:
      return stream(Op::kForward, operation.count, operation.out, operation.out);
    case Code::kIntt:
      return stream(Op::kInverse, operation.count, operation.out, operation.out);
    case Code::kMulMod64:
      return stream(Op::kMultiply, operation.count / shape.N, operation.a, operation.b);
    case Code::kAddMod64:
      return stream(Op::kAdd, operation.count / shape.N, operation.a, operation.b);
    case Code::kCmux: {
      const uint64_t bytes = shape.AccumulatorWords() * shape.torus_bits / 8;
      return core_->Cmux(shape, map(cache, operation.out, bytes),
                         operation.count == 0 ? nullptr : map(cache, operation.a, bytes),
                         map(main_memory, operation.b, Parameters(shape).StepKeyBytes()), operation.scalar);
    }
    case Code::kCmuxMoves:
      return core_->Moves(shape, operation.count);
    default:
      return std::nullopt;
  }
}

// They work for as long as one more pair adds to a stream.
Cycles ModuleProcessor::SetButterfliesApart(Operation& operation) const {
  if (operation.code != Code::kCmux || board_.butterflies == 0) return 0;
  const Parameters p(operation.shape);
  const auto cycles = [&](size_t pairs) {
    return ntt_.CalibratedCycles(rtl::Direction::kForward, p.LogN(), pairs);
  };
  operation.inverse = (p.k / 2 + 1) * (cycles(2) - cycles(1));
  operation.forward = p.levels * operation.inverse;
  return operation.forward + operation.inverse;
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
  const VectorUnit unit = kKinds[static_cast<size_t>(operation.code)].unit;
  // The other units are 32 bits wide, so a 64-bit word takes two of their lanes.
  const bool modular = unit == VectorUnit::kMulMod64 || unit == VectorUnit::kAddMod64;
  const uint64_t lanes_each = !modular && operation.shape.torus_bits == 64 ? 2 : 1;
  return board_.LaneCycles(unit, InputWords(operation) * lanes_each);
}

template <typename Word>
void ModuleProcessor::Compute(const Operation& operation) {
  const kernels::Shape& shape = operation.shape;
  const size_t count = operation.count;
  const Address out = operation.out, a = operation.a, b = operation.b;
  const auto torus = [this](Address address, size_t words) { return cache.Map<Word>(address, words); };
  const auto u64 = [this](Address address, size_t words) { return cache.Map<uint64_t>(address, words); };
  switch (operation.code) {
    case Code::kMulMod64:
      return kernels::MulMod64(u64(out, count), u64(a, count), u64(b, count), count);
    case Code::kAddMod64:
      return kernels::AddMod64(u64(out, count), u64(a, count), u64(b, count), count);
    case Code::kKeySwitch:
      return kernels::KeySwitch(torus(out, shape.SampleWords()), torus(a, shape.ExtractedWords()),
                                main_memory.Map<Word>(b, shape.KskWords()), shape, pool_);
    case Code::kPrivateKeySwitch:
      return kernels::PrivateKeySwitch(
          {{main_memory.Map<uint64_t>(out, (shape.k + 1) * shape.AccumulatorWords()),
            u64(a, shape.ExtractedWords())}},
          main_memory.Map<uint64_t>(b, shape.PrivateKeyWords()), shape, pool_);
    case Code::kDecomp:
      return kernels::Decompose(u64(out, count * shape.levels), torus(a, count), count, shape.base_log,
                                shape.levels);
    case Code::kAdd32Acc: {
      std::vector<Word> lifted(count);
      kernels::LiftToTorus(lifted.data(), u64(b, count), count);
      return kernels::Add(torus(out, count), torus(a, count), lifted.data(), count);
    }
    case Code::kAdd32Vr:
      return kernels::Add(torus(out, count), torus(a, count), torus(b, count), count);
    case Code::kSub32Acc:
    case Code::kSub32Vr:
      return kernels::Sub(torus(out, count), torus(a, count), torus(b, count), count);
    case Code::kIntMult32:
      return kernels::IntMult(torus(out, count), torus(a, count), operation.scalar, count);
    case Code::kRingRot:
      for (size_t i = 0; i < count; ++i) {
        const uint64_t offset = i * shape.N * sizeof(Word);
        kernels::RingRot(torus(out + offset, shape.N), torus(a + offset, shape.N), shape.N, operation.scalar);
      }
      return;
    case Code::kVectorRot:
      return kernels::VectorRot(torus(out, count), torus(a, count), count, operation.scalar);
    case Code::kSampleExt:
      return kernels::SampleExtract(torus(out, shape.ExtractedWords()), torus(a, shape.AccumulatorWords()),
                                    shape, operation.scalar);
    case Code::kToFhewRing:
      return kernels::SwitchToFhewRing(cache.Map<uint32_t>(out, count), count);
    case Code::kFromFhewRing:
      return kernels::SwitchFromFhewRing(cache.Map<uint32_t>(out, count), count);
    case Code::kNtt:
    case Code::kIntt:
    case Code::kCmux:
    case Code::kCmuxMoves:
      return;  // The RTL does these.
  }
}

}  // namespace torusdrive::engine
