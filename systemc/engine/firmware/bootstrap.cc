#include "systemc/engine/firmware/bootstrap.h"

#include <algorithm>
#include <vector>

#include "systemc/engine/blocks/mover_schedule.h"
#include "systemc/engine/firmware/cmux.h"
#include "systemc/engine/firmware/twin.h"
#include "systemc/kernels/operations.h"

namespace torusdrive::engine {
namespace {

using Code = Operation::Code;
using Rotations = std::vector<uint32_t>;

// The native kernel takes a blind rotation in about this many parts. Between them, an abort is seen and
// progress is shown.
constexpr size_t kParts = 64;

// Table 1 has no modulus switch, so the central processor does it, 32 bits a cycle.
Rotations SwitchModulus(Machine& m) {
  const Parameters& p = m.parameters;
  Rotations rotations(p.Steps() + 1);
  const auto compute = [&](auto word) {
    rotations =
        kernels::RotationsOf(m.job.ports.cache.Map<decltype(word)>(m.at.switched, p.SampleWords()), p);
  };
  if (!m.job.time_only) p.IsWide() ? compute(uint64_t{}) : compute(uint32_t{});
  m.job.Charge(Firmware("modulus switch", false), p.SampleWords() * p.torus_bits / 32);
  return rotations;
}

void BlindRotate(Machine& m, const Rotations& rotations) {
  Job& job = m.job;
  const size_t count = m.parameters.Steps();
  const auto cmux = [&](size_t i) {
    return Cmux{m.at, m.parameters, m.bkntt + m.parameters.StepKeyStart(i, rotations[i]), rotations[i]};
  };
  if (job.board.Steps(m.parameters)) m.Operate(Code::kCmuxMoves, 1, 0, 0);
  const wire::Counters cost = job.time_only ? CostOfCmux(job, cmux(0)) : wire::Counters{};
  const bool natively = m.twin != nullptr && m.twin->computing();
  const size_t part = natively ? DivideUp(count, kParts) : job.time_only ? count : 1;
  for (size_t next = 0; next < count;) {
    job.CheckCancelled();
    const size_t first = next, last = std::min(count, first + part);
    if (natively) m.twin->Rotate(first, last);
    for (; next < last && (!job.time_only || job.WantsDetail()); ++next) RunCmux(job, cmux(next));
    AddCounters(job.tally, cost, last - next);
    job.CountCmuxes(last - first);
    next = last;
  }
}

// The key streams in on all the movers while the unit works, or before it if they cannot overlap.
void SwitchKey(Machine& m, uint32_t key_id, Address out, Address sample) {
  Job& job = m.job;
  const bool is_private = key_id == wire::kPrvKskNttId;
  const char* name = is_private ? "PrvKSKNTT" : "KSK";
  job.Step("start a module");
  MoverSchedule movers(job.board, job);
  const uint64_t part = DivideUp<uint64_t>(m.parameters.KeyBytes(key_id), job.board.movers);
  Cycles arrived = 0;
  for (unsigned mover = 0; mover < job.board.movers; ++mover) arrived = movers.Fetch(name, job.now(), part);
  if (!job.board.movers_overlap) job.WaitUntil(name, arrived);
  job.Continue({is_private ? Code::kPrivateKeySwitch : Code::kKeySwitch, m.parameters, 0, out, sample,
                is_private ? m.private_key : m.ksk});
  job.WaitUntil(name, arrived);
}

void RotateBack(Machine& m, Address out, Address ring, const Rotations& rotations) {
  m.Operate(Code::kRingRot, m.parameters.k + 1, out, ring, 0, 2 * m.parameters.N - rotations.back());
}

void LoadTestVector(Machine& m, Address test_vector, Address to) {
  m.job.Move(Place::MainMemory(test_vector), Place::Cache(to), m.parameters.RingBytes());
}

void NarrowBootstrap(Machine& m, Address test_vector) {
  const Rotations rotations = SwitchModulus(m);
  LoadTestVector(m, test_vector, m.at.difference);
  RotateBack(m, m.at.accumulator, m.at.difference, rotations);
  const auto switch_ring = [&](Code code) {
    if (m.parameters.IsFhew())
      m.Operate(code, m.parameters.AccumulatorWords(), m.at.accumulator, m.at.accumulator);
  };
  switch_ring(Code::kToFhewRing);
  BlindRotate(m, rotations);
  switch_ring(Code::kFromFhewRing);
  m.Operate(Code::kSampleExt, 0, m.at.difference, m.at.accumulator);
  SwitchKey(m, wire::kKskId, m.at.first_sample, m.at.difference);
}

// All before the extraction. It leaves the ring sample in `at.difference`.
void WideRotation(Machine& m, Address test_vector) {
  SwitchKey(m, wire::kKskId, m.at.switched, m.at.first_sample);
  const Rotations rotations = SwitchModulus(m);
  LoadTestVector(m, test_vector, m.at.accumulator);
  BlindRotate(m, rotations);
  RotateBack(m, m.at.difference, m.at.accumulator, rotations);
}

// Every fidelity walks the microprogram. With a twin, that only charges, and the twin's result goes to `out`.
template <typename Microprogram>
void Perform(Machine& m, const Place& out, const Microprogram& microprogram) {
  const TimeOnly stood_in_for(m.job, m.twin != nullptr);
  if (m.twin != nullptr) m.twin->BeginBootstrap();
  microprogram();
  if (m.twin != nullptr) m.twin->FinishBootstrap(out);
  ++m.job.tally.bootstraps;
}

}  // namespace

void Bootstrap(Machine& m, Address test_vector) {
  Perform(m, Place::Cache(m.at.first_sample), [&] {
    if (!m.parameters.IsWide()) return NarrowBootstrap(m, test_vector);
    WideRotation(m, test_vector);
    m.Operate(Code::kSampleExt, 0, m.at.first_sample, m.at.difference);
  });
}

void CircuitBootstrap(Machine& m, Address test_vector, Address selectors, uint64_t count) {
  const Parameters& p = m.parameters;
  Perform(m, Place::MainMemory(selectors), [&] {
    WideRotation(m, test_vector);
    for (uint64_t level = 0; level < count * p.circuit_levels; ++level) {
      m.job.CheckCancelled();
      m.Operate(Code::kSampleExt, 0, m.at.first_sample, m.at.difference, 0,
                level * p.ExtractionStride(count));
      SwitchKey(m, wire::kPrvKskNttId, selectors + level * p.SelectorLevelBytes(), m.at.first_sample);
    }
  });
}

}  // namespace torusdrive::engine
