#include "systemc/kernels/thread_pool.h"

#include <hwy/cache_control.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace torusdrive::kernels {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;

// A CMux at the paper's size has ten rows to share out, and memory bandwidth runs out before that.
constexpr unsigned kMaxDefaultThreads = 4;

// Longer than the gap between two jobs of a bootstrap.
constexpr microseconds kWorkerPoll{500};
// A worker that is later than this has probably lost its CPU, and could use the caller's.
constexpr microseconds kCallerPoll{60};

// Lets threads wait for a condition on atomics, at no cost to the notifier while nobody sleeps.
class Signal {
 public:
  template <typename Condition, typename Relax>
  void Await(Condition holds, microseconds poll, Relax relax) {
    const Clock::time_point deadline = Clock::now() + poll;
    while (!holds()) {
      if (Clock::now() > deadline) return Sleep(holds);
      relax();
    }
  }

  // Call after making the condition true. All accesses are sequentially consistent, so either this sees
  // the sleeper or the sleeper sees the condition.
  void Notify() {
    if (sleepers_ == 0) return;
    { const std::lock_guard lock(mutex_); }
    woken_.notify_all();
  }

 private:
  template <typename Condition>
  void Sleep(Condition holds) {
    std::unique_lock lock(mutex_);
    ++sleepers_;
    woken_.wait(lock, holds);
    --sleepers_;
  }

  std::atomic<unsigned> sleepers_{0};
  std::mutex mutex_;
  std::condition_variable woken_;
};

}  // namespace

class ThreadPool::Impl {
 public:
  ~Impl() {
    stopping_ = true;
    posted_.Notify();
    for (std::thread& worker : workers_) worker.join();
  }

  void AddWorker() {
    workers_.emplace_back([this, self = threads()] { Serve(self); });
  }

  unsigned threads() const { return static_cast<unsigned>(workers_.size()) + 1; }

  void Run(unsigned tasks, const std::function<void(unsigned)>& task) {
    const std::lock_guard turn(turn_);
    task_ = &task;
    unfinished_ = tasks;
    unclaimed_ = ~uint64_t{0} >> (kMaxTasks - tasks);
    posted_.Notify();
    RunUnclaimed(0);
    finished_.Await([this] { return unfinished_ == 0; }, kCallerPoll, [] { hwy::Pause(); });
    if (failed_.exchange(false)) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  void Serve(unsigned self) {
    while (!stopping_) {
      // An idle worker holds no task, so yielding to whoever else wants its CPU delays nobody.
      posted_.Await([this] { return unclaimed_ != 0 || stopping_; }, kWorkerPoll,
                    [] { std::this_thread::yield(); });
      RunUnclaimed(self);
    }
  }

  void RunUnclaimed(unsigned self) {
    for (uint64_t open = unclaimed_; open != 0; open = unclaimed_) {
      // Thread i prefers task i, whose data its cache still holds from the last job.
      const unsigned index = (open >> self & 1) != 0 ? self : __builtin_ctzll(open);
      const uint64_t bit = uint64_t{1} << index;
      if ((unclaimed_.fetch_and(~bit) & bit) == 0) continue;
      // The job cannot end while this task is claimed, so `task_` is the one that the bit belongs to.
      try {
        (*task_)(index);
      } catch (...) {
        if (!failed_.exchange(true)) failure_ = std::current_exception();
      }
      if (--unfinished_ == 0) finished_.Notify();
    }
  }

  std::mutex turn_;
  const std::function<void(unsigned)>* task_ = nullptr;
  std::atomic<uint64_t> unclaimed_{0};  // One bit for each task.
  std::atomic<unsigned> unfinished_{0};
  std::atomic<bool> stopping_{false};
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
  Signal posted_;
  Signal finished_;
  std::vector<std::thread> workers_;
};

unsigned ThreadPool::DefaultThreads() {
  cpu_set_t allowed;
  const unsigned cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                            ? static_cast<unsigned>(CPU_COUNT(&allowed))
                            : std::thread::hardware_concurrency();
  return std::clamp(cpus, 1U, kMaxDefaultThreads);
}

ThreadPool::ThreadPool(unsigned threads) : impl_(std::make_unique<Impl>()) {
  if (threads < 1 || threads > kMaxThreads) {
    throw std::invalid_argument("a pool has from 1 to " + std::to_string(kMaxThreads) + " threads, not " +
                                std::to_string(threads));
  }
  while (impl_->threads() < threads) impl_->AddWorker();
}

ThreadPool::~ThreadPool() = default;

unsigned ThreadPool::threads() const { return impl_->threads(); }

void ThreadPool::Run(unsigned tasks, const std::function<void(unsigned)>& task) {
  if (tasks > kMaxTasks) {
    throw std::invalid_argument("a job has at most " + std::to_string(kMaxTasks) + " tasks, not " +
                                std::to_string(tasks));
  }
  if (tasks == 1) task(0);
  if (tasks > 1) impl_->Run(tasks, task);
}

}  // namespace torusdrive::kernels
