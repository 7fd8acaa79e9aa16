// Runs a job through the driver that the engine uses.
#include "rtl/sim/ntt_core.h"
#include "rtl/tests/bench/job.h"

int main() {
  using torusdrive::rtl::NttCore;
  return torusdrive::rtl::ServeJob([](const auto& pairs) { return NttCore().Run(pairs); });
}
