// The error log and the SMART log. They count from the emulator's start, and outlive resets.
#pragma once

#include <array>
#include <chrono>

#include "qemu-dev/nvme/command.h"

namespace torusdrive::nvme {

// There is no sensor, but NVMe requires a temperature and limits for it.
constexpr uint16_t kTemperatureKelvin = 300;
constexpr uint16_t kWarningKelvin = 343;
constexpr uint16_t kCriticalKelvin = 358;

class Health {
 public:
  using ErrorLog = std::array<nvme_error_log_page, kErrorLogEntries>;  // The newest is first.

  void CountCompletion(QueueId queue, const Command& command, const Completion& completion);
  // An error that belongs to no command.
  void CountError(Status status);

  const ErrorLog& errors() const { return errors_; }
  nvme_smart_log Smart(bool temperature_alarm) const;

 private:
  struct Traffic {
    uint64_t commands = 0;
    uint64_t blocks = 0;
  };

  nvme_error_log_page& AddError(Status status);

  std::chrono::steady_clock::time_point power_on_ = std::chrono::steady_clock::now();
  ErrorLog errors_{};
  uint64_t error_count_ = 0;
  uint64_t media_errors_ = 0;
  Traffic reads_, writes_;
};

}  // namespace torusdrive::nvme
