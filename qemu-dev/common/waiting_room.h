// Commands that wait, on a thread of their own, until a time has come or they are cancelled.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

namespace torusdrive {

class WaitingRoom {
 public:
  using Clock = std::chrono::steady_clock;
  // `expired` is false after a cancellation, and when the room closes. It must not call Add.
  using Leave = std::function<void(bool expired)>;

  explicit WaitingRoom(const char* thread_name) : thread_([this, thread_name] { Watch(thread_name); }) {}
  ~WaitingRoom();  // All that are left leave at once.

  // Any thread may call it. `cancelled` may be null.
  void Add(const std::atomic<bool>* cancelled, Clock::time_point deadline, Leave leave);

 private:
  struct Command {
    const std::atomic<bool>* cancelled;
    Leave leave;
  };

  void Watch(const char* thread_name);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<Clock::time_point, Command> commands_;
  bool closed_ = false;
  std::thread thread_;
};

}  // namespace torusdrive
