#include "systemc/platform/module_processor.h"

#include <algorithm>

#include "systemc/kernels/operations.h"
#include "systemc/kernels/packs.h"
#include "systemc/platform/bootstraps.h"
#include "systemc/platform/cores/native_core.h"
#include "systemc/platform/fault.h"
#include "systemc/platform/log.h"
#include "systemc/platform/microcode.h"

namespace torusdrive::engine {
namespace {

using Code = hal::Operation::Code;
using wire::Status;

bool ShareKeys(const hal::Operation& a, const hal::Operation& b) {
  const bool makes_selectors = a.code == Code::kCircuitBootstrap;
  return makes_selectors == (b.code == Code::kCircuitBootstrap) && a.bkntt == b.bkntt && a.ksk == b.ksk &&
         (!makes_selectors || a.private_key == b.private_key);
}

}  // namespace

ModuleProcessor::ModuleProcessor(const sc_core::sc_module_name& name, const Parts& parts)
    : Block(name),
      parts_(parts),
      operations_(hal::kOperations, registers, parts.monitor),
      bootstraps_(hal::kBootstraps, registers, parts.monitor, [this] {
        if (parts_.board.is_card) KeepUpWithCard();
      }) {
  registers.OnWrite(hal::kForgetKey, [this](Address key) { parts_.core.Forget(bus.Map<uint64_t>(key, 1)); });
  registers.OnWrite(hal::kWithdraw, [this](uint32_t slot) {
    for (size_t i = bootstraps_.entries.size(); i-- > 0;) {
      if (bootstraps_.entries[i].label.slot == slot) bootstraps_.End(i, {Status::kAbortRequested});
    }
    // A card has one command at a time.
    card_.Cancel();
    taken_in_ = 0;
  });
}

void ModuleProcessor::Serve() {
  if (operations_.entries.empty()) {
    if (bootstraps_.HasEnded()) return;
    return parts_.board.is_card ? AwaitCard() : ServeBatch();
  }
  Entry& entry = operations_.entries.front();
  const bool computes = entry.label.slot != hal::kDryRun || entry.descriptor.code == Code::kSetTower;
  Ending ending = Time(entry, computes ? Attempt([&] { return Compute(entry); }) : Ending{});
  // The firmware goes on without a prepared key, so no host hears of this.
  if (entry.descriptor.code == Code::kPrepareKey && ending.status == Status::kOutOfMemory)
    LogWarning(ending.sentence);
  operations_.End(0, std::move(ending));
}

void ModuleProcessor::ServeBatch() {
  auto& entries = bootstraps_.entries;
  std::vector<size_t> indices;
  std::vector<Entry*> batch;
  for (size_t i = 0; i < entries.size(); ++i) {
    if (!ShareKeys(entries[i].descriptor, entries[0].descriptor)) continue;
    indices.push_back(i);
    batch.push_back(&entries[i]);
  }
  // Those that would not fill one of the board's batches wait for more.
  const size_t width = parts_.board.batch;
  if (batch.size() > width) batch.resize(batch.size() / width * width);

  const bool dry = entries[0].label.slot == hal::kDryRun;
  const Ending computed = Attempt([&] {
    if (!dry) ComputeBatch(batch);
    return 0;
  });
  // The batch stays queued, so that the firmware can withdraw the lanes of the aborted command.
  if (computed.status == Status::kAbortRequested) {
    entries[0].interrupted = true;
    return;
  }
  for (size_t ended = 0; ended < batch.size(); ++ended) {
    const size_t index = indices[ended] - ended;
    if (computed.status == Status::kSuccess) ++parts_.monitor.TallyOf(entries[index].label.slot).bootstraps;
    bootstraps_.End(index, Time(entries[index], computed, ended % width != 0));
  }
}

// On the firmware's thread.
void ModuleProcessor::KeepUpWithCard() {
  auto& entries = bootstraps_.entries;
  if (entries.empty()) return;
  parts_.monitor.SpendLead();
  if (taken_in_ < entries.size()) {
    Meter meter(parts_.monitor, entries.back().label);
    meter.Charge(entries.back().lead);
    meter.Charge(hal::Work::kStartModule);
    meter.Charge(hal::Work::kDecode);  // Collecting it from the queue costs about as much as decoding it.
    meter.Sync();
    if (++taken_in_ - card_.Bootstraps() == parts_.board.batch) StartOnCard(parts_.board.batch);
  }
  if (!card_.batches.empty() && card_.batches.front().end <= Now()) EndOnCard();
}

// The firmware has nothing to add, so a batch may start before it is full.
void ModuleProcessor::AwaitCard() {
  const Entry& first = bootstraps_.entries.front();
  const size_t waiting = taken_in_ - card_.Bootstraps();
  if (waiting > 0 && card_.HasRoomSoon(first.descriptor.shape)) StartOnCard(waiting);
  if (card_.batches.empty()) return;
  Meter meter(parts_.monitor, first.label);
  card_.Await(meter);
  meter.Sync();
  EndOnCard();
}

void ModuleProcessor::StartOnCard(size_t bootstraps) {
  const Ending started = Attempt([&] {
    card_.Start(bootstraps_.entries.front().descriptor.shape, bootstraps, Now());
    return 0;
  });
  if (started.status == Status::kSuccess) return;
  for (; taken_in_ > 0; --taken_in_) bootstraps_.End(0, started);
  card_.Cancel();
}

void ModuleProcessor::EndOnCard() {
  std::vector<Entry*> batch(card_.batches.front().bootstraps);
  for (size_t i = 0; i < batch.size(); ++i) batch[i] = &bootstraps_.entries[i];
  const uint8_t slot = batch[0]->label.slot;
  const Ending computed = Attempt([&] {
    if (slot != hal::kDryRun) ComputeBatch(batch);
    return 0;
  });
  if (computed.status == Status::kSuccess) {
    const Shape& shape = batch[0]->descriptor.shape;
    wire::Counters& tally = parts_.monitor.TallyOf(slot);
    tally.bootstraps += batch.size();
    tally.transforms += batch.size() * shape.n * (shape.GgswRows() + shape.k + 1);
  }
  for (size_t i = 0; i < batch.size(); ++i) bootstraps_.End(0, computed);
  taken_in_ -= batch.size();
  card_.batches.pop_front();
}

void ModuleProcessor::ComputeBatch(const std::vector<Entry*>& batch) {
  const hal::Operation& first = batch[0]->descriptor;
  const Shape& shape = first.shape;
  const bool makes_selectors = first.code == Code::kCircuitBootstrap;
  std::vector<BootstrapLane> lanes;
  for (Entry* entry : batch) {
    const hal::Operation& operation = entry->descriptor;
    const bool whole = operation.code == Code::kBlindRotate;
    const uint64_t bytes = makes_selectors ? operation.count * shape.SelectorBytes()
                           : whole         ? shape.RingBytes()
                                           : shape.SampleBytes();
    lanes.push_back({bus.Map<uint8_t>(operation.out, bytes),
                     bus.Map<uint8_t>(operation.a, shape.SampleBytes()),
                     bus.Map<uint8_t>(operation.table, shape.RingBytes()), operation.count, whole});
  }
  const BootstrapKeys keys{
      KeyOf(first),
      first.code == Code::kUnpack ? nullptr : bus.Map<uint8_t>(first.ksk, shape.KeyBytes(wire::kKskId)),
      makes_selectors ? bus.Map<uint64_t>(first.private_key, shape.PrivateKeyWords()) : nullptr};
  Bootstrap(keys, lanes, parts_.core, parts_.pool, ProgressOf(batch));
}

uint64_t ModuleProcessor::Compute(Entry& entry) {
  const hal::Operation& operation = entry.descriptor;
  switch (operation.code) {
    case Code::kLinear:
      operation.shape.IsWide() ? ComputeLinear<uint64_t>(operation) : ComputeLinear<uint32_t>(operation);
      break;
    case Code::kExtract:
      kernels::SampleExtract(bus.Map<uint64_t>(operation.out, operation.shape.RegisterWords()),
                             bus.Map<uint64_t>(operation.a, operation.shape.AccumulatorWords()),
                             operation.shape, operation.scalar);
      break;
    case Code::kFromPack:
    case Code::kPack:
      ComputePack(operation);
      break;
    case Code::kLookUp:
      ComputeLookUp(entry);
      break;
    case Code::kPrepareKey:
      parts_.core.Prepare(KeyOf(operation), ProgressOf({&entry}));
      parts_.calibration.Prepare(operation.shape);
      break;
    case Code::kSetTower:
      SetTower(operation);
      break;
    case Code::kStream:
      ComputeStream(entry);
      break;
    case Code::kLargest:
      return kernels::LargestWord(bus.Map<uint64_t>(operation.a, operation.count), operation.count);
    default:
      break;  // The kernels work on main memory itself, so a load or a store is only time.
  }
  return 0;
}

template <typename Word>
void ModuleProcessor::ComputeLinear(const hal::Operation& operation) {
  const size_t words = operation.shape.RegisterWords();
  const auto has = [&](hal::LinearStep step) { return (operation.steps & step) != 0; };
  Word* const out = bus.Map<Word>(operation.out, words);
  if (has(hal::kZero)) std::fill_n(out, words, 0);
  // What the steps so far have made.
  const Word* sample = has(hal::kZero) ? out : bus.Map<Word>(operation.a, words);
  if (has(hal::kScale)) kernels::IntMult(out, std::exchange(sample, out), operation.scalar, words);
  if (has(hal::kAdd) || has(hal::kSubtract)) {
    (has(hal::kAdd) ? kernels::Add<Word> : kernels::Sub<Word>)(out, std::exchange(sample, out),
                                                               bus.Map<Word>(operation.b, words), words);
  }
  if (sample != out) std::copy_n(sample, words, out);
  if (has(hal::kAddToBody)) out[words - 1] += static_cast<Word>(operation.scalar);
}

void ModuleProcessor::ComputePack(const hal::Operation& operation) {
  const Shape& shape = operation.shape;
  const auto words = [&](Address address, uint64_t bytes) {
    return bus.Map<uint64_t>(address, bytes / sizeof(uint64_t));
  };
  if (operation.code == Code::kFromPack) {
    return kernels::FromPack(words(operation.out, shape.SampleBytes()), words(operation.a, shape.PackBytes()),
                             operation.scalar, shape);
  }
  kernels::Pack(words(operation.out, shape.PackBytes()),
                words(operation.a, operation.count * shape.SampleBytes()), operation.count,
                words(operation.ksk, shape.KeyBytes(wire::kPackKskId)), shape, parts_.pool);
}

void ModuleProcessor::ComputeLookUp(Entry& entry) {
  const hal::Operation& operation = entry.descriptor;
  const Shape& shape = operation.shape;
  const uint64_t bits = operation.count, leaves = shape.TablePolynomials(bits);
  const LookUp lookup{
      bus.Map<uint64_t>(operation.out, shape.RegisterWords()),
      bus.Map<uint64_t>(operation.table, leaves * shape.N),
      bus.Map<uint64_t>(operation.a, bits * shape.SelectorWords()), bits,
      leaves > 1 ? bus.Map<uint64_t>(operation.b, leaves / 2 * shape.AccumulatorWords()) : nullptr};
  Perform(lookup, KeyOf(operation), parts_.core, ProgressOf({&entry}));
}

void ModuleProcessor::ComputeStream(Entry& entry) {
  const hal::Operation& operation = entry.descriptor;
  const auto words = [&](Address address) {
    return address == 0 ? nullptr : bus.Map<uint64_t>(address, uint64_t{1} << operation.log_n);
  };
  ResidueStream stream{tower_, operation.residue_op, operation.log_n, {}};
  stream.tasks.reserve(operation.count);
  const auto* tasks = bus.Map<hal::ResidueTask>(operation.a, operation.count);
  for (const hal::ResidueTask* task = tasks; task != tasks + operation.count; ++task)
    stream.tasks.push_back(
        {tower_.at(task->modulus).get(), words(task->out), words(task->a), words(task->b), task->scalar});
  if (!IsTheCores(stream.op)) return ComputeResidues(stream, parts_.pool);
  parts_.core.Stream(stream, ProgressOf({&entry}));
}

void ModuleProcessor::SetTower(const hal::Operation& operation) {
  constexpr size_t kMostRecent = size_t{2} * wire::kMaxModuli;
  const auto* rings = bus.Map<Ring>(operation.a, operation.count);
  tower_.clear();
  for (const Ring* ring = rings; ring != rings + operation.count; ++ring) {
    // A root has one order, so it also tells the size.
    const auto found = std::find_if(recent_rings_.begin(), recent_rings_.end(), [&](const auto& known) {
      return known->modulus == ring->modulus && known->psi == ring->psi;
    });
    if (found != recent_rings_.end()) {
      recent_rings_.splice(recent_rings_.begin(), recent_rings_, found);
    } else {
      recent_rings_.push_front(std::make_shared<kernels::PrimeRing>(ring->modulus, ring->psi, ring->log_n));
      if (recent_rings_.size() > kMostRecent) recent_rings_.pop_back();
    }
    tower_.push_back(recent_rings_.front());
  }
}

Ending ModuleProcessor::Time(const Entry& entry, Ending computed, bool shares_time) {
  Meter meter(parts_.monitor, entry.label);
  meter.Charge(entry.lead);
  if (computed.status == Status::kSuccess) {
    computed = Attempt([&] {
      const Ring ring = tower_.empty() ? Ring{} : static_cast<const Ring&>(*tower_[0]);
      TakeTime(entry.descriptor, shares_time, ring, parts_.board, parts_.calibration, parts_.movers, meter);
      return computed.value;
    });
  }
  meter.Sync();
  return computed;
}

// The counters that tell the core's forms apart go to the first entry's command.
Progress ModuleProcessor::ProgressOf(const std::vector<Entry*>& entries) {
  // A batch stops for the abort of any command, since that one may be waiting for it. It does so only once,
  // so that a run of aborts cannot starve its first bootstrap.
  const Entry& first = *entries[0];
  const bool yields = first.descriptor.IsBootstrap() && !first.interrupted;
  const auto check = [&host = parts_.host, yields, slot = first.label.slot] {
    if (host.CommandOf(slot).IsCancelled() || (yields && host.HasNewAbort()))
      throw Fault(Status::kAbortRequested, "The command was cancelled.");
  };
  // At once, so that the host can show progress. Steps that are made again do not count again.
  const auto advance = [this, entries, made = uint64_t{0}](size_t steps) mutable {
    made += steps;
    for (Entry* entry : entries) {
      if (made <= entry->steps_shown) continue;
      parts_.ledger.AddCmuxes(parts_.host.CommandOf(entry->label.slot).host,
                              made - std::exchange(entry->steps_shown, made));
    }
    parts_.host.Poll();
  };
  return {parts_.monitor.TallyOf(entries[0]->label.slot), check, advance};
}

Key ModuleProcessor::KeyOf(const hal::Operation& operation) {
  const uint64_t words = operation.shape.KeyBytes(wire::kBknttId) / sizeof(uint64_t);
  return {operation.shape, bus.Map<uint64_t>(operation.bkntt, words), operation.key_id};
}

}  // namespace torusdrive::engine
