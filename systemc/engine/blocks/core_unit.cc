#include "systemc/engine/blocks/core_unit.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace torusdrive::engine {
namespace {

using Op = rtl::CoreOperation;
using rtl::Polynomial;

constexpr unsigned kCopySlots = 16;
// The cache has room for this many rows of a GGSW.
constexpr uint64_t kKeyRows = 2;

// Polynomial `index` of `count`, modulo p. Zeros past the last, or without words.
Polynomial Residues(const uint64_t* words, size_t n, size_t index, size_t count) {
  Polynomial residues(n);
  if (words == nullptr || index >= count) return residues;
  std::transform(words + index * n, words + (index + 1) * n, residues.begin(),
                 [](uint64_t word) { return word < rtl::kGoldilocks ? word : word - rtl::kGoldilocks; });
  return residues;
}

// The core takes a word of the 32-bit torus in the top half.
void AddLoads(std::vector<rtl::Task>& tasks, const kernels::Shape& shape, const void* words,
              unsigned first_slot) {
  for (unsigned pair = 0; pair <= shape.k / 2; ++pair) {
    rtl::Task& task = tasks.emplace_back(rtl::Task{Op::kLoad, first_slot + pair, {2, Polynomial(shape.N)}});
    const size_t first = size_t{2} * pair * shape.N,
                 end = std::min<size_t>(first + 2 * shape.N, shape.AccumulatorWords());
    for (size_t i = first; words != nullptr && i < end; ++i) {
      task.data[(i - first) / shape.N][i % shape.N] =
          shape.torus_bits == 64 ? static_cast<const uint64_t*>(words)[i]
                                 : uint64_t{static_cast<const uint32_t*>(words)[i]} << 32;
    }
  }
}

void AddStores(std::vector<rtl::Task>& tasks, const kernels::Shape& shape) {
  for (unsigned pair = 0; pair <= shape.k / 2; ++pair) tasks.push_back({Op::kStore, pair});
}

rtl::Task StepOf(const kernels::Shape& shape, const uint64_t* ggsw, uint64_t rotation) {
  rtl::Task task{Op::kStep};
  task.word = {{static_cast<uint16_t>(rotation), 0},
               static_cast<uint8_t>(shape.base_log),
               static_cast<uint8_t>(shape.levels),
               static_cast<uint8_t>(shape.k),
               shape.torus_bits == 64};
  const size_t count = shape.GgswWords() / shape.N;
  for (size_t i = 0; i < count; ++i) task.operands.push_back(Residues(ggsw, shape.N, i, count));
  return task;
}

// Twiddles come from the cache, and a step's key from main memory, through the cache.
rtl::Stalls SuppliesOf(const Board& board, const kernels::Shape& shape, bool step) {
  const auto rate = [&](uint64_t bytes_per_second) {
    const __uint128_t words =
        __uint128_t{bytes_per_second} * rtl::kSupplyWord / sizeof(uint64_t) / board.clock_hz;
    return std::max<uint64_t>(1, static_cast<uint64_t>(words));
  };
  const uint64_t cache = rate(board.cache.bytes_per_second);
  rtl::Stalls stalls;
  stalls.twiddles = {cache, cache, 0, 0};
  if (step) {
    const uint64_t fetch =
        rate(std::min(board.main_memory.bytes_per_second, board.movers * board.mover_bytes_per_second));
    stalls.operands = {std::min(fetch, cache), cache,
                       board.movers_overlap ? kKeyRows * shape.AccumulatorWords() : 0,
                       board.LatencyCycles(board.main_memory, board.cache)};
  }
  return stalls;
}

const rtl::CoreSpec& FitCore(const Board& board) {
  if (!board.core) throw std::logic_error("the board names no core");
  const rtl::CoreSpec& spec = *board.core;
  const auto require = [&](bool holds, const char* lack) {
    if (!holds)
      throw std::runtime_error(
          fmt::format("the board \"{}\" cannot bootstrap: its core {}", board.name, lack));
  };
  require(spec.modulus_bits == 0 || spec.modulus_bits == 64, "does not take the 64-bit prime of the keys");
  require(board.Steps() || spec.operations.count(Op::kForward) + spec.operations.count(Op::kInverse) == 2,
          "needs \"forward\" and \"inverse\"");
  require(!board.families.empty(), "takes no size that key_sets lists");
  return spec;
}

}  // namespace

void CoreUnit::RequireFit(const Board& board) { FitCore(board); }

CoreUnit::CoreUnit(const Board& board, rtl::WaveSetup waves)
    : board_(board), spec_(FitCore(board)), traced_{std::move(waves)} {
  plain_.simulator.emplace(spec_);
  if (!traced_.waves.path.empty()) traced_.simulator.emplace(spec_, traced_.waves);
}

