#include "systemc/engine/seams.h"

#include <memory>

#include "systemc/kernels/blind_rotator.h"
#include "systemc/kernels/fhew_steps.h"
#include "systemc/kernels/unit_steps.h"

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

// These read the key where it is, and have no guards. Each lane has a thread.
template <typename KeyWord, typename Steps>
NativeCmux InLanes(Steps steps, const kernels::Shape& shape, const uint64_t* bkntt,
                   kernels::ThreadPool& pool) {
  return [=, &pool](const Lanes& lanes, size_t first, size_t last) {
    pool.Run(lanes.size(), [&](unsigned i) {
      steps(static_cast<uint32_t*>(lanes[i].accumulator), lanes[i].rotations, first, last,
            reinterpret_cast<const KeyWord*>(bkntt), shape);
    });
    return uint64_t{0};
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
    if (shape.rotation == kernels::Rotation::kUnit)
      return InLanes<uint64_t>(kernels::UnitSteps, shape, bkntt, pool);
    if (shape.IsFhew()) return InLanes<uint32_t>(kernels::FhewSteps, shape, bkntt, pool);
    return (shape.torus_bits == 64 ? Prepare<uint64_t> : Prepare<uint32_t>)(shape, bkntt, pool, checkpoint);
  };
  return seams;
}

}  // namespace torusdrive::engine
