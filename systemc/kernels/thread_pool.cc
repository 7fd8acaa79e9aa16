#include "systemc/kernels/thread_pool.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

namespace torusdrive::kernels {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;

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
    for (Worker& worker : workers_) worker.posted.Notify();
    for (Worker& worker : workers_) {
      if (worker.thread.joinable()) worker.thread.join();
    }
  }

  void AddWorker() {
    const unsigned number = threads();
    Worker& worker = workers_.emplace_back();
    worker.thread = std::thread([this, &worker, number] { Serve(worker, number); });
  }

  unsigned threads() const { return static_cast<unsigned>(workers_.size()) + 1; }

  // Only the workers that get a task are woken, so a narrow job costs no more in a large pool.
  void Run(unsigned tasks, const std::function<void(unsigned)>& task) {
    const std::lock_guard turn(turn_);
    const unsigned shares = std::min(tasks, threads());
    task_ = &task;
    tasks_ = tasks;
    next_ = unfinished_ = shares;
    for (unsigned number = 1; number < shares; ++number) {
      workers_[number - 1].offered = true;
      workers_[number - 1].posted.Notify();
    }
    RunFrom(0);
    for (unsigned number = 1; number < shares; ++number) {
      if (workers_[number - 1].Claim()) RunFrom(number);
    }
    finished_.Await([this] { return unfinished_ == 0; }, kCallerPoll, [] { hwy::Pause(); });
    if (failed_.exchange(false)) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  struct alignas(64) Worker {
    bool Claim() { return offered && offered.exchange(false); }

    std::atomic<bool> offered{false};  // Whether its first task has yet to be started.
    Signal posted;
    std::thread thread;
  };

  void Serve(Worker& worker, unsigned number) {
    while (!stopping_) {
      // An idle worker holds no task, so yielding to whoever else wants its CPU delays nobody.
      worker.posted.Await([&] { return worker.offered || stopping_; }, kWorkerPoll,
                          [] { std::this_thread::yield(); });
      if (worker.Claim()) RunFrom(number);
    }
  }

  // The job cannot end while this runs, so its members are those that `first` belongs to.
  void RunFrom(unsigned first) {
    for (unsigned index = first; index < tasks_; index = next_++) {
      try {
        (*task_)(index);
      } catch (...) {
        if (!failed_.exchange(true)) failure_ = std::current_exception();
      }
    }
    if (--unfinished_ == 0) finished_.Notify();
  }

  std::mutex turn_;
  const std::function<void(unsigned)>* task_ = nullptr;
  unsigned tasks_ = 0;
  std::atomic<unsigned> next_{0};        // The first task that is nobody's first, and has not been started.
  std::atomic<unsigned> unfinished_{0};  // Calls of RunFrom.
  std::atomic<bool> stopping_{false};
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
  Signal finished_;
  std::deque<Worker> workers_;
};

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
  if (tasks == 1) task(0);
  if (tasks > 1) impl_->Run(tasks, task);
}

}  // namespace torusdrive::kernels
