// The drive's power supply, which an injected fault can cut.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "qemu-dev/faults/fault.h"
#include "qemu-dev/faults/volatile_ssd.h"

namespace torusdrive::app {

constexpr int kPowerCutStatus = 3;

class Power {
 public:
  Power(ssd::ImageSsd& ssd, const std::vector<faults::Fault>& faults, std::function<void()> last_deed);

  // What the drive should use: the SSD itself, unless a power cut is armed.
  ssd::Ssd& ssd() { return volatile_ ? static_cast<ssd::Ssd&>(*volatile_) : ssd_; }

  // Loses what is not durable, says so, and ends the process. Any thread may call it.
  void Cut(const faults::Fault& fault, const std::string& when);
  void OnSignal();

 private:
  ssd::ImageSsd& ssd_;
  std::function<void()> last_deed_;
  std::optional<faults::VolatileSsd> volatile_;
  std::optional<faults::Fault> at_signal_;
};

}  // namespace torusdrive::app
