#include "systemc/engine/seams.h"

#include <memory>

#include "systemc/kernels/blind_rotator.h"

namespace torusdrive::engine {

Seams DefaultSeams() {
  Seams seams;
  seams.transform = [core = std::shared_ptr<rtl::NttCore>()](const std::vector<rtl::NttPair>& pairs) mutable {
    if (!core) core = std::make_shared<rtl::NttCore>();
    return core->Run(pairs);
  };
  seams.prepare = [](const kernels::Shape& shape, const uint64_t* bkntt, kernels::ThreadPool& pool,
                     const kernels::Checkpoint& checkpoint) {
    auto rotator = std::make_shared<kernels::BlindRotator>(shape, bkntt, pool, checkpoint);
    return [rotator](uint32_t* accumulator, const uint32_t* rotations, size_t index) {
      rotator->Run(accumulator, rotations, index, index + 1);
    };
  };
  return seams;
}

}  // namespace torusdrive::engine
