#include "systemc/engine/firmware/bootstrap.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "systemc/engine/blocks/mover_schedule.h"
#include "systemc/engine/firmware/cache_layout.h"
#include "systemc/engine/firmware/cmux.h"
#include "systemc/engine/firmware/companions.h"
#include "systemc/engine/key_set.h"
#include "systemc/engine/log.h"
#include "systemc/kernels/operations.h"

namespace torusdrive::engine {
namespace {

using Code = Operation::Code;

wire::Counters CostOfCmux(const Job& job, const Register& bkntt) {
  Job scratch = job.Scratch();
  RunCmux(scratch, bkntt, 0, 0, true);
  return scratch.tally;
}

// Does the first lane's CMux both ways from the same accumulator.
void CmuxInLockstep(Job& job, Register& bkntt, Lanes lanes, size_t index) {
  const auto [accumulator, rotations] = lanes[0];
  const kernels::Shape shape = ShapeOf(bkntt.descriptor.key_set);
  std::vector<uint32_t> native(accumulator, accumulator + shape.AccumulatorWords());
  lanes[0].accumulator = native.data();
  job.tally.fallback_cmuxes += bkntt.native(lanes, index);
  Job replay = job.Scratch();
  RunCmux(replay, bkntt, index, rotations[index], false);
  const wire::Counters& replayed = replay.tally;
  job.tally.rtl_transforms += replayed.transforms;
  ++job.tally.lockstep_checks;

  std::string difference;
  if (const auto [ours, theirs] = std::mismatch(native.begin(), native.end(), accumulator);
      ours != native.end()) {
    difference = fmt::format("accumulator word {} is {:#010x} by the RTL and {:#010x} by the native kernel",
                             ours - native.begin(), *theirs, *ours);
  } else if (const Cycles calibrated = CostOfCmux(job, bkntt).cycles; calibrated != replayed.cycles) {
    difference =
        fmt::format("it took {} cycles on the RTL and {} in calibration", replayed.cycles, calibrated);
  } else {
    return;
  }
  const std::string sentence =
      fmt::format("Lockstep mismatch in CMux {} (rotation {}) with {}: {}, so the emulator has a defect.",
                  index, rotations[index], RegisterName(bkntt.descriptor).Text(), difference);
  LogCritical(sentence);
  throw Fault(wire::Status::kLockstepMismatch, "{}", sentence);
}

// The first lane is the accumulator in the cache. With no lanes, it only charges the time.
void BlindRotate(Job& job, Register& bkntt, const Lanes& lanes) {
  const bool on_rtl = job.options.fidelity == wire::Fidelity::kRtl;
  const size_t count = bkntt.descriptor.key_set.lwe_dimension;
  const wire::Counters cost = CostOfCmux(job, bkntt);
  // A check that is due now stays due for the next bootstrap that has lanes.
  std::optional<LockstepSampler::Choice> check;
  if (job.options.fidelity == wire::Fidelity::kLockstep && !lanes.empty())
    check = bkntt.sampler.Choose(lanes[0].rotations, count);

  wire::Counters one_cmux{};
  one_cmux.cmuxes = 1;
  for (size_t i = 0; i < count; ++i) {
    job.CheckCancelled();
    if (on_rtl) {
      RunCmux(job, bkntt, i, lanes[0].rotations[i], false);
      job.tally.rtl_transforms += cost.transforms;
    } else {
      if (check && check->index == i) {
        CmuxInLockstep(job, bkntt, lanes, i);
      } else if (!lanes.empty()) {
        job.tally.fallback_cmuxes += bkntt.native(lanes, i);
      }
      if (job.timeline != nullptr && job.timeline->WantsDetail()) {
        RunCmux(job, bkntt, i, 0, true);
      } else {
        AddCounters(job.tally, cost);
      }
    }
    job.ledger.Add(job.host, one_cmux);  // At once, so that the host can show progress.
  }
  bkntt.sampler.Finished(count, check);
}

// The KSK streams in on all the movers while the unit works, or before it if they cannot overlap.
void SwitchKey(Job& job, const Operation& operation) {
  constexpr const char* kKey = "KSK";
  job.Step("start a module");
  MoverSchedule movers(job.board, job);
  const uint64_t part = DivideUp<uint64_t>(operation.shape.KskWords() * sizeof(uint32_t), job.board.movers);
  Cycles arrived = 0;
  for (unsigned mover = 0; mover < job.board.movers; ++mover) arrived = movers.Fetch(kKey, job.now(), part);
  if (!job.board.movers_overlap) job.WaitUntil(kKey, arrived);
  job.Continue(operation);
  job.WaitUntil(kKey, arrived);
}

}  // namespace

void PrepareKey(Job& job, Register& bkntt) {
  if (job.options.fidelity == wire::Fidelity::kRtl || bkntt.native) return;
  job.CheckCancelled();
  CostOfCmux(job, bkntt);
  const kernels::Shape shape = ShapeOf(bkntt.descriptor.key_set);
  ReserveOnHost room{bkntt.descriptor.total_size,
                     "the native kernel's copy of " + RegisterName(bkntt.descriptor).Text()};
  job.ports.allocator.Send(room);
  const auto* words = job.ports.main_memory.Map<uint64_t>(bkntt.address(), shape.BknttWords());
  bkntt.native = job.seams.prepare(shape, words, job.pool, [&job] { job.CheckCancelled(); });
  bkntt.native_room = std::move(room.result);
}

void Bootstrap(Job& job, Register& bkntt, const Register& ksk, const Register& test_vector) {
  const kernels::Shape shape = ShapeOf(bkntt.descriptor.key_set);
  const CacheLayout at(shape);
  PrepareKey(job, bkntt);
  auto* sample = job.ports.cache.Map<uint32_t>(at.first_sample, shape.SampleWords());
  const Forecast::Question question{&test_vector, {sample, sample + shape.SampleWords()}};
  const std::optional<Sample> known = job.lookahead->Take(bkntt, ksk, question);

  // Table 1 has no modulus switch, so the central processor does it, a word a cycle.
  std::vector<uint32_t> rotations(shape.SampleWords());
  kernels::ModulusSwitch(rotations.data(), sample, rotations.size(), shape.N);
  job.Charge(Firmware("modulus switch", false), rotations.size());

  job.Move(Place::MainMemory(test_vector.address()), Place::Cache(at.difference),
           shape.AccumulatorWords() * sizeof(uint32_t));
  job.Operate(
      {Code::kRingRot, shape, shape.k + 1, at.accumulator, at.difference, 0, 2 * shape.N - rotations.back()});
  // A paced command waits out its device time however early its result is, so sharing would only delay this
  // one.
  const bool shares = !known && job.options.fidelity != wire::Fidelity::kRtl && !job.options.paced;
  Companions companions(job, bkntt, ksk, shares);
  auto* accumulator = job.ports.cache.Map<uint32_t>(at.accumulator, shape.AccumulatorWords());
  BlindRotate(job, bkntt, known ? Lanes{} : companions.LanesAfter({accumulator, rotations.data()}));
  job.Operate({Code::kSampleExt, shape, 0, at.difference, at.accumulator});

  const bool computed_elsewhere = known || !companions.empty();
  SwitchKey(job, {Code::kKeySwitch, shape, 0, at.first_sample, at.difference, ksk.address(), 0,
                  computed_elsewhere});
  if (known) {
    std::copy(known->begin(), known->end(), sample);
    ++job.tally.shared_bootstraps;
  } else if (!companions.empty()) {
    companions.Finish({sample, job.ports.cache.Map<uint32_t>(at.difference, shape.ExtractedWords())});
  }
  ++job.tally.bootstraps;
}

}  // namespace torusdrive::engine
