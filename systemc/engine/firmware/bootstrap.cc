#include "systemc/engine/firmware/bootstrap.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "systemc/engine/firmware/cache_layout.h"
#include "systemc/engine/key_set.h"
#include "systemc/engine/log.h"
#include "systemc/kernels/operations.h"

namespace torusdrive::engine {
namespace {

using Code = Operation::Code;

struct CmuxCost {
  Cycles cycles = 0;
  Cycles ntt_cycles = 0;
  uint64_t transforms = 0;
};

// The board's way to do a CMux on the accumulator in the cache. It is the only statement of what a CMux
// costs: the other fidelities walk through it with `time_only`.
class CmuxMicroprogram {
 public:
  CmuxMicroprogram(Ports& ports, const Register& bkntt, bool time_only)
      : ports_(ports),
        shape_(ShapeOf(bkntt.descriptor.key_set)),
        at_(shape_),
        key_(bkntt.address()),
        time_only_(time_only) {}

  CmuxCost Run(size_t index, uint32_t rotation) && {
    const uint64_t columns = shape_.k + 1;
    const uint64_t words = shape_.AccumulatorWords();
    Do(Code::kRingRot, columns, at_.difference, at_.accumulator, 0, rotation);
    Do(Code::kSub32Acc, words, at_.difference, at_.difference, at_.accumulator);
    Do(Code::kDecomp, words, at_.digits, at_.difference);
    Do(Code::kNtt, shape_.GgswRows(), at_.digits);
    MultiplyByKey(key_ + index * shape_.GgswWords() * sizeof(uint64_t));
    Do(Code::kIntt, columns, at_.sums);
    Do(Code::kAdd32Acc, words, at_.accumulator, at_.accumulator, at_.sums);
    cost_.transforms = shape_.GgswRows() + columns;
    return cost_;
  }

 private:
  // A data mover fetches each row during the step before its own: the first during the NTT.
  void MultiplyByKey(Address ggsw) {
    const uint64_t polynomial = shape_.N * sizeof(uint64_t);
    const uint64_t row_bytes = (shape_.k + 1) * polynomial;
    Cycles fetch_began = 0;
    for (size_t row = 0; row < shape_.GgswRows(); ++row) {
      const Address key = at_.key_rows[row % 2];
      const Cycles fetch = ports_.movers.Send(
          Transfer{Place::MainMemory(ggsw + row * row_bytes), Place::Cache(key), row_bytes, time_only_});
      cost_.cycles = std::max(cost_.cycles, fetch_began + fetch);
      fetch_began = cost_.cycles;
      for (uint64_t column = 0; column < row_bytes; column += polynomial) {
        const Address sum = at_.sums + column;
        Do(Code::kMulMod64, shape_.N, row == 0 ? sum : at_.product, at_.digits + row * polynomial,
           key + column);
        if (row > 0) Do(Code::kAddMod64, shape_.N, sum, sum, at_.product);
      }
    }
  }

  void Do(Code code, uint64_t count, Address out, Address a = 0, Address b = 0, uint32_t scalar = 0) {
    Operation operation{code, shape_, count, out, a, b, scalar, time_only_};
    cost_.cycles += ports_.modules.Send(operation);
    cost_.ntt_cycles += operation.ntt_cycles;
  }

  Ports& ports_;
  kernels::Shape shape_;
  CacheLayout at_;
  Address key_;
  bool time_only_;
  CmuxCost cost_;
};

CmuxCost CostOfCmux(Job& job, const Register& bkntt) {
  return CmuxMicroprogram(job.ports, bkntt, true).Run(0, 0);
}

CmuxCost CmuxOnRtl(Job& job, const Register& bkntt, size_t index, uint32_t rotation) {
  const CmuxCost cost = CmuxMicroprogram(job.ports, bkntt, false).Run(index, rotation);
  job.tally.rtl_transforms += cost.transforms;
  return cost;
}

// Does one CMux both ways from the same accumulator.
void CmuxInLockstep(Job& job, Register& bkntt, uint32_t* accumulator, const uint32_t* rotations,
                    size_t index) {
  const kernels::Shape shape = ShapeOf(bkntt.descriptor.key_set);
  std::vector<uint32_t> native(accumulator, accumulator + shape.AccumulatorWords());
  bkntt.native(native.data(), rotations, index);
  const CmuxCost replayed = CmuxOnRtl(job, bkntt, index, rotations[index]);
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

void BlindRotate(Job& job, Register& bkntt, uint32_t* accumulator, const uint32_t* rotations, size_t count) {
  const bool on_rtl = job.options.fidelity == wire::Fidelity::kRtl;
  PrepareKey(job, bkntt);
  CmuxCost cost = on_rtl ? CmuxCost{} : CostOfCmux(job, bkntt);
  std::optional<LockstepSampler::Choice> check;
  if (job.options.fidelity == wire::Fidelity::kLockstep) check = bkntt.sampler.Choose(rotations, count);

  wire::Counters one_cmux{};
  one_cmux.cmuxes = 1;
  for (size_t i = 0; i < count; ++i) {
    job.CheckCancelled();
    if (on_rtl) {
      cost = CmuxOnRtl(job, bkntt, i, rotations[i]);
    } else if (check && check->index == i) {
      CmuxInLockstep(job, bkntt, accumulator, rotations, i);
    } else {
      bkntt.native(accumulator, rotations, i);
    }
    job.Charge(cost.cycles);
    job.tally.ntt_cycles += cost.ntt_cycles;
    job.tally.transforms += cost.transforms;
    job.ledger.Add(job.host, one_cmux);  // At once, so that the host can show progress.
  }
  bkntt.sampler.Finished(count, check);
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

void Bootstrap(Job& job, Register& bkntt, const Register& ksk, Address test_vector) {
  const kernels::Shape shape = ShapeOf(bkntt.descriptor.key_set);
  const CacheLayout at(shape);

  // Table 1 has no modulus switch, so the central processor does it, a word a cycle.
  std::vector<uint32_t> rotations(shape.SampleWords());
  job.ports.cache.Read(at.first_sample, rotations.data(), rotations.size() * sizeof(uint32_t));
  kernels::ModulusSwitch(rotations.data(), rotations.data(), rotations.size(), shape.N);
  job.Charge(rotations.size());

  job.Move(Place::MainMemory(test_vector), Place::Cache(at.difference),
           shape.AccumulatorWords() * sizeof(uint32_t));
  job.Operate(
      {Code::kRingRot, shape, shape.k + 1, at.accumulator, at.difference, 0, 2 * shape.N - rotations.back()});
  auto* accumulator = job.ports.cache.Map<uint32_t>(at.accumulator, shape.AccumulatorWords());
  BlindRotate(job, bkntt, accumulator, rotations.data(), shape.n);
  job.Operate({Code::kSampleExt, shape, 0, at.difference, at.accumulator});
  job.Operate({Code::kKeySwitch, shape, 0, at.first_sample, at.difference, ksk.address()});
  ++job.tally.bootstraps;
}

}  // namespace torusdrive::engine
