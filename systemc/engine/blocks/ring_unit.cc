#include "systemc/engine/blocks/ring_unit.h"

#include <algorithm>
#include <iterator>

#include "systemc/engine/log.h"

namespace torusdrive::engine {
namespace {

using Op = kernels::ResidueOp;
using CoreOp = rtl::CoreOperation;
using C = wire::Counters;

constexpr size_t kMostRecent = size_t{2} * wire::kMaxModuli;

// In the order of CoreOp.
constexpr Activity kCoreActivities[] = {
    {"NTT", Track::kNttCore, &C::ntt_cycles, false},
    {"INTT", Track::kNttCore, &C::ntt_cycles, false},
    {"RingMul", Track::kNttCore, &C::multiply_cycles, false},
    {"RingAdd", Track::kNttCore, &C::multiply_cycles, false},
    {"RingSub", Track::kNttCore, &C::multiply_cycles, false},
    {"RingRound", Track::kNttCore, &C::multiply_cycles, false},
};
// In the order of Op, as far as the core does them.
constexpr CoreOp kCoreOperations[] = {CoreOp::kForward,  CoreOp::kInverse,  CoreOp::kMultiply, CoreOp::kAdd,
                                      CoreOp::kSubtract, CoreOp::kMultiply, CoreOp::kRound};

bool IsTheCores(Op op) { return static_cast<size_t>(op) < std::size(kCoreOperations); }
CoreOp CoreOperationOf(Op op) { return kCoreOperations[static_cast<size_t>(op)]; }

rtl::Ring RingOf(const kernels::PrimeRing& ring, unsigned log_n) {
  return {log_n, ring.modulus, ring.Power(ring.psi, uint64_t{1} << (ring.log_n - log_n))};
}

void Compare(Op op, const kernels::ResidueTask& task, const rtl::Polynomial& replayed) {
  const auto [rtl_word, native_word] = std::mismatch(replayed.begin(), replayed.end(), task.out);
  if (rtl_word == replayed.end()) return;
  const std::string sentence =
      fmt::format("Word {} of a {} modulo {} is {} on the RTL, but {} in the native kernel.",
                  rtl_word - replayed.begin(), kCoreActivities[static_cast<size_t>(CoreOperationOf(op))].name,
                  task.ring->modulus, *rtl_word, *native_word);
  LogCritical(sentence);
  throw Fault(wire::Status::kLockstepMismatch, "{}", sentence);
}

}  // namespace

Cycles RingUnit::Serve(SetTower& request) {
  for (const rtl::Ring& ring : request.rings) request.tower.push_back(Recall(ring));
  if (request.tower != tower_) unchecked_.clear();
  tower_ = request.tower;
  if (!scratch_) scratch_.emplace(kScratchResidues * sizeof(uint64_t) << board_.rings.most_log_n);
  request.scratch = scratch_->As<uint64_t>();
  return 0;
}

std::shared_ptr<const kernels::PrimeRing> RingUnit::Recall(const rtl::Ring& ring) {
  // A root has one order, so it also tells the size.
  const auto found = std::find_if(recent_.begin(), recent_.end(), [&](const auto& known) {
    return known->modulus == ring.modulus && known->psi == ring.psi;
  });
  if (found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
  } else {
    recent_.push_front(std::make_shared<kernels::PrimeRing>(ring.modulus, ring.psi, ring.log_n));
    if (recent_.size() > kMostRecent) recent_.pop_back();
  }
  return recent_.front();
}

Cycles RingUnit::Serve(const ResidueStream& stream) {
  if (stream.tasks.empty()) return 0;
  stream.account.CheckCancelled();
  Charge(stream);
  if (fidelity_ == wire::Fidelity::kNative || !IsTheCores(stream.op)) {
    OnKernels(stream);
  } else if (fidelity_ == wire::Fidelity::kLockstep) {
    InLockstep(stream);
  } else {
    const std::vector<rtl::Polynomial> results = OnCore(stream, 0, stream.tasks.size());
    for (size_t i = 0; i < results.size(); ++i)
      std::copy(results[i].begin(), results[i].end(), stream.tasks[i].out);
  }
  return 0;
}

void RingUnit::Charge(const ResidueStream& stream) {
  if (IsTheCores(stream.op)) {
    ChargeCore(stream, CoreOperationOf(stream.op));
    if (stream.op == Op::kInverse && !board_.core.value().inverse_scales)
      ChargeCore(stream, CoreOp::kMultiply);
    return;
  }
  // The data movers copy and fill as they move.
  if (stream.op == Op::kCopy || stream.op == Op::kFill) return;
  const uint64_t words = stream.tasks.size() << stream.log_n;
  if (stream.op == Op::kLift || stream.op == Op::kCentredLift) {
    stream.account.Charge({"LIFT", Track::kVectorUnits, &C::decompose_cycles, true},
                          board_.LaneCycles(VectorUnit::kMulMod64, words));
  } else {
    // The rotator is 32 bits wide.
    stream.account.Charge({"PERMUTE", Track::kVectorUnits, &C::sample_cycles, true},
                          board_.LaneCycles(VectorUnit::kRotate, 2 * words));
  }
}

void RingUnit::ChargeCore(const ResidueStream& stream, CoreOp operation) {
  const CoreUnit::Cost cost =
      core_->ResidueCost(operation, RingOf(*tower_[0], stream.log_n), stream.tasks.size());
  Account& account = stream.account;
  account.Charge(kCoreActivities[static_cast<size_t>(operation)], cost.working);
  account.Charge(WaitingFor("the core's twiddles"), cost.waiting);
  if (operation == CoreOp::kInverse) account.tally.inverse_ntt_cycles += cost.working;
  if (operation <= CoreOp::kInverse) {
    account.tally.transforms += stream.tasks.size();
  } else {
    account.tally.rtl_cycles += cost.working;
  }
}

void RingUnit::OnKernels(const ResidueStream& stream) {
  const auto compute = [&](unsigned i) { kernels::Compute(stream.op, stream.log_n, stream.tasks[i]); };
  pool_.Run(stream.tasks.size(), compute);
}

std::vector<rtl::Polynomial> RingUnit::OnCore(const ResidueStream& stream, size_t first, size_t count) {
  const size_t size = size_t{1} << stream.log_n;
  std::vector<CoreUnit::Residue> residues;
  for (size_t i = first; i < first + count; ++i) {
    const kernels::ResidueTask& task = stream.tasks[i];
    const auto slot =
        std::find_if(tower_.begin(), tower_.end(), [&](const auto& one) { return one.get() == task.ring; });
    CoreUnit::Residue& residue =
        residues.emplace_back(CoreUnit::Residue{static_cast<unsigned>(slot - tower_.begin()),
                                                RingOf(*task.ring, stream.log_n),
                                                {task.a, task.a + size}});
    if (task.b != nullptr) residue.operands.assign(task.b, task.b + size);
    if (stream.op == Op::kScale || stream.op == Op::kRound) residue.operands.assign(size, task.scalar);
  }
  const CoreOp operation = CoreOperationOf(stream.op);
  std::vector<rtl::Polynomial> results = core_->StreamResidues(operation, residues);
  if (operation <= CoreOp::kInverse) stream.account.tally.rtl_transforms += count;
  if (operation != CoreOp::kInverse) return results;

  // The packer gives N times the coefficients, even from a core that has divided.
  const bool divides = board_.core.value().inverse_scales;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t scale = residues[i].ring.Invert(size);
    if (divides) {
      for (uint64_t& word : results[i]) word = residues[i].ring.Multiply(word, scale);
    } else {
      residues[i].words = results[i];
      residues[i].operands.assign(size, scale);
    }
  }
  return divides ? results : core_->StreamResidues(CoreOp::kMultiply, residues);
}

