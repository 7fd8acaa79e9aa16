// A small fork-join pool for jobs of tens of microseconds.
#pragma once

#include <functional>
#include <memory>

namespace torusdrive::kernels {

// Long work calls one now and then, from any of its threads. It throws to stop the work. It may be empty.
using Checkpoint = std::function<void()>;

// Workers poll briefly after a job, so they stay hot through a bootstrap, and then sleep.
class ThreadPool {
 public:
  static constexpr unsigned kMaxThreads = 1024;

  // `threads` counts the caller of Run, so 1 starts none. Throws std::invalid_argument outside
  // 1..kMaxThreads, and std::system_error if a thread cannot start.
  explicit ThreadPool(unsigned threads);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  unsigned threads() const;

  // Calls task(0) ... task(tasks - 1), and returns when all have ended. The caller is thread 0. Thread i
  // starts with task i, whose data its cache may still hold. The caller runs whatever no worker has started,
  // so a worker that gets no CPU holds nothing up. If tasks throw, one of the exceptions is rethrown. Callers
  // on several threads take turns; a task must not call Run.
  void Run(unsigned tasks, const std::function<void(unsigned)>& task);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace torusdrive::kernels
