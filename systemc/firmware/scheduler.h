// Issues the instructions of TFHE programs as their operands become ready.
//
// A task that writes a sample always writes a new buffer, so the only thing that can hold a task up is an
// earlier one that has yet to write what it reads. Bootstraps go to the hardware's queue, and the firmware
// goes on past them. All other tasks are short, so each is waited for.
//
// A blocked task is woken by the buffer that it waits for, so no cost depends on how many tasks are waiting.
#pragma once

#include <memory>

#include "systemc/firmware/task.h"

namespace torusdrive::firmware {

class Scheduler {
 public:
  // Completes the commands that have no work left.
  class Listener {
   public:
    virtual void OnProgress() = 0;

   protected:
    ~Listener() = default;
  };

  Scheduler(Hardware& hardware, Listener& listener) : hardware_(hardware), listener_(listener) {}
  ~Scheduler();

  // Each of these may wait for bootstraps and complete earlier commands, and gives the job's failure if it
  // has one by then.
  //
  // Add returns once the hardware's queue and the window both have room for another task.
  Outcome Add(Job& job, std::unique_ptr<Task> task);
  Outcome AwaitWriters(Job& job, const Buffer& buffer);
  // Until the commands before the job have completed.
  Outcome AwaitTurn(Job& job);
  // Until its own tasks have ended too.
  Outcome AwaitAll(Job& job);

  // Waits for the next interrupt, if any bootstraps are queued, and issues the tasks that are then ready.
  void Step();
  // A job has failed, so the next Step ends its tasks.
  void NoticeFailure() { has_new_failure_ = true; }

 private:
  // Enough to look past the short instructions between bootstraps, and into the next rows of a scan.
  size_t Window() const { return 64 * hardware_.config.queue_depth; }
  bool IsQueueFull() const { return queue_length_ == hardware_.config.queue_depth; }

  template <typename Condition>
  Outcome Await(Job& job, const Condition& condition);
  void Admit(Job& job, Task& task);
  List<Task>& ReadyListOf(const Task& task);
  // Issues bootstraps first, and goes on until no short task is ready.
  void IssueReady();
  void Issue(Task& task);
  Outcome RunShortTask(const Task& task);
  static const hal::Submission<hal::Operation>& SubmissionOf(const Task& task);
  // Finishes the bootstraps that have ended, and does not wait for any.
  void Collect();
  void WithdrawFailed();
  void Finish(Task& task, const Outcome& outcome);
  void Wake(Block& written);

  Hardware& hardware_;
  Listener& listener_;
  // The scheduler owns the tasks, and each is in one of these lists.
  List<Task> blocked_;           // They read a buffer that has yet to be written.
  List<Task> ready_short_;       // This one is empty between calls.
  List<Task> ready_bootstraps_;  // They wait for room in the hardware's queue.
  List<Task> queued_;            // The bootstraps that the hardware has.
  uint32_t tasks_ = 0;           // In all the lists.
  uint32_t queue_length_ = 0;
  uint32_t collected_ = 0;  // Counts the bootstraps that have ended.
  uint32_t tags_ = 0;
  bool has_new_failure_ = false;
};

}  // namespace torusdrive::firmware
