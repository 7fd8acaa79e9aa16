#include "systemc/engine/seams.h"

#include <memory>

namespace torusdrive::engine {

Seams DefaultSeams() {
  Seams seams;
  seams.make_core = [](const rtl::NttSetup& setup) {
    return [core = std::make_shared<rtl::NttCore>(setup)](const std::vector<rtl::NttPair>& pairs) {
      return core->Run(pairs);
    };
  };
  seams.prepare = [](const kernels::Shape& shape, const uint64_t* bkntt, kernels::ThreadPool& pool,
                     const kernels::Checkpoint& checkpoint) {
    auto rotator = std::make_shared<kernels::BlindRotator>(shape, bkntt, pool, checkpoint);
    return [rotator](const Lanes& lanes, size_t index) {
      const uint64_t before = rotator->fallbacks();
      rotator->RunMany(lanes, index, index + 1);
      return rotator->fallbacks() - before;
    };
  };
  return seams;
}

}  // namespace torusdrive::engine
