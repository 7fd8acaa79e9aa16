#include "systemc/platform/cores/calibration.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "rtl/sim/ntt_core.h"
#include "systemc/boards/cache_needs.h"

namespace torusdrive::engine {
namespace {

using Op = rtl::CoreOperation;

void Append(Tasks& tasks, const Tasks& more) { tasks.insert(tasks.end(), more.begin(), more.end()); }

}  // namespace

Calibration::Cost Calibration::Stream(Op operation, const Ring& ring, size_t count) {
  if (!board_.CoreHas(operation)) return {Circuit(operation, ring.log_n, DivideUp<size_t>(count, 2)), 0};
  return Recall({false, operation, ring.log_n, count, 0, false, 0, 0}, [&] {
    const bool pointwise = operation >= Op::kMultiply;  // It takes no twiddles.
    if (!pointwise)
      CheckWait(count * ring.log_n * ring.size() * sizeof(uint64_t), board_.cache.bytes_per_second, 0);
    const Polynomials zeros(count, rtl::Polynomial(ring.size()));
    const Tasks tasks = Each(board_.core.value(), operation, zeros, pointwise ? zeros : Polynomials{});
    if (pointwise) return Cost{driver_.Run({{0, ring}}, tasks, {}).cycles, 0};
    return Measure(ring, tasks, TwiddleSupply(board_));
  });
}

Calibration::Cost Calibration::Residues(Op operation, const Ring& ring, size_t count) {
  constexpr size_t kMeasured = 4;
  const auto cost = [&](size_t residues) { return Stream(operation, ring, residues); };
  if (count <= kMeasured || cost(1).waiting != 0) return cost(count);
  const Cycles each = cost(2).working - cost(1).working;
  for (size_t last = 2; last <= kMeasured; ++last) {
    if (cost(last).working - cost(last - 1).working != each || cost(last).waiting != 0) return cost(count);
  }
  return {cost(1).working + (count - 1) * each, 0};
}

Cycles Calibration::Circuit(Op operation, unsigned log_n, size_t pairs) {
  const auto measure = [&] {
    std::vector<uint64_t> zeros(2 * pairs << log_n);
    return Cost{rtl::NttCore({board_.butterflies}).Run(PairsOf(operation, log_n, zeros.data(), pairs)).back(),
                0};
  };
  return Recall({true, operation, log_n, pairs, 0, false, 0, 0}, measure).working;
}

Calibration::Cost Calibration::Step(const Shape& shape) {
  return Recall(PatternOf(Op::kStep, shape, shape.levels), [&] {
    CheckWait(shape.StepKeyBytes(), FetchRate(board_), DivideUp(shape.StepKeyBytes(), KeyRoom(shape)));
    const CoreTasks make(board_.core.value(), shape);
    return Measure(make.ring(), {make.Step(nullptr, 0)}, StepSupply(board_, shape));
  });
}

Cycles Calibration::Round(const Shape& shape, unsigned accumulators) {
  const auto measure = [&] {
    const CoreTasks make(board_.core.value(), shape);
    Tasks round(accumulators, make.Step(nullptr, 0));
    for (unsigned slot = 0; slot < accumulators; ++slot) {
      round[slot].slot = slot;
      round[slot].word.keeps_key = slot + 1 < accumulators;
      if (slot > 0) round[slot].operands.clear();
    }
    const Cycles one = driver_.Run({{0, make.ring()}}, round, {}).cycles;
    Append(round, Tasks(round));
    return Cost{driver_.Run({{0, make.ring()}}, round, {}).cycles - one, 0};
  };
  // A store is never measured alone, so its patterns are free for this.
  return Recall(PatternOf(Op::kStore, shape, size_t{shape.levels} << 8 | accumulators), measure).working;
}

// FHEW's core holds the accumulator as a spectrum, and transforms it on its way in and out.
Calibration::Cost Calibration::Moves(const Shape& shape, size_t loads) {
  return Recall(PatternOf(Op::kLoad, shape, loads), [&] {
    CheckWait(shape.StepKeyBytes(), board_.cache.bytes_per_second, 0);
    const rtl::CoreSpec& spec = board_.core.value();
    const CoreTasks make(spec, shape);
    const Polynomials zeros = make.ReadAccumulator(nullptr);
    Tasks tasks;
    if (shape.IsFhew()) Append(tasks, Each(spec, Op::kForward, zeros));
    for (unsigned load = 0; load < loads; ++load)
      Append(tasks, make.Loads(zeros, load * CoreTasks::kCopySlot));
    Append(tasks, make.Stores());
    if (shape.IsFhew()) Append(tasks, Each(spec, Op::kInverse, zeros));
    return Measure(make.ring(), tasks, TwiddleSupply(board_, shape.KeyWordBytes()));
  });
}

void Calibration::Prepare(const Shape& shape) {
  if (board_.Steps(shape)) {
    Step(shape);
    Moves(shape, 1);
  } else {
    Stream(Op::kForward, RingOf(shape), shape.GgswRows());
    Stream(Op::kInverse, RingOf(shape), shape.k + 1);
  }
}

Calibration::Pattern Calibration::PatternOf(Op operation, const Shape& shape, size_t count) {
  return {false, operation, shape.LogN(), count, shape.k, shape.unrolled, shape.torus_bits, shape.base_log};
}

Calibration::Cost Calibration::Recall(const Pattern& pattern, const std::function<Cost()>& measure) {
  const auto found = costs_.find(pattern);
  return found != costs_.end() ? found->second : costs_.emplace(pattern, measure()).first->second;
}

// From a run that nothing holds up, and one with the board's supplies.
Calibration::Cost Calibration::Measure(const Ring& ring, const Tasks& tasks, const rtl::Stalls& supplies) {
  const Cycles free = driver_.Run({{0, ring}}, tasks, {}).cycles;
  const Cycles supplied = driver_.Run({{0, ring}}, tasks, supplies).cycles;
  const Cycles working = std::min(free, supplied);
  return {working, supplied - working};
}

// Waiting is simulated cycle by cycle, and cannot be cancelled.
void Calibration::CheckWait(uint64_t bytes, uint64_t rate, uint64_t fetches) const {
  constexpr double kMostCycles = 2e7;
  const double cycles =
      static_cast<double>(bytes) * static_cast<double>(board_.clock_hz) / static_cast<double>(rate) +
      static_cast<double>(fetches * board_.LatencyCycles(board_.main_memory, board_.cache));
  if (cycles <= kMostCycles) return;
  throw std::runtime_error(
      fmt::format("the core would wait {:.0f} cycles in a step, over the limit of {:.0f}; raise "
                  "bytes_per_second or lower latency_ns of main_memory, cache or data_movers",
                  cycles, kMostCycles));
}

}  // namespace torusdrive::engine
