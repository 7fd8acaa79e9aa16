#include "systemc/platform/cores/lockstep_core.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <string>
#include <tuple>

#include "systemc/platform/cores/core_tasks.h"
#include "systemc/platform/cores/mismatch.h"

namespace torusdrive::engine {
namespace {

// A CMux takes about 400 times as long on the RTL as on two threads of the tuned kernel, so this costs 2%.
constexpr uint64_t kCmuxesPerCheck = 20'000;
constexpr uint64_t kResiduesPerCheck = 200'000;

// Says when one kind of work is due for a check. The first is due at once. Its answers depend only on the
// work that it has seen.
class Sampler {
 public:
  bool due() const { return until_due_ == 0; }
  uint32_t checks() const { return checks_; }

  // Multiples of the golden ratio spread evenly over the candidates, however many checks there are.
  size_t Pick(size_t candidates) const { return uint64_t{(checks_ + 1) * 0x9E3779B9U} * candidates >> 32; }

  // After a mismatch this is not called, so the check is still due.
  void Checked(uint64_t until_due) {
    ++checks_;
    until_due_ = until_due;
  }
  void Passed(uint64_t count) { until_due_ -= std::min(until_due_, count); }

 private:
  uint64_t until_due_ = 0;
  uint32_t checks_ = 0;
};

struct Choice {
  size_t step;
  // A CMux by 0 changes nothing, and the first by anything else still has the test vector's trivial mask.
  // Neither does much with the key, so after one of those a check is still due.
  bool telling;
};

// Among the steps that are not by 0, of which there may be none.
std::optional<Choice> Choose(const Sampler& sampler, const std::vector<size_t>& moving, size_t steps) {
  if (moving.size() < 2) {
    if (sampler.checks() > 0) return std::nullopt;
    return Choice{moving.empty() ? steps - 1 : moving[0], false};
  }
  const size_t skipped = std::min<size_t>(2, moving.size() - 1);
  return Choice{moving[skipped + sampler.Pick(moving.size() - skipped)], true};
}

class LockstepCore final : public Core {
 public:
  LockstepCore(std::unique_ptr<Core> native, std::unique_ptr<Core> rtl, bool users_rtl)
      : native_(std::move(native)), rtl_(std::move(rtl)), users_rtl_(users_rtl) {}

  void Prepare(const Key& key, const Progress& progress) override { native_->Prepare(key, progress); }

  void Forget(const uint64_t* key) override {
    native_->Forget(key);
    keys_.erase(key);
  }

  void Rotate(const Key& key, const Lanes& lanes, size_t first, size_t last,
              const Progress& progress) override {
    Sampler& sampler = keys_[key.words].bootstraps;
    std::optional<Choice> choice;
    Lane lane{};
    // Lanes take turns, and one that can show no fault passes its turn on.
    for (size_t i = 0; sampler.due() && i < lanes.size() && !(choice && choice->telling); ++i) {
      const Lane& next = lanes[(sampler.checks() + i) % lanes.size()];
      std::vector<size_t> moving;
      for (size_t step = first; step < last; ++step) {
        if (next.rotations[step] != 0) moving.push_back(step);
      }
      if (const auto chosen = Choose(sampler, moving, last))
        std::tie(choice, lane) = std::tuple(chosen, next);
    }

    size_t unchecked = first;
    if (choice) {
      const size_t step = choice->step;
      native_->Rotate(key, lanes, first, step, progress);
      std::vector<uint64_t> replayed = CopyOf(lane.accumulator, key.shape.RingBytes());
      native_->Rotate(key, lanes, step, unchecked = step + 1, progress);
      rtl_->Rotate(key, {{replayed.data(), lane.rotations}}, step, step + 1,
                   {progress.tally, progress.check, [](size_t) {}});
      Compare(
          replayed, lane.accumulator, key.shape.WordBytes(), "accumulator word", progress,
          fmt::format("CMux {} (rotation {}) with BKNTT of key set {}", step, lane.rotations[step], key.id));
      sampler.Checked(choice->telling ? kCmuxesPerCheck : 0);
    }
    native_->Rotate(key, lanes, unchecked, last, progress);
    sampler.Passed(lanes.size() * (last - first));
  }

