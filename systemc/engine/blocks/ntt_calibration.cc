#include "systemc/engine/blocks/ntt_calibration.h"

#include <map>
#include <mutex>
#include <tuple>
#include <vector>

namespace torusdrive::engine {

Cycles CalibratedNttCycles(rtl::Direction direction, unsigned log_n, size_t pairs) {
  static std::mutex mutex;
  static std::map<std::tuple<rtl::Direction, unsigned, size_t>, Cycles> known;

  const std::lock_guard lock(mutex);
  const auto pattern = std::make_tuple(direction, log_n, pairs);
  if (const auto found = known.find(pattern); found != known.end()) return found->second;

  // The core's time does not depend on the data.
  std::vector<uint64_t> zeros(2 * pairs << log_n);
  std::vector<rtl::NttPair> stream;
  stream.reserve(pairs);
  for (size_t i = 0; i < pairs; ++i) {
    stream.push_back({direction, log_n, &zeros[2 * i << log_n], &zeros[(2 * i + 1) << log_n]});
  }
  const Cycles cycles = rtl::NttCore().Run(stream).back();
  known.emplace(pattern, cycles);
  return cycles;
}

}  // namespace torusdrive::engine
