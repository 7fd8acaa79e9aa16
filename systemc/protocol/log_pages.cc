#include "systemc/protocol/log_pages.h"

#include <algorithm>

namespace torusdrive {

void AddCounters(wire::Counters& counters, const wire::Counters& more, uint64_t times) {
  using C = wire::Counters;
  for (const auto field : {&C::cycles,
                           &C::compute_cycles,
                           &C::instruction_cycles,
                           &C::ntt_cycles,
                           &C::commands,
                           &C::programs,
                           &C::instructions,
                           &C::bootstraps,
                           &C::cmuxes,
                           &C::transforms,
                           &C::rtl_transforms,
                           &C::lockstep_checks,
                           &C::page_ins,
                           &C::page_outs,
                           &C::paging_cycles,
                           &C::fitted_cycles,
                           &C::extrapolated_cycles,
                           &C::inverse_ntt_cycles,
                           &C::multiply_cycles,
                           &C::decompose_cycles,
                           &C::accumulator_cycles,
                           &C::key_switch_cycles,
                           &C::sample_cycles,
                           &C::transfer_cycles,
                           &C::firmware_cycles,
                           &C::late_commands,
                           &C::late_microseconds,
                           &C::shared_bootstraps,
                           &C::fallback_cmuxes,
                           &C::cmux_cycles,
                           &C::rtl_cycles,
                           &C::serial_cmuxes}) {
    counters.*field += more.*field * times;
  }
}

void LogPages::RecordFault(wire::Status status, std::string_view message) {
  ++fault.count;
  fault.status = status;
  fault.message = {};
  message = message.substr(0, fault.message.size() - 1);
  std::transform(message.begin(), message.end(), fault.message.begin(),
                 [](char c) { return c >= ' ' && c <= '~' ? c : '?'; });
}

wire::Counters LogPages::CountersOn(const wire::Capabilities& board) const {
  wire::Counters page = counters;
  page.clock_hz = board.clock_hz;
  if ((board.flags & wire::kFlagSoc) != 0) page.rtl_transforms = page.transforms;
  const double seconds = static_cast<double>(page.cycles) / static_cast<double>(board.clock_hz);
  page.energy_microjoules =
      static_cast<uint64_t>(std::min(seconds * board.busy_milliwatts * 1e3 + 0.5, 9e18));
  return page;
}

}  // namespace torusdrive