void RingUnit::InLockstep(const ResidueStream& stream) {
  struct Check {
    const kernels::ResidueTask& task;
    uint64_t& unchecked;
    rtl::Polynomial replayed;
  };
  std::vector<Check> checks;
  const size_t count = stream.tasks.size();
  for (size_t turn = 0, first = checks_; turn < count; ++turn) {
    const size_t index = (first + turn) % count;
    const kernels::ResidueTask& task = stream.tasks[index];
    uint64_t& unchecked = unchecked_[{stream.op, stream.log_n, kernels::IsShort(task.ring->modulus)}];
    if (unchecked > 0) {
      --unchecked;
    } else if (std::none_of(checks.begin(), checks.end(),
                            [&](const Check& one) { return &one.unchecked == &unchecked; })) {
      checks.push_back({task, unchecked, OnCore(stream, index, 1)[0]});
    }
  }
  OnKernels(stream);
  for (const Check& check : checks) {
    ++checks_;
    ++stream.account.tally.lockstep_checks;
    Compare(stream.op, check.task, check.replayed);
    // Zeros show few faults, so after those a check is due again soon.
    const bool telling = kernels::LargestWord(check.replayed.data(), check.replayed.size()) != 0;
    check.unchecked = telling ? kResiduesPerCheck : kResiduesPerCheck / 100;
  }
}

}  // namespace torusdrive::engine
