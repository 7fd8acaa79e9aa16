#include "qemu-dev/app/power.h"

#include <cstdio>
#include <cstdlib>

#include "qemu-dev/common/log.h"

namespace torusdrive::app {

Power::Power(ssd::ImageSsd& ssd, const std::vector<faults::Fault>& faults, std::function<void()> last_deed)
    : ssd_(ssd), last_deed_(std::move(last_deed)) {
  for (const faults::Fault& fault : faults) {
    if (fault.kind == faults::Kind::kPowerCut && !volatile_) volatile_.emplace(ssd);
    if (fault.at_signal) at_signal_ = fault;
  }
}

void Power::Cut(const faults::Fault& fault, const std::string& when) {
  if (!volatile_) return;
  volatile_->CutPower(fault.seed, [&](const faults::Loss& loss) {
    const std::string outcome =
        loss.complete
            ? fmt::format("{} of {} unflushed blocks were lost", loss.lost_blocks, loss.unflushed_blocks)
            : "the image could not be changed, so unflushed blocks may have survived";
    std::fprintf(stderr, "torusdrive-emu: injected power cut %s: %s\n", when.c_str(), outcome.c_str());
    last_deed_();
    // No destructor runs, since those would finish commands.
    std::_Exit(loss.complete ? kPowerCutStatus : EXIT_FAILURE);
  });
}

void Power::OnSignal() {
  if (at_signal_) return Cut(*at_signal_, "at a signal");
  Log(Topic::kInjected, "SIGUSR1 cuts the power only with --fault power-cut:at=signal");
}

}  // namespace torusdrive::app
