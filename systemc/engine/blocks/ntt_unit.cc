#include "systemc/engine/blocks/ntt_unit.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <stdexcept>
#include <tuple>

namespace torusdrive::engine {

NttUnit::NttUnit(const rtl::NttSetup& setup, const Seams& seams, kernels::ThreadPool& pool, bool share)
    : setup_(setup), seams_(seams), pool_(pool), cores_(share && setup.waves.empty() ? pool.threads() : 1) {
  if (!setup.waves.empty()) cores_[0] = seams.make_core(setup);
}

Cycles NttUnit::Transform(const std::vector<rtl::NttPair>& stream) {
  const size_t parts = std::min(cores_.size(), stream.size());
  for (size_t part = 0; part < parts; ++part) {
    if (!cores_[part]) cores_[part] = seams_.make_core(setup_);
  }
  if (parts == 1) return cores_[0](stream).back();

  const auto calibrated = [&](size_t pairs) {
    return CalibratedCycles(stream[0].direction, stream[0].log_n, pairs);
  };
  pool_.Run(parts, [&](unsigned part) {
    const auto bound = [&](size_t i) {
      return stream.begin() + static_cast<ptrdiff_t>(stream.size() * i / parts);
    };
    const std::vector<rtl::NttPair> pairs(bound(part), bound(part + 1));
    // The whole stream's count stands for this run only while cycles do not depend on the data.
    if (cores_[part](pairs).back() != calibrated(pairs.size())) {
      throw std::logic_error("the NTT core's RTL took other cycles than in calibration");
    }
  });
  return calibrated(stream.size());
}

Cycles NttUnit::CalibratedCycles(rtl::Direction direction, unsigned log_n, size_t pairs) const {
  static std::mutex mutex;
  static std::map<std::tuple<unsigned, rtl::Direction, unsigned, size_t>, Cycles> known;

  const std::lock_guard lock(mutex);
  const auto pattern = std::make_tuple(setup_.butterflies, direction, log_n, pairs);
  if (const auto found = known.find(pattern); found != known.end()) return found->second;

  std::vector<uint64_t> zeros(2 * pairs << log_n);
  std::vector<rtl::NttPair> stream;
  stream.reserve(pairs);
  for (size_t i = 0; i < pairs; ++i) {
    stream.push_back({direction, log_n, &zeros[2 * i << log_n], &zeros[(2 * i + 1) << log_n]});
  }
  const Cycles cycles = rtl::NttCore({setup_.butterflies}).Run(stream).back();
  known.emplace(pattern, cycles);
  return cycles;
}

}  // namespace torusdrive::engine
