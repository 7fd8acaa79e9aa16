#include "systemc/platform/cores/native_core.h"

#include <algorithm>
#include <map>

#include "systemc/kernels/blind_rotator.h"
#include "systemc/kernels/fhew_steps.h"
#include "systemc/kernels/huge_buffer.h"
#include "systemc/kernels/integer_cmux.h"
#include "systemc/kernels/unit_steps.h"
#include "systemc/platform/fault.h"
#include "systemc/protocol/units.h"

namespace torusdrive::engine {
namespace {

// A blind rotation goes in about this many parts. Between them, an abort is seen and progress is shown.
constexpr size_t kParts = 64;

// Makes the steps [first, last) with one key, and counts what the kernel did.
using Stepper = std::function<void(const Lanes& lanes, size_t first, size_t last, wire::Counters& tally)>;

template <typename Word>
Stepper Tuned(const Key& key, const std::shared_ptr<const void>& copy, kernels::ThreadPool& pool) {
  using Rotator = kernels::BlindRotatorOf<Word>;
  auto rotator = std::make_shared<Rotator>(key.shape, key.words, copy.get(), pool);
  return [copy, rotator](const Lanes& lanes, size_t first, size_t last, wire::Counters& tally) {
    std::vector<typename Rotator::Lane> typed;
    typed.reserve(lanes.size());
    for (const Lane& lane : lanes) typed.push_back({static_cast<Word*>(lane.accumulator), lane.rotations});
    const uint64_t fallbacks = rotator->fallbacks(), serial = rotator->serial_cmuxes();
    rotator->RunMany(typed, first, last);
    tally.fallback_cmuxes += rotator->fallbacks() - fallbacks;
    tally.serial_cmuxes += rotator->serial_cmuxes() - serial;
  };
}

// These read the key where it is, and have no guards. Each lane is a task.
template <typename KeyWord, typename Steps>
Stepper InLanes(Steps steps, const Key& key, kernels::ThreadPool& pool) {
  return [steps, key, &pool](const Lanes& lanes, size_t first, size_t last, wire::Counters& tally) {
    pool.Run(lanes.size(), [&](unsigned i) {
      steps(static_cast<uint32_t*>(lanes[i].accumulator), lanes[i].rotations, first, last,
            reinterpret_cast<const KeyWord*>(key.words), key.shape);
    });
    tally.serial_cmuxes += (last - first) * DivideUp<size_t>(lanes.size(), pool.threads());
  };
}

class NativeCore final : public Core {
 public:
  NativeCore(kernels::ThreadPool& pool, HostMemory& host, KeyCopies* copies)
      : pool_(pool), host_(host), copies_(copies) {}

  void Prepare(const Key& key, const Progress& progress) override {
    if (keys_.count(key.words) != 0) return;
    progress.check();
    const uint64_t bytes = kernels::KeyCopyBytes(key.shape);
    if (bytes > host_.spare()) {
      throw Fault(wire::Status::kOutOfMemory,
                  "No room for the native kernel's copy of BKNTT of key set {}: {}.", key.id,
                  host_.Refusal(bytes));
    }
    Stepper stepper = StepperFor(key, progress.check);
    keys_.emplace(key.words, Prepared{std::move(stepper), bytes});
    host_.Take(bytes);
  }

  void Forget(const uint64_t* key) override {
    if (const auto forgotten = keys_.extract(key)) host_.Give(forgotten.mapped().bytes);
  }

  void Rotate(const Key& key, const Lanes& lanes, size_t first, size_t last,
              const Progress& progress) override {
    const Stepper& stepper = keys_.at(key.words).stepper;
    const size_t part = DivideUp<size_t>(key.shape.Steps(), kParts);
    for (size_t next = first; next < last; next += part) {
      progress.check();
      const size_t steps = std::min(part, last - next);
      stepper(lanes, next, next + steps, progress.tally);
      progress.advance(steps);
    }
    if (first < last && last == key.shape.Steps()) progress.tally.shared_bootstraps += lanes.size() - 1;
  }

  void Select(const Key& key, const Selection& selection, const Progress& /*progress*/) override {
    if (selection.index == 0) selector_.emplace(key.shape.ForSelectors(), pool_);
    kernels::IntegerCmux<uint64_t>& cmux = selector_.value();
    if (selection.other == nullptr)
      return cmux.Rotate(selection.accumulator, selection.selector, selection.rotation);
    cmux.Select(selection.accumulator, selection.selector, selection.accumulator, selection.other);
  }

  void Stream(const ResidueStream& stream, const Progress& /*progress*/) override {
    ComputeResidues(stream, pool_);
  }

 private:
  struct Prepared {
    Stepper stepper;
    uint64_t bytes;
  };

  Stepper StepperFor(const Key& key, const kernels::Checkpoint& checkpoint) {
    if (key.shape.rotation == Rotation::kUnit) return InLanes<uint64_t>(kernels::UnitSteps, key, pool_);
    if (key.shape.IsFhew()) return InLanes<uint32_t>(kernels::FhewSteps, key, pool_);
    return (key.shape.IsWide() ? Tuned<uint64_t> : Tuned<uint32_t>)(key, CopyOf(key, checkpoint), pool_);
  }

  std::shared_ptr<const void> CopyOf(const Key& key, const kernels::Checkpoint& checkpoint) {
    const KeyCopies::Recipe recipe{
        key.words, key.shape.KeyBytes(wire::kBknttId), kernels::KeyCopyBytes(key.shape),
        [&](void* copy) { kernels::MakeKeyCopy(copy, key.shape, key.words, pool_, checkpoint); },
        [&](const void* copy) { return kernels::StartsAsKeyCopy(copy, key.shape, key.words); }};
    if (recipe.copy_bytes == 0) return nullptr;
    if (auto kept = copies_ == nullptr ? nullptr : copies_->FindOrMake(recipe)) return kept;
    const auto buffer = std::make_shared<kernels::HugeBuffer>(recipe.copy_bytes);
    recipe.make(buffer->As<void>());
    return {buffer, buffer->As<void>()};
  }

  kernels::ThreadPool& pool_;
  HostMemory& host_;
  KeyCopies* const copies_;  // Or null.
  std::map<const uint64_t*, Prepared> keys_;
  std::optional<kernels::IntegerCmux<uint64_t>> selector_;  // Of the present look-up.
};

}  // namespace

std::unique_ptr<Core> MakeNativeCore(kernels::ThreadPool& pool, HostMemory& host, KeyCopies* copies) {
  return std::make_unique<NativeCore>(pool, host, copies);
}

void ComputeResidues(const ResidueStream& stream, kernels::ThreadPool& pool) {
  pool.Run(stream.tasks.size(),
           [&](unsigned i) { kernels::Compute(stream.op, stream.log_n, stream.tasks[i]); });
}

}  // namespace torusdrive::engine
