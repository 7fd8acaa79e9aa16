#include "systemc/engine/firmware/twin.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "systemc/engine/firmware/lookahead.h"
#include "systemc/engine/firmware/run.h"
#include "systemc/kernels/blind_rotator.h"

namespace torusdrive::engine {

void PrepareKey(Job& job, Register& bkntt) {
  if (job.options.fidelity == wire::Fidelity::kRtl || bkntt.native) return;
  job.CheckCancelled();
  const Parameters parameters(bkntt.descriptor.key_set);
  CalibrateCmux(job, parameters);
  ReserveOnHost room{kernels::KeyCopyBytes(parameters),
                     "the native kernel's copy of " + RegisterName(bkntt.descriptor).Text()};
  job.ports.allocator.Send(room);
  const auto* words = job.ports.main_memory.Map<uint64_t>(
      bkntt.address(), parameters.KeyBytes(wire::kBknttId) / sizeof(uint64_t));
  bkntt.native = job.seams.prepare(parameters, words, job.pool, [&job] { job.CheckCancelled(); });
  bkntt.native_room = std::move(room.result);
}

void Twin::BeginBootstrap() {
  check_.reset();  // One that is due stays due for the next batch.
  if (!known_.empty()) return;
  PrepareKey(job_, *keys_.bkntt);
  std::vector<Question> questions = run_.Questions(kernels::kMaxLanes);
  if (std::optional<Sample> result = job_.lookahead->Take(*keys_.bkntt, *keys_.ksk, questions[0])) {
    return known_.push_back(std::move(*result));
  }
  own_lanes_ = questions.size();
  // A paced command waits out its device time however early its result is, so sharing would only delay this
  // one.
  if (!job_.options.paced) AddWaitingCommands(questions);
  const Lanes& lanes = batch_.emplace(job_, keys_, std::move(questions)).lanes();
  if (!InLockstep()) return;
  const LockstepSampler& sampler = keys_.bkntt->sampler;
  // Lanes take turns, and one that can show no fault passes its turn on.
  for (size_t i = 0; i < own_lanes_ && !(check_ && check_->telling); ++i) {
    const size_t lane = (sampler.checks() + i) % own_lanes_;
    if (const auto choice = sampler.Choose(lanes[lane].rotations, machine_.parameters.Steps())) {
      check_ = choice;
      checked_lane_ = lane;
    }
  }
}

void Twin::AddWaitingCommands(std::vector<Question>& questions) {
  // One for each thread keeps them all busy. More would only delay the present command.
  const size_t lanes = std::clamp<size_t>(job_.pool.threads(), 2, kernels::kMaxLanes);
  if (own_lanes_ >= lanes) return;
  try {
    for (Question& more : job_.lookahead->Suggest(job_, *keys_.bkntt, *keys_.ksk, lanes - own_lanes_)) {
      questions.push_back(std::move(more));
    }
  } catch (const std::bad_alloc&) {
    job_.lookahead->Abandon();  // The present command can do without them.
  }
}

void Twin::Rotate(size_t first, size_t last) {
  const auto natively = [&](size_t from, size_t to) {
    if (from < to) job_.tally.fallback_cmuxes += keys_.bkntt->native(batch_.value().lanes(), from, to);
  };
  if (!check_ || check_->index < first || check_->index >= last) return natively(first, last);

  // Does one lane's CMux both ways from the same accumulator.
  const size_t index = check_->index;
  natively(first, index);
  const Parameters& p = machine_.parameters;
  const auto [accumulator, rotations] = batch_.value().lanes()[checked_lane_];
  std::memcpy(job_.ports.cache.Map<uint8_t>(machine_.at.accumulator, p.RingBytes()), accumulator,
              p.RingBytes());
  natively(index, index + 1);
  ReplayCmux(job_,
             {machine_.at, p, machine_.bkntt + p.StepKeyStart(index, rotations[index]), rotations[index]},
             static_cast<const uint8_t*>(accumulator),
             fmt::format("CMux {} (rotation {}) with {}", index, rotations[index],
                         RegisterName(keys_.bkntt->descriptor).Text()));
  natively(index + 1, last);
}

void Twin::FinishBootstrap(const Place& to) {
  keys_.bkntt->sampler.Finished(machine_.parameters.Steps(), check_);
  if (batch_) {
    std::vector<Sample> results = batch_->Finish();
    for (size_t i = 0; i < results.size(); ++i) {
      if (i < own_lanes_) {
        known_.push_back(std::move(results[i]));
      } else {
        job_.lookahead->Keep(*keys_.bkntt, *keys_.ksk, std::move(batch_->questions()[i]),
                             std::move(results[i]));
      }
    }
    batch_.reset();
  } else {
    ++job_.tally.shared_bootstraps;
  }
  job_.ports.movers.Send(Transfer{Place::Firmware(known_.front().data()), to, known_.front().size()});
  known_.pop_front();
}

void Twin::BeginLookUp(size_t cmuxes) {
  if (!selection_) selection_.emplace(machine_.parameters.ForSelectors(), job_.pool);
  selected_ = 0;
  // No CMux of a look-up is one by 0.
  const std::vector<uint32_t> moving(cmuxes, 1);
  check_ = InLockstep() ? keys_.bkntt->lookup_sampler.Choose(moving.data(), cmuxes) : std::nullopt;
}

void Twin::Select(const Cmux& cmux) {
  const size_t words = cmux.parameters.AccumulatorWords();
  const auto* selector = job_.ports.main_memory.Map<uint64_t>(cmux.ggsw, cmux.parameters.GgswWords());
  auto* accumulator = job_.ports.cache.Map<uint64_t>(cmux.at.accumulator, words);
  const size_t index = selected_++;
  const bool checked = check_ && check_->index == index;
  std::vector<uint64_t> native;
  if (checked) {
    native.assign(accumulator, accumulator + words);
    accumulator = native.data();
  }
  if (cmux.rotation) {
    selection_.value().Rotate(accumulator, selector, *cmux.rotation);
  } else {
    selection_.value().Select(accumulator, selector, accumulator,
                              job_.ports.cache.Map<uint64_t>(cmux.at.difference, words));
  }
  if (checked) {
    ReplayCmux(job_, cmux, reinterpret_cast<const uint8_t*>(accumulator),
               fmt::format("CMux {} of a look-up", index));
  }
}

}  // namespace torusdrive::engine
