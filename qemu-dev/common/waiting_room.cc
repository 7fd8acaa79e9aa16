#include "qemu-dev/common/waiting_room.h"

#include <pthread.h>
#include <sys/prctl.h>

#include <algorithm>

namespace torusdrive {
namespace {

// Nothing announces a cancellation, so the thread looks this often while a command waits.
constexpr std::chrono::milliseconds kInterval{10};

}  // namespace

WaitingRoom::~WaitingRoom() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void WaitingRoom::Add(const std::atomic<bool>* cancelled, Clock::time_point deadline, Leave leave) {
  const std::lock_guard lock(mutex_);
  commands_.emplace(deadline, Command{cancelled, std::move(leave)});
  changed_.notify_one();
}

void WaitingRoom::Watch(const char* thread_name) {
  pthread_setname_np(pthread_self(), thread_name);
  prctl(PR_SET_TIMERSLACK, 1);  // Linux's default of 50 microseconds is as long as a short command.
  std::unique_lock lock(mutex_);
  while (!closed_ || !commands_.empty()) {
    changed_.wait(lock, [this] { return closed_ || !commands_.empty(); });
    if (!closed_) changed_.wait_until(lock, std::min(commands_.begin()->first, Clock::now() + kInterval));
    const Clock::time_point now = Clock::now();
    for (auto entry = commands_.begin(); entry != commands_.end();) {
      const auto& [cancelled, leave] = entry->second;
      const bool wanted = !closed_ && (cancelled == nullptr || !*cancelled);
      if (wanted && now < entry->first) {
        ++entry;
        continue;
      }
      leave(wanted);
      entry = commands_.erase(entry);
    }
  }
}

}  // namespace torusdrive
