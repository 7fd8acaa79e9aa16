#include "systemc/firmware/scheduler.h"

#include <algorithm>
#include <iterator>

namespace torusdrive::firmware {
namespace {

constexpr size_t kTasksForEachCheck = 32;

}  // namespace

template <typename Condition>
Outcome Scheduler::Await(Job& job, const Condition& condition) {
  while (job.failure.ok() && !condition()) Step();
  return job.failure;
}

Outcome Scheduler::Add(Job& job, Task task) {
  // However long a later command is, it delays an earlier one by no more than a window of instructions.
  if (job.label.instruction > Window()) TRY(AwaitTurn(job));
  if (waiting_.size() % kTasksForEachCheck == kTasksForEachCheck - 1)
    TRY(hardware_.ExpectHeap(kTasksForEachCheck * sizeof(Entry), "the waiting instructions"));
  if (task.writes) ++task.writes->writers;
  ++job.tasks;
  TryToIssue(waiting_.insert(waiting_.end(), {job, job.label, std::move(task)}));
  return Await(job, [this] { return waiting_.size() < Window(); });
}

Outcome Scheduler::AwaitWriters(Job& job, const Buffer& buffer) {
  return Await(job, [&] { return buffer->writers == 0; });
}

Outcome Scheduler::AwaitTurn(Job& job) {
  if (job.earlier == nullptr) return job.failure;
  TRY(Await(job, [&] { return job.earlier == nullptr; }));
  return job.Check();
}

Outcome Scheduler::AwaitAll(Job& job) {
  return Await(job, [&] { return job.earlier == nullptr && job.tasks == 0; });
}

void Scheduler::Step() {
  for (const Entry& entry : queued_) {
    if (!entry.job.failure.ok()) hardware_.Write(hal::kWithdraw, uint32_t{entry.label.slot});
  }
  if (!queued_.empty() && !Collect()) {
    hardware_.WaitForInterrupt();
    Collect();
  }
  // A task waits only for earlier ones, so one pass finds all that are ready.
  for (auto next = waiting_.begin(); next != waiting_.end();) TryToIssue(next++);
  listener_.OnProgress();
}

void Scheduler::TryToIssue(Entries::iterator entry) {
  const Task& task = entry->task;
  if (!entry->job.failure.ok()) return Finish(waiting_, entry, entry->job.failure);
  const auto unwritten = [](const Buffer& buffer) { return buffer && buffer->writers > 0; };
  if (std::any_of(task.reads.begin(), task.reads.end(), unwritten)) return;
  if (task.IsBootstrap() && queued_.size() == hardware_.config.queue_depth) return;
  if (Outcome wanted = entry->job.Check(); !wanted.ok()) return Finish(waiting_, entry, std::move(wanted));

  hardware_.Note(entry->label, hal::Work::kDecode);
  hardware_.Note(entry->label, hal::Work::kReachOperand, task.operands);
  if (!task.IsBootstrap()) return Finish(waiting_, entry, RunShortTask(*entry));
  entry->tag = ++tags_;
  hardware_.Write(hal::kBootstraps.submit, {entry->tag, entry->label, task.operation});
  queued_.splice(queued_.end(), waiting_, entry);
}

Outcome Scheduler::RunShortTask(const Entry& entry) {
  const hal::Operation& operation = entry.task.operation;
  if (entry.task.kind == Task::Kind::kNothing) return {};
  if (entry.task.kind == Task::Kind::kOperation)
    return hardware_.Run(hal::kOperations, entry.label, operation);
  return hardware_.Run(hal::kTransfers, entry.label,
                       {operation.a, operation.out, operation.shape.SampleBytes()});
}

bool Scheduler::Collect() {
  const size_t before = queued_.size();
  for (hal::Done done; (done = hardware_.Read(hal::kBootstraps.done)).valid;) {
    const auto entry =
        std::find_if(queued_.begin(), queued_.end(), [&](const Entry& one) { return one.tag == done.tag; });
    Finish(queued_, entry, hardware_.OutcomeOf(hal::kBootstraps, done));
  }
  return queued_.size() < before;
}

void Scheduler::Finish(Entries& entries, Entries::iterator entry, Outcome outcome) {
  Job& job = entry->job;
  if (outcome.ok() && entry->label.slot != hal::kDryRun) ++job.completion.instructions;
  job.Fail(outcome);
  if (entry->task.writes) --entry->task.writes->writers;
  --job.tasks;
  entries.erase(entry);
}

}  // namespace torusdrive::firmware
