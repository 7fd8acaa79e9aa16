// Holds each completion back until its device time has passed.
#pragma once

#include <array>
#include <functional>
#include <mutex>

#include "qemu-dev/common/waiting_room.h"

namespace torusdrive::bridge {

class Pacer {
 public:
  using Clock = WaitingRoom::Clock;

  // Commands of one lane take their device time in turn. Ordinary I/O goes on during a program.
  enum class Lane { kSsd, kEngine };

  // A command counts as late only past this, since a thread can take a good part of it to wake.
  static constexpr std::chrono::milliseconds kGrace{1};

  // `on_late` gets the excess of each late command, before that completes.
  Pacer(uint64_t clock_hz, std::function<void(std::chrono::microseconds)> on_late)
      : clock_hz_(clock_hz), on_late_(std::move(on_late)) {}

  // For a command that came at `arrival` and has done its work. A cancellation ends the wait. Any thread may
  // call it, and `complete` runs on any thread.
  void Hold(Lane lane, Clock::time_point arrival, uint64_t cycles, const std::atomic<bool>* cancelled,
            std::function<void()> complete);

 private:
  void NoteLateness(Clock::duration device_time, Clock::duration excess) const;

  uint64_t clock_hz_;
  std::function<void(std::chrono::microseconds)> on_late_;
  std::mutex mutex_;
  std::array<Clock::time_point, 2> lane_free_{};
  WaitingRoom room_{"pace"};  // Last, so that its commands leave while the rest is there.
};

}  // namespace torusdrive::bridge
