#include "systemc/engine/blocks/core_unit.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "systemc/engine/firmware/cache_layout.h"

namespace torusdrive::engine {
namespace {

using Op = rtl::CoreOperation;

// A stream that grows evenly up to this length, and never waits, is taken to go on so.
constexpr size_t kEvenStream = 4;

// In bytes a second: from main memory, by all the movers, into the cache.
uint64_t FetchRate(const Board& board) {
  return std::min({board.main_memory.bytes_per_second, board.movers * board.mover_bytes_per_second,
                   board.cache.bytes_per_second});
}

uint64_t SupplyRate(const Board& board, uint64_t bytes_per_second, uint64_t word_bytes) {
  const __uint128_t words = __uint128_t{bytes_per_second} * rtl::kSupplyWord / word_bytes / board.clock_hz;
  return std::max<uint64_t>(1, static_cast<uint64_t>(words));
}

// Twiddles come from the cache.
rtl::Stalls TwiddleSupply(const Board& board, uint64_t word_bytes = sizeof(uint64_t)) {
  const uint64_t cache = SupplyRate(board, board.cache.bytes_per_second, word_bytes);
  rtl::Stalls stalls;
  stalls.twiddles = {cache, cache, 0, 0};
  return stalls;
}

// A step's key comes from main memory, through the cache.
rtl::Stalls SuppliesOf(const Board& board, const kernels::Shape& shape, bool step) {
  rtl::Stalls stalls = TwiddleSupply(board, shape.KeyWordBytes());
  if (step) {
    stalls.operands = {SupplyRate(board, FetchRate(board), shape.KeyWordBytes()), stalls.twiddles.rate,
                       board.movers_overlap ? KeyRoom(Parameters(shape)) / shape.KeyWordBytes() : 0,
                       board.LatencyCycles(board.main_memory, board.cache)};
  }
  return stalls;
}

// Waiting is simulated cycle by cycle, and cannot be cancelled.
void CheckWait(const Board& board, uint64_t bytes, uint64_t rate, uint64_t fetches) {
  constexpr double kMostCycles = 2e7;
  const double cycles =
      static_cast<double>(bytes) * static_cast<double>(board.clock_hz) / static_cast<double>(rate) +
      static_cast<double>(fetches * board.LatencyCycles(board.main_memory, board.cache));
  if (cycles <= kMostCycles) return;
  throw std::runtime_error(
      fmt::format("the core would wait {:.0f} cycles in a step, over the limit of {:.0f}; raise "
                  "bytes_per_second or lower latency_ns "
                  "of main_memory, cache or data_movers",
                  cycles, kMostCycles));
}

void CheckSupplies(const Board& board, const Parameters& p, bool step) {
  CheckWait(board, p.StepKeyBytes(), step ? FetchRate(board) : board.cache.bytes_per_second,
            step ? DivideUp(p.StepKeyBytes(), KeyRoom(p)) : 0);
}

// From a run that nothing holds up, and one with the board's supplies.
CoreUnit::Cost CostOf(Cycles free, Cycles supplied) {
  const Cycles working = std::min(free, supplied);
  return {working, supplied - working};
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
  return Run(instance, {{0, CoreTasks(spec_, shape).ring()}}, tasks,
             supplied ? SuppliesOf(board_, shape, tasks[0].operation == Op::kStep) : rtl::Stalls{});
}

CoreUnit::Outcome CoreUnit::Run(Instance& instance, const Rings& rings, const Tasks& tasks,
                                const rtl::Stalls& supplies) {
  try {
    rtl::Simulator& simulator = instance.simulator ? *instance.simulator : instance.simulator.emplace(spec_);
    for (const auto& [slot, ring] : rings) {
      // A root has one order, so it also tells the size.
      rtl::Ring& held = instance.rings[slot];
      if (held.modulus != ring.modulus || held.psi != ring.psi) simulator.SetRing(slot, ring);
      held = ring;
    }
    const auto packer = [&](const rtl::Task& task) {
      return rtl::Packer(spec_, simulator.widths(), rings.at(task.RingSlot()));
    };
    std::vector<rtl::Packet> packets;
    packets.reserve(tasks.size());
    for (const rtl::Task& task : tasks) packets.push_back(packer(task).Pack(task));
    const rtl::Streamed streamed = simulator.Run(packets, supplies);

    Outcome outcome{{}, streamed.finish_cycles.back()};
    for (size_t i = 0; i < tasks.size(); ++i) {
      if (tasks[i].operation == Op::kLoad || tasks[i].operation == Op::kStep) continue;
      for (rtl::Polynomial& words : packer(tasks[i]).Unpack(tasks[i].operation, streamed.results[i]))
        outcome.results.push_back(std::move(words));
    }
    return outcome;
  } catch (const std::runtime_error&) {
    // The next command gets a new one, and the waveform ends with the failure.
    instance.simulator.reset();
    instance.rings.clear();
    throw;
  }
}

CoreUnit::Cost CoreUnit::Calibrated(Op operation, const kernels::Shape& shape, size_t count,
                                    const std::function<Tasks()>& on_zeros) {
  const kernels::Shape step = operation >= Op::kLoad ? shape : kernels::Shape{};
  const auto pattern = std::make_tuple(operation, size_t{shape.N}, count, size_t{step.k}, step.unrolled,
                                       unsigned{step.torus_bits}, unsigned{step.base_log});
  if (const auto found = costs_.find(pattern); found != costs_.end()) return found->second;
  CheckSupplies(board_, Parameters(shape), operation == Op::kStep);
  const Tasks tasks = on_zeros();
  const Cycles free = Run(plain_, shape, tasks, false).cycles,
               supplied = Run(plain_, shape, tasks, true).cycles;
  return costs_[pattern] = CostOf(free, supplied);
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

CoreUnit::Cost CoreUnit::OnZeros(Op operation, const rtl::Ring& ring, size_t count) {
  const auto pattern = std::make_tuple(operation, ring.log_n, count);
  if (const auto found = residue_costs_.find(pattern); found != residue_costs_.end()) return found->second;
  const bool pointwise = operation >= Op::kMultiply;  // It takes no twiddles.
  if (!pointwise)
    CheckWait(board_, count * ring.log_n * ring.size() * sizeof(uint64_t), board_.cache.bytes_per_second, 0);
  const Polynomials zeros{rtl::Polynomial(ring.size())};
  const Tasks tasks(count, {operation, 0, zeros, pointwise ? zeros : Polynomials{}});
  const Cycles free = Run(plain_, {{0, ring}}, tasks, {}).cycles;
  const Cycles supplied = pointwise ? free : Run(plain_, {{0, ring}}, tasks, TwiddleSupply(board_)).cycles;
  return residue_costs_[pattern] = CostOf(free, supplied);
}

CoreUnit::Cost CoreUnit::ResidueCost(Op operation, const rtl::Ring& ring, size_t count) {
  const auto cost = [&](size_t residues) { return OnZeros(operation, ring, residues); };
  const auto added = [&](size_t last) {
    return std::pair{cost(last).working - cost(last - 1).working,
                     cost(last).waiting - cost(last - 1).waiting};
  };
  if (count <= kEvenStream || cost(1).waiting != 0) return cost(count);
  const auto each = added(kEvenStream);
  for (size_t last = 2; last < kEvenStream; ++last) {
    if (added(last) != each || each.second != 0) return cost(count);
  }
  return {cost(1).working + (count - 1) * each.first, 0};
}

Polynomials CoreUnit::StreamResidues(Op operation, const std::vector<Residue>& residues) {
  const Cost cost = ResidueCost(operation, residues[0].ring, residues.size());
  Rings rings;
  Tasks tasks;
  for (const auto& [slot, ring, words, operands] : residues) {
    rings[slot] = ring;
    tasks.push_back({operation, slot, {words}, operands.empty() ? Polynomials{} : Polynomials{operands}});
  }
  Outcome outcome = Run(Worker(), rings, tasks, TwiddleSupply(board_));
  AsCalibrated(cost, outcome);
  return std::move(outcome.results);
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
