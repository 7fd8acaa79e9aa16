#include "systemc/engine/seams.h"

#include <memory>

#include "systemc/kernels/blind_rotator.h"

namespace torusdrive::engine {
namespace {

template <typename Word>
NativeCmux Prepare(const kernels::Shape& shape, const uint64_t* bkntt, kernels::ThreadPool& pool,
                   const kernels::Checkpoint& checkpoint) {
  using Rotator = kernels::BlindRotatorOf<Word>;
  auto rotator = std::make_shared<Rotator>(shape, bkntt, pool, checkpoint);
  return [rotator](const Lanes& lanes, size_t first, size_t last) {
    std::vector<typename Rotator::Lane> typed;
    typed.reserve(lanes.size());
    for (const Lane& lane : lanes) typed.push_back({static_cast<Word*>(lane.accumulator), lane.rotations});
    const uint64_t before = rotator->fallbacks();
    rotator->RunMany(typed, first, last);
    return rotator->fallbacks() - before;
  };
}

}  // namespace

Seams DefaultSeams() {
  Seams seams;
  seams.make_core = [](const rtl::NttSetup& setup) {
    return [core = std::make_shared<rtl::NttCore>(setup)](const std::vector<rtl::NttPair>& pairs) {
      return core->Run(pairs);
    };
  };
  seams.prepare = [](const kernels::Shape& shape, const uint64_t* bkntt, kernels::ThreadPool& pool,
                     const kernels::Checkpoint& checkpoint) {
    return (shape.torus_bits == 64 ? Prepare<uint64_t> : Prepare<uint32_t>)(shape, bkntt, pool, checkpoint);
  };
  return seams;
}

}  // namespace torusdrive::engine