CoreUnit::Outcome CoreUnit::Run(Instance& instance, const kernels::Shape& shape, const Tasks& tasks,
                                bool supplied) {
  const rtl::Ring ring = rtl::RingOf(rtl::kGoldilocks, __builtin_ctzl(shape.N));
  try {
    rtl::Simulator& simulator = instance.simulator ? *instance.simulator : instance.simulator.emplace(spec_);
    if (std::exchange(instance.size, ring.size()) != ring.size()) simulator.SetRing(0, ring);
    const rtl::Packer packer(spec_, simulator.widths(), ring);
    std::vector<rtl::Packet> packets;
    packets.reserve(tasks.size());
    for (const rtl::Task& task : tasks) packets.push_back(packer.Pack(task));
    const rtl::Streamed streamed = simulator.Run(
        packets, supplied ? SuppliesOf(board_, shape, tasks[0].operation == Op::kStep) : rtl::Stalls{});

    Outcome outcome{{}, streamed.finish_cycles.back()};
    for (size_t i = 0; i < tasks.size(); ++i) {
      if (tasks[i].operation == Op::kLoad || tasks[i].operation == Op::kStep) continue;
      for (Polynomial& words : packer.Unpack(tasks[i].operation, streamed.results[i]))
        outcome.results.push_back(std::move(words));
    }
    return outcome;
  } catch (const std::runtime_error&) {
    // The next command gets a new one, and the waveform ends with the failure.
    instance.simulator.reset();
    instance.size = 0;
    throw;
  }
}

CoreUnit::Cost CoreUnit::Calibrated(Op operation, const kernels::Shape& shape, size_t count,
                                    const std::function<Tasks()>& on_zeros) {
  const auto pattern =
      std::make_tuple(operation, size_t{shape.N}, count, size_t{operation >= Op::kLoad ? shape.k : 0});
  if (const auto found = costs_.find(pattern); found != costs_.end()) return found->second;
  const Tasks tasks = on_zeros();
  const Cycles free = Run(plain_, shape, tasks, false).cycles,
               supplied = Run(plain_, shape, tasks, true).cycles;
  return costs_[pattern] = {std::min(free, supplied), supplied - std::min(free, supplied)};
}

CoreUnit::Cost CoreUnit::Stream(Op operation, const kernels::Shape& shape, size_t count, uint64_t* out,
                                const uint64_t* a, const uint64_t* b) {
  const auto tasks = [&](const uint64_t* data, const uint64_t* operands) {
    Tasks all(DivideUp<size_t>(count, spec_.polynomials), {operation});
    for (size_t i = 0; i < all.size() * spec_.polynomials; ++i) {
      rtl::Task& task = all[i / spec_.polynomials];
      task.data.push_back(Residues(data, shape.N, i, count));
      if (operation >= Op::kMultiply) task.operands.push_back(Residues(operands, shape.N, i, count));
    }
    return all;
  };
  const Cost cost = Calibrated(operation, shape, count, [&] { return tasks(nullptr, nullptr); });
  if (out == nullptr) return cost;
  const Outcome outcome = Run(Worker(), shape, tasks(a, b), true);
  for (size_t i = 0; i < count; ++i)
    std::copy(outcome.results[i].begin(), outcome.results[i].end(), out + i * shape.N);
  return AsCalibrated(cost, outcome);
}

CoreUnit::Cost CoreUnit::Cmux(const kernels::Shape& shape, void* accumulator, const void* other,
                              const uint64_t* ggsw, uint64_t rotation) {
  const Cost cost =
      Calibrated(Op::kStep, shape, shape.levels, [&] { return Tasks{StepOf(shape, nullptr, 0)}; });
  if (accumulator == nullptr) return cost;
  Tasks loads, stores;
  AddLoads(loads, shape, accumulator, 0);
  if (other != nullptr) AddLoads(loads, shape, other, kCopySlots);
  AddStores(stores, shape);
  Run(Worker(), shape, loads, true);
  const Outcome step = Run(Worker(), shape, {StepOf(shape, ggsw, rotation)}, true);
  const Outcome stored = Run(Worker(), shape, stores, true);
  for (size_t i = 0; i < shape.AccumulatorWords(); ++i) {
    const uint64_t word = stored.results[i / shape.N][i % shape.N];
    if (shape.torus_bits == 64) {
      static_cast<uint64_t*>(accumulator)[i] = word;
    } else {
      static_cast<uint32_t*>(accumulator)[i] = word >> 32;
    }
  }
  return AsCalibrated(cost, step);
}

CoreUnit::Cost CoreUnit::Moves(const kernels::Shape& shape, size_t loads) {
  return Calibrated(Op::kLoad, shape, loads, [&] {
    Tasks tasks;
    for (unsigned load = 0; load < loads; ++load) AddLoads(tasks, shape, nullptr, load * kCopySlots);
    AddStores(tasks, shape);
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
