// Commands that hang. Each ends, as aborted, only when it is cancelled or its limit has passed.
#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>
#include <thread>

#include "qemu-dev/nvme/backend.h"

namespace torusdrive::faults {

class StuckCommands {
 public:
  StuckCommands() : thread_([this] { Watch(); }) {}
  ~StuckCommands();  // Aborts those that are left.

  void Add(const std::atomic<bool>* cancelled, std::optional<std::chrono::seconds> limit,
           nvme::Backend::Done done);

 private:
  using Clock = std::chrono::steady_clock;

  struct Command {
    const std::atomic<bool>* cancelled;
    Clock::time_point deadline;
    nvme::Backend::Done done;
  };

  void Watch();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Command> commands_;
  bool closed_ = false;
  std::thread thread_;
};

}  // namespace torusdrive::faults
