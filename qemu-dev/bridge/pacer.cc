#include "qemu-dev/bridge/pacer.h"

#include <algorithm>

#include "qemu-dev/common/log.h"

namespace torusdrive::bridge {
namespace {

// Far longer than anyone waits, and far from the clock's end.
constexpr double kMaxSeconds = 1e6;

double Milliseconds(Pacer::Clock::duration time) {
  return std::chrono::duration<double, std::milli>(time).count();
}

}  // namespace

void Pacer::Hold(Lane lane, Clock::time_point arrival, uint64_t cycles, const std::atomic<bool>* cancelled,
                 std::function<void()> complete) {
  const std::chrono::duration<double> seconds(
      std::min(static_cast<double>(cycles) / static_cast<double>(clock_hz_), kMaxSeconds));
  const auto device_time = std::chrono::ceil<Clock::duration>(seconds);
  Clock::time_point& lane_free = lane_free_[static_cast<size_t>(lane)];
  std::unique_lock lock(mutex_);
  const Clock::time_point deadline = lane_free = std::max(lane_free, arrival) + device_time;
  lock.unlock();
  room_.Add(cancelled, deadline,
            [this, &lane_free, device_time, deadline, complete = std::move(complete)](bool expired) {
              if (expired) {
                NoteLateness(device_time, Clock::now() - deadline);
              } else {
                // The time that a cancelled command did not wait is not the next one's to wait.
                const std::lock_guard again(mutex_);
                lane_free = std::min(lane_free, Clock::now());
              }
              complete();
            });
}

void Pacer::NoteLateness(Clock::duration device_time, Clock::duration excess) const {
  if (excess <= kGrace) return;
  on_late_(std::chrono::duration_cast<std::chrono::microseconds>(excess));
  // The counters have them all. A warning is for a delay that would spoil a measurement of a program.
  if (device_time < kGrace || excess < device_time / 20) return;
  Log(Topic::kLate,
      "this machine could not keep the pace: a command of {:.1f} ms of device time came {:.1f} ms late",
      Milliseconds(device_time), Milliseconds(excess));
}

}  // namespace torusdrive::bridge
