#include "qemu-dev/faults/stuck_commands.h"

#include <pthread.h>

#include "qemu-dev/common/log.h"

namespace torusdrive::faults {
namespace {

// Nothing announces a cancellation, so the thread looks this often while a command is stuck.
constexpr std::chrono::milliseconds kInterval{10};

}  // namespace

StuckCommands::~StuckCommands() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void StuckCommands::Add(const std::atomic<bool>* cancelled, std::optional<std::chrono::seconds> limit,
                        nvme::Backend::Done done) {
  const std::lock_guard lock(mutex_);
  commands_.push_back({cancelled, limit ? Clock::now() + *limit : Clock::time_point::max(), std::move(done)});
  changed_.notify_one();
}

void StuckCommands::Watch() {
  pthread_setname_np(pthread_self(), "faults");
  std::unique_lock lock(mutex_);
  while (!closed_ || !commands_.empty()) {
    changed_.wait(lock, [this] { return closed_ || !commands_.empty(); });
    changed_.wait_for(lock, kInterval, [this] { return closed_; });
    commands_.remove_if([this](const Command& command) {
      if (!closed_ && (command.cancelled == nullptr || !*command.cancelled)) {
        if (Clock::now() < command.deadline) return false;
        Log(Topic::kInjected,
            "injected timeout: the host did not abort the command in time, so the drive has");
      }
      command.done({nvme::Status::kAbortRequested});
      return true;
    });
  }
}

}  // namespace torusdrive::faults
