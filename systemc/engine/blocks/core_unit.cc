#include "systemc/engine/blocks/core_unit.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "systemc/engine/firmware/cache_layout.h"

namespace torusdrive::engine {
namespace {

using Op = rtl::CoreOperation;

// Twiddles come from the cache, and a step's key from main memory, through the cache.
rtl::Stalls SuppliesOf(const Board& board, const kernels::Shape& shape, bool step) {
  const auto rate = [&](uint64_t bytes_per_second) {
    const __uint128_t words =
        __uint128_t{bytes_per_second} * rtl::kSupplyWord / shape.KeyWordBytes() / board.clock_hz;
    return std::max<uint64_t>(1, static_cast<uint64_t>(words));
  };
  const uint64_t cache = rate(board.cache.bytes_per_second);
  rtl::Stalls stalls;
  stalls.twiddles = {cache, cache, 0, 0};
  if (step) {
    const uint64_t fetch =
        rate(std::min(board.main_memory.bytes_per_second, board.movers * board.mover_bytes_per_second));
    stalls.operands = {std::min(fetch, cache), cache,
                       board.movers_overlap ? KeyRoom(Parameters(shape)) / shape.KeyWordBytes() : 0,
                       board.LatencyCycles(board.main_memory, board.cache)};
  }
  return stalls;
}

// Waiting is simulated cycle by cycle, and cannot be cancelled.
void CheckSupplies(const Board& board, const kernels::Shape& shape, bool step) {
  constexpr double kMostCycles = 2e7;
  const Parameters p(shape);
  const uint64_t memory =
      std::min(board.main_memory.bytes_per_second, board.movers * board.mover_bytes_per_second);
  const uint64_t rate = step ? std::min(memory, board.cache.bytes_per_second) : board.cache.bytes_per_second;
  const uint64_t fetches = step ? DivideUp(p.StepKeyBytes(), KeyRoom(p)) : 0;
  const double cycles = static_cast<double>(p.StepKeyBytes()) * static_cast<double>(board.clock_hz) /
                            static_cast<double>(rate) +
                        static_cast<double>(fetches * board.LatencyCycles(board.main_memory, board.cache));
  if (cycles <= kMostCycles) return;
  throw std::runtime_error(
      fmt::format("the core would wait {:.0f} cycles in a step, over the limit of {:.0f}; raise "
                  "bytes_per_second or lower latency_ns "
                  "of main_memory, cache or data_movers",
                  cycles, kMostCycles));
}

void Append(Tasks& tasks, const Tasks& more) { tasks.insert(tasks.end(), more.begin(), more.end()); }

}  // namespace

CoreUnit::CoreUnit(const Board& board, rtl::WaveSetup waves)
    : board_(board), spec_(board.core.value()), traced_{std::move(waves)} {
  if (!rtl::IsBuiltIn(spec_)) plain_.simulator.emplace(spec_);
  if (!traced_.waves.path.empty()) traced_.simulator.emplace(spec_, traced_.waves);
}

CoreUnit::Outcome CoreUnit::Run(Instance& instance, const kernels::Shape& shape, const Tasks& tasks,
                                bool supplied) {
  const rtl::Ring ring = CoreTasks(spec_, shape).ring();
  const std::pair wanted{ring.size(), ring.modulus};
  try {
    rtl::Simulator& simulator = instance.simulator ? *instance.simulator : instance.simulator.emplace(spec_);
    if (std::exchange(instance.ring, wanted) != wanted) simulator.SetRing(0, ring);
    const rtl::Packer packer(spec_, simulator.widths(), ring);
    std::vector<rtl::Packet> packets;
    packets.reserve(tasks.size());
    for (const rtl::Task& task : tasks) packets.push_back(packer.Pack(task));
    const rtl::Streamed streamed = simulator.Run(
        packets, supplied ? SuppliesOf(board_, shape, tasks[0].operation == Op::kStep) : rtl::Stalls{});

    Outcome outcome{{}, streamed.finish_cycles.back()};
    for (size_t i = 0; i < tasks.size(); ++i) {
      if (tasks[i].operation == Op::kLoad || tasks[i].operation == Op::kStep) continue;
      for (rtl::Polynomial& words : packer.Unpack(tasks[i].operation, streamed.results[i]))
        outcome.results.push_back(std::move(words));
    }
    return outcome;
  } catch (const std::runtime_error&) {
    // The next command gets a new one, and the waveform ends with the failure.
    instance.simulator.reset();
    instance.ring = {};
    throw;
  }
}

CoreUnit::Cost CoreUnit::Calibrated(Op operation, const kernels::Shape& shape, size_t count,
                                    const std::function<Tasks()>& on_zeros) {
  const kernels::Shape step = operation >= Op::kLoad ? shape : kernels::Shape{};
  const auto pattern = std::make_tuple(operation, size_t{shape.N}, count, size_t{step.k}, step.unrolled,
                                       unsigned{step.torus_bits}, unsigned{step.base_log});
  if (const auto found = costs_.find(pattern); found != costs_.end()) return found->second;
  CheckSupplies(board_, shape, operation == Op::kStep);
  const Tasks tasks = on_zeros();
  const Cycles free = Run(plain_, shape, tasks, false).cycles,
               supplied = Run(plain_, shape, tasks, true).cycles;
  return costs_[pattern] = {std::min(free, supplied), supplied - std::min(free, supplied)};
}

CoreUnit::Cost CoreUnit::Stream(Op operation, const kernels::Shape& shape, size_t count, uint64_t* out,
                                const uint64_t* a, const uint64_t* b) {
  const auto tasks = [&](const uint64_t* data, const uint64_t* operands) {
    const CoreTasks make(spec_, shape);
    return make.Each(operation, make.Residues(data, count),
                     make.Residues(operands, operation >= Op::kMultiply ? count : 0));
  };
  const Cost cost = Calibrated(operation, shape, count, [&] { return tasks(nullptr, nullptr); });
  if (out == nullptr) return cost;
  const Outcome outcome = Run(Worker(), shape, tasks(a, b), true);
  for (size_t i = 0; i < count; ++i)
    std::copy(outcome.results[i].begin(), outcome.results[i].end(), out + i * shape.N);
  return AsCalibrated(cost, outcome);
}

// FHEW's core holds the accumulator as a spectrum, and transforms it on its way in and out.
CoreUnit::Cost CoreUnit::Cmux(const kernels::Shape& shape, void* accumulator, const void* other,
                              const void* key, uint64_t rotation) {
  const Cost cost = Calibrated(Op::kStep, shape, shape.levels,
                               [&] { return Tasks{CoreTasks(spec_, shape).Step(nullptr, 0)}; });
  if (accumulator == nullptr) return cost;
  const CoreTasks make(spec_, shape);
  const auto run = [&](const Tasks& tasks) { return Run(Worker(), shape, tasks, true); };
  Polynomials words = make.ReadAccumulator(accumulator);
  if (shape.IsFhew()) words = run(make.Each(Op::kForward, words)).results;
  run(make.Loads(words));
  if (other != nullptr) run(make.Loads(make.ReadAccumulator(other), CoreTasks::kCopySlot));
  const Outcome step = run({make.Step(key, rotation)});
  words = run(make.Stores()).results;
  if (shape.IsFhew()) words = run(make.Each(Op::kInverse, words)).results;
  make.WriteAccumulator(accumulator, words);
  return AsCalibrated(cost, step);
}

CoreUnit::Cost CoreUnit::Moves(const kernels::Shape& shape, size_t loads) {
  return Calibrated(Op::kLoad, shape, loads, [&] {
    const CoreTasks make(spec_, shape);
    const Polynomials zeros = make.ReadAccumulator(nullptr);
    Tasks tasks;
    if (shape.IsFhew()) Append(tasks, make.Each(Op::kForward, zeros));
    for (unsigned load = 0; load < loads; ++load)
      Append(tasks, make.Loads(zeros, load * CoreTasks::kCopySlot));
    Append(tasks, make.Stores());
    if (shape.IsFhew()) Append(tasks, make.Each(Op::kInverse, zeros));
    return tasks;
  });
}

CoreUnit::Cost CoreUnit::AsCalibrated(const Cost& cost, const Outcome& outcome) const {
  if (outcome.cycles == cost.working + cost.waiting) return cost;
  throw std::runtime_error(
      fmt::format("the core {} took {} cycles, and {} on zeros, but cycles must not depend on the data",
                  spec_.top, outcome.cycles, cost.working + cost.waiting));
}

}  // namespace torusdrive::engine
