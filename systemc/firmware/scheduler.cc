#include "systemc/firmware/scheduler.h"

#include <utility>

namespace torusdrive::firmware {
namespace {

constexpr size_t kTasksForEachCheck = 32;

}  // namespace

Scheduler::~Scheduler() {
  for (List<Task>* tasks : {&blocked_, &ready_short_, &ready_bootstraps_, &queued_}) {
    while (!tasks->empty()) delete &tasks->TakeFirst();
  }
}

template <typename Condition>
Outcome Scheduler::Await(Job& job, const Condition& condition) {
  while (job.failure.ok() && !condition()) Step();
  return job.failure;
}

[[gnu::hot]] Outcome Scheduler::Add(Job& job, std::unique_ptr<Task> task) {
  // However long a later command is, it delays an earlier one by no more than a window of instructions.
  if (job.earlier != nullptr && job.label.instruction > Window()) TRY(AwaitTurn(job));
  // Each task may be all that keeps a block alive.
  if (tasks_ % kTasksForEachCheck == kTasksForEachCheck - 1)
    TRY(hardware_.ExpectHeap(kTasksForEachCheck * (sizeof(Task) + sizeof(Block)),
                             "the waiting instructions"));
  const uint32_t collected = collected_;
  Collect();
  Admit(job, *task.release());
  IssueReady();
  if (collected_ != collected) listener_.OnProgress();
  return Await(job, [this] { return !IsQueueFull() && tasks_ - queue_length_ < Window(); });
}

Outcome Scheduler::AwaitWriters(Job& job, const Buffer& buffer) {
  return Await(job, [&] { return buffer->writers == 0; });
}

[[gnu::noinline]] Outcome Scheduler::AwaitTurn(Job& job) {
  if (job.earlier == nullptr) return job.failure;
  TRY(Await(job, [&] { return job.earlier == nullptr; }));
  return job.Check();
}

Outcome Scheduler::AwaitAll(Job& job) {
  return Await(job, [&] { return job.earlier == nullptr && job.tasks == 0; });
}

[[gnu::noinline]] void Scheduler::Step() {
  const uint32_t tasks = tasks_;
  if (has_new_failure_) WithdrawFailed();
  Collect();
  if (tasks_ == tasks && !queued_.empty()) {
    hardware_.WaitForInterrupt();
    Collect();
  }
  IssueReady();
  listener_.OnProgress();
}

void Scheduler::Admit(Job& job, Task& task) {
  task.job_ = &job;
  task.label_ = job.label;
  ++tasks_;
  ++job.tasks;
  for (Reader& reader : task.reads) {
    if (!reader.buffer || reader.buffer->writers == 0) continue;
    reader.task = &task;
    reader.buffer->readers.Append(reader);
    ++task.unwritten_;
  }
  if (task.writes) ++task.writes->writers;
  (task.unwritten_ > 0 ? blocked_ : ReadyListOf(task)).Append(task);
}

// A failed job's bootstrap only has to end, so it needs no room in the hardware's queue.
List<Task>& Scheduler::ReadyListOf(const Task& task) {
  return task.kind == Task::Kind::kBootstrap && task.job_->failure.ok() ? ready_bootstraps_ : ready_short_;
}

[[gnu::hot]] void Scheduler::IssueReady() {
  for (;;) {
    const bool bootstraps = !ready_bootstraps_.empty() && !IsQueueFull();
    if (!bootstraps && ready_short_.empty()) return;
    Issue((bootstraps ? ready_bootstraps_ : ready_short_).TakeFirst());
    // A long run of short tasks must not leave the hardware without bootstraps.
    if (!bootstraps && !ready_short_.empty()) Collect();
  }
}

void Scheduler::Issue(Task& task) {
  if (const Outcome wanted = task.job_->Check(); !wanted.ok()) return Finish(task, wanted);
  hardware_.Note(task.label_, hal::Work::kDecode);
  hardware_.Note(task.label_, hal::Work::kReachOperand, task.operands);
  if (task.kind != Task::Kind::kBootstrap) return Finish(task, RunShortTask(task));
  task.tag_ = ++tags_;
  hardware_.Write(hal::kBootstraps.submit, SubmissionOf(task));
  queued_.Append(task);
  ++queue_length_;
}

Outcome Scheduler::RunShortTask(const Task& task) {
  if (task.kind == Task::Kind::kNothing) return {};
  if (task.kind == Task::Kind::kOperation) return hardware_.Run(hal::kOperations, SubmissionOf(task));
  return hardware_.Run(hal::kTransfers, {0, task.label_, {task.a, task.out, task.setting->sample_bytes}});
}

// It holds until the next call.
[[gnu::hot]] const hal::Submission<hal::Operation>& Scheduler::SubmissionOf(const Task& task) {
  hal::Submission<hal::Operation>& submission = task.setting->submission;
  submission.tag = task.tag_;
  submission.label = task.label_;
  hal::Operation& operation = submission.descriptor;
  operation.code = task.code;
  operation.out = task.out;
  operation.a = task.a;
  operation.b = task.b;
  operation.count = task.count;
  operation.scalar = task.scalar;
  operation.steps = task.steps;
  operation.table = task.table;
  return submission;
}

[[gnu::hot]] void Scheduler::Collect() {
  while (!queued_.empty()) {
    const hal::Done done = hardware_.Read(hal::kBootstraps.done);
    if (!done.valid) return;
    // Bootstraps usually end in order, so this is the first.
    Task* task = queued_.First();
    while (task->tag_ != done.tag) task = queued_.After(*task);
    task->Unlink();
    --queue_length_;
    ++collected_;
    Finish(*task, hardware_.OutcomeOf(hal::kBootstraps, done));
  }
}

// Every other task of a failed job waits for one of these bootstraps, directly or not, and ends when it is
// woken.
[[gnu::cold, gnu::noinline]] void Scheduler::WithdrawFailed() {
  has_new_failure_ = false;
  uint32_t withdrawn = 0;  // A bit for each slot.
  for (const Task* task = queued_.First(); task != nullptr; task = queued_.After(*task)) {
    const uint32_t slot = task->label_.slot;
    if (task->job_->failure.ok() || (withdrawn >> slot & 1) != 0) continue;
    withdrawn |= 1U << slot;
    hardware_.Write(hal::kWithdraw, slot);
  }
  for (Task* next = ready_bootstraps_.First(); next != nullptr;) {
    Task& task = *std::exchange(next, ready_bootstraps_.After(*next));
    if (task.job_->failure.ok()) continue;
    task.Unlink();
    Finish(task, task.job_->failure);
  }
}

// The task is in no list.
[[gnu::hot]] void Scheduler::Finish(Task& task, const Outcome& outcome) {
  Job& job = *task.job_;
  if (!outcome.ok()) {
    job.Fail(outcome);
  } else if (task.label_.slot != hal::kDryRun) {
    ++job.completion.instructions;
  }
  if (task.writes && --task.writes->writers == 0) Wake(*task.writes);
  --job.tasks;
  --tasks_;
  delete &task;
}

void Scheduler::Wake(Block& written) {
  while (!written.readers.empty()) {
    Task& task = *written.readers.TakeFirst().task;
    if (--task.unwritten_ > 0) continue;
    task.Unlink();
    ReadyListOf(task).Append(task);
  }
}

}  // namespace torusdrive::firmware