  void Select(const Key& key, const Selection& selection, const Progress& progress) override {
    Sampler& sampler = keys_[key.words].lookups;
    if (selection.index == 0) {
      // No CMux of a look-up is one by 0.
      std::vector<size_t> moving(selection.count);
      std::iota(moving.begin(), moving.end(), 0);
      lookup_choice_ = sampler.due() ? Choose(sampler, moving, selection.count) : std::nullopt;
    }
    if (!lookup_choice_ || lookup_choice_->step != selection.index) {
      native_->Select(key, selection, progress);
      return sampler.Passed(1);
    }
    const bool telling = lookup_choice_->telling;
    std::vector<uint64_t> replayed = CopyOf(selection.accumulator, key.shape.RingBytes());
    Selection replay = selection;
    replay.accumulator = replayed.data();
    native_->Select(key, selection, progress);
    rtl_->Select(key, replay, progress);
    Compare(replayed, selection.accumulator, sizeof(uint64_t), "accumulator word", progress,
            fmt::format("CMux {} of a look-up", selection.index));
    sampler.Checked(telling ? kCmuxesPerCheck : 0);
  }

  // Each kernel has a sampler of its own, and a new tower makes all of them due.
  void Stream(const ResidueStream& stream, const Progress& progress) override {
    if (stream.tower != tower_) kernels_.clear();
    tower_ = stream.tower;
    struct Check {
      const kernels::ResidueTask& task;
      Sampler& sampler;
      std::vector<uint64_t> replayed;
    };
    std::vector<Check> checks;
    for (size_t turn = 0; turn < stream.tasks.size(); ++turn) {
      const kernels::ResidueTask& task = stream.tasks[(residue_checks_ + turn) % stream.tasks.size()];
      Sampler& sampler = kernels_[{stream.op, stream.log_n, kernels::IsShort(task.ring->modulus)}];
      if (!sampler.due()) {
        sampler.Passed(1);
      } else if (std::none_of(checks.begin(), checks.end(),
                              [&](const Check& one) { return &one.sampler == &sampler; })) {
        // First, since the native kernel may work in place.
        kernels::ResidueTask replay = task;
        replay.out =
            checks.emplace_back(Check{task, sampler, std::vector<uint64_t>(size_t{1} << stream.log_n)})
                .replayed.data();
        rtl_->Stream({stream.tower, stream.op, stream.log_n, {replay}}, progress);
      }
    }
    native_->Stream(stream, progress);
    for (const auto& [task, sampler, replayed] : checks) {
      ++residue_checks_;
      const char* const operation =
          rtl::kCoreOperationNames.at(static_cast<size_t>(CoreOperationOf(stream.op)));
      Compare(replayed, task.out, sizeof(uint64_t), "word", progress,
              fmt::format("the operation \"{}\" modulo {}", operation, task.ring->modulus));
      // Zeros show few faults, so after those a check is due again soon.
      const bool telling = kernels::LargestWord(replayed.data(), replayed.size()) != 0;
      sampler.Checked(telling ? kResiduesPerCheck : kResiduesPerCheck / 100);
    }
  }

 private:
  struct Samplers {
    Sampler bootstraps, lookups;
  };

  void Compare(const std::vector<uint64_t>& replayed, const void* computed, size_t word_bytes,
               const char* noun, const Progress& progress, const std::string& where) const {
    ++progress.tally.lockstep_checks;
    ExpectSameWords(replayed, computed, {word_bytes, noun, where, users_rtl_});
  }

  const std::unique_ptr<Core> native_, rtl_;
  const bool users_rtl_;
  std::map<const uint64_t*, Samplers> keys_;
  std::optional<Choice> lookup_choice_;
  Tower tower_;
  // By operation, log2 N, and whether the prime is a short one.
  std::map<std::tuple<ResidueOp, unsigned, bool>, Sampler> kernels_;
  uint64_t residue_checks_ = 0;
};

}  // namespace

std::unique_ptr<Core> MakeLockstepCore(std::unique_ptr<Core> native, std::unique_ptr<Core> rtl,
                                       bool users_rtl) {
  return std::make_unique<LockstepCore>(std::move(native), std::move(rtl), users_rtl);
}

}  // namespace torusdrive::engine
