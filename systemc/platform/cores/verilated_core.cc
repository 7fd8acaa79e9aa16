#include "systemc/platform/cores/verilated_core.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "rtl/sim/ntt_core.h"
#include "systemc/kernels/integer_cmux.h"
#include "systemc/kernels/operations.h"
#include "systemc/platform/cores/mismatch.h"

namespace torusdrive::engine {
namespace {

using Op = rtl::CoreOperation;

// The CMuxes whose transforms one thread streams back to back, so that the circuit seldom fills and drains.
constexpr size_t kStreamedCmuxes = 8;

// The other choice is `other` or, if that is null, the accumulator times X^rotation.
struct CmuxOperands {
  void* accumulator;
  const void* other;
  const void* key;
  uint32_t rotation;
};

void ExpectCycles(Cycles cycles, Cycles calibrated) {
  if (cycles == calibrated) return;
  throw std::runtime_error(
      fmt::format("the core's RTL took {} cycles, and {} on zeros, but cycles must not depend on the data",
                  cycles, calibrated));
}

class VerilatedCore final : public Core {
 public:
  VerilatedCore(const Board& board, const Options& options, Driver& driver, Calibration& calibration,
                kernels::ThreadPool& pool)
      : board_(board),
        calibration_(calibration),
        pool_(pool),
        plain_(driver),
        circuit_setup_{board.butterflies, board.butterflies == 0 ? "" : options.waves, options.wave_cycles,
                       options.wave_start},
        // The built-in CMux core simulates on one thread and writes no waveform. So only lockstep's checks
        // run on it, and otherwise its NTT circuit alone does the transforms.
        prefers_circuit_(board.butterflies != 0 &&
                         (options.fidelity == wire::Fidelity::kRtl || !options.waves.empty())),
        circuits_(prefers_circuit_ && options.waves.empty() ? pool.threads() : 1) {
    if (options.waves.empty()) return;
    if (board.butterflies == 0) {
      traced_.emplace(board, rtl::WaveSetup{options.waves, options.wave_cycles, options.wave_start});
    } else {
      circuits_[0].emplace(circuit_setup_);
    }
  }

  void Rotate(const Key& key, const Lanes& lanes, size_t first, size_t last,
              const Progress& progress) override {
    if (circuits_.size() > 1) {
      if (key.shape.IsWide()) return RotateInParallel<uint64_t>(key, lanes, first, last, progress);
      return RotateInParallel<uint32_t>(key, lanes, first, last, progress);
    }
    for (size_t step = first; step < last; ++step) {
      for (const auto& [accumulator, rotations] : lanes) {
        progress.check();
        Cmux(key.shape, {accumulator, nullptr, key.StepWords(step, rotations[step]), rotations[step]},
             progress);
      }
      progress.advance(1);
    }
  }

  void Select(const Key& key, const Selection& selection, const Progress& progress) override {
    Cmux(key.shape.ForSelectors(),
         {selection.accumulator, selection.other, selection.selector, selection.rotation}, progress);
  }

  void Stream(const ResidueStream& stream, const Progress& progress) override {
    const size_t size = size_t{1} << stream.log_n;
    const Op operation = CoreOperationOf(stream.op);
    Driver::Rings rings;
    Tasks tasks;
    for (const kernels::ResidueTask& task : stream.tasks) {
      const auto holds_it = [&](const auto& ring) { return ring.get() == task.ring; };
      const auto slot = static_cast<unsigned>(
          std::find_if(stream.tower.begin(), stream.tower.end(), holds_it) - stream.tower.begin());
      rings[slot] = Subring(*task.ring, stream.log_n);
      rtl::Task& made = tasks.emplace_back(rtl::Task{operation, slot, {{task.a, task.a + size}}});
      if (task.b != nullptr) made.operands.emplace_back(task.b, task.b + size);
      if (stream.op == ResidueOp::kScale || stream.op == ResidueOp::kRound)
        made.operands.emplace_back(size, task.scalar);
    }
    Polynomials results = RunResidues(rings, tasks);
    if (operation <= Op::kInverse) progress.tally.rtl_transforms += tasks.size();
    if (operation == Op::kInverse) results = DivideByN(rings, tasks, std::move(results));
    for (size_t i = 0; i < results.size(); ++i)
      std::copy(results[i].begin(), results[i].end(), stream.tasks[i].out);
  }

 private:
  Driver& driver() { return traced_ ? *traced_ : plain_; }

  // Each thread in turn takes the next few CMuxes, and runs the integer kernel through them, which leaves a
  // checkpoint after each. It then runs them whole on its own circuit, and each must arrive at its
  // checkpoint.
  template <typename Word>
  void RotateInParallel(const Key& key, const Lanes& lanes, size_t first, size_t last,
                        const Progress& progress) {
    const Shape& shape = key.shape;
    const size_t width = lanes.size(), end = last * width;
    kernels::ThreadPool alone(1);
    kernels::IntegerCmux<Word> ahead(shape, alone);
    std::mutex turn;
    std::atomic<size_t> next{first * width}, done{0};
    std::vector<size_t> shares(circuits_.size());
    const auto run_some = [&](unsigned thread) {
      std::unique_lock lock(turn);
      progress.check();
      const size_t start = next, count = std::min(kStreamedCmuxes, end - start);
      std::vector<std::vector<uint64_t>> replayed(count), expected(count);
      std::vector<CmuxOperands> cmuxes(count);
      for (size_t i = 0; i < count; ++i) {
        const size_t step = (start + i) / width;
        const auto& [accumulator, rotations] = lanes[(start + i) % width];
        replayed[i] = CopyOf(accumulator, shape.RingBytes());
        cmuxes[i] = {replayed[i].data(), nullptr, key.StepWords(step, 0), rotations[step]};
        ahead.Rotate(static_cast<Word*>(accumulator), static_cast<const uint64_t*>(cmuxes[i].key),
                     rotations[step]);
        expected[i] = CopyOf(accumulator, shape.RingBytes());
      }
      next += count;
      lock.unlock();
      if (count != 0) InParts<Word>(shape, cmuxes.data(), count, thread);
      for (size_t i = 0; i < count; ++i) {
        const std::string where =
            fmt::format("CMux {} with BKNTT of key set {}", (start + i) / width, key.id);
        ExpectSameWords(replayed[i], expected[i].data(), {sizeof(Word), "accumulator word", where, false});
      }
      shares[thread] += count;
      done += count;
    };
    size_t shown = 0;
    const auto show = [&](size_t steps) { progress.advance(steps - std::exchange(shown, steps)); };
    pool_.Run(circuits_.size(), [&](unsigned thread) {
      try {
        while (next < end) {
          run_some(thread);
          if (thread == 0) show(done / width);
        }
      } catch (...) {
        const std::lock_guard lock(turn);
        next = end;
        throw;
      }
    });
    show(last - first);
    progress.tally.rtl_transforms += done * (shape.GgswRows() + shape.k + 1);
    progress.tally.serial_cmuxes += *std::max_element(shares.begin(), shares.end());
  }

  void Cmux(const Shape& shape, const CmuxOperands& operands, const Progress& progress) {
    progress.tally.rtl_transforms += shape.GgswRows() + shape.k + 1;
    if (board_.Steps(shape) && !prefers_circuit_) return InOneStep(shape, operands);
    shape.IsWide() ? InParts<uint64_t>(shape, &operands, 1, 0) : InParts<uint32_t>(shape, &operands, 1, 0);
  }

  // FHEW's core holds the accumulator as a spectrum, and transforms it on its way in and out.
  void InOneStep(const Shape& shape, const CmuxOperands& operands) {
    const auto& [accumulator, other, key, rotation] = operands;
    const Cycles calibrated = calibration_.Step(shape).total();
    const rtl::CoreSpec& spec = board_.core.value();
    const CoreTasks make(spec, shape);
    const auto run = [&](const Tasks& tasks) {
      return driver().Run({{0, make.ring()}}, tasks, TwiddleSupply(board_, shape.KeyWordBytes())).results;
    };
    Polynomials words = make.ReadAccumulator(accumulator);
    if (shape.IsFhew()) words = run(Each(spec, Op::kForward, words));
    run(make.Loads(words));
    if (other != nullptr) run(make.Loads(make.ReadAccumulator(other), CoreTasks::kCopySlot));
    ExpectCycles(
        driver().Run({{0, make.ring()}}, {make.Step(key, rotation)}, StepSupply(board_, shape)).cycles,
        calibrated);
    words = run(make.Stores());
    if (shape.IsFhew()) words = run(Each(spec, Op::kInverse, words));
    make.WriteAccumulator(accumulator, words);
  }

  // The operations of the paper's Table 1. The kernels do those that the RTL lacks.
  template <typename Word>
  void InParts(const Shape& shape, const CmuxOperands* cmuxes, size_t count, size_t circuit) {
    const size_t N = shape.N, words = shape.AccumulatorWords(), rows = shape.GgswRows();
    std::vector<Word> difference(words);
    // The NTT circuit takes pairs, so each array has room for one more polynomial of zeros.
    std::vector<uint64_t> digits((count * rows + 1) * N), sums(count * words + N), product(N);
    for (size_t c = 0; c < count; ++c) {
      const auto* accumulator = static_cast<const Word*>(cmuxes[c].accumulator);
      const auto* other = static_cast<const Word*>(cmuxes[c].other);
      for (size_t i = 0; other == nullptr && i < words; i += N)
        kernels::RingRot(&difference[i], accumulator + i, N, cmuxes[c].rotation);
      kernels::Sub(difference.data(), other == nullptr ? difference.data() : other, accumulator, words);
      kernels::Decompose(&digits[c * rows * N], difference.data(), words, shape.base_log, shape.levels);
    }
    Transform(Op::kForward, shape, digits.data(), count * rows, circuit);
    for (size_t c = 0; c < count; ++c) {
      for (size_t row = 0; row < rows; ++row) {
        for (size_t column = 0; column < words; column += N) {
          uint64_t* sum = &sums[c * words + column];
          Pointwise(Op::kMultiply, shape, row == 0 ? sum : product.data(), &digits[(c * rows + row) * N],
                    static_cast<const uint64_t*>(cmuxes[c].key) + row * words + column);
          if (row > 0) Pointwise(Op::kAdd, shape, sum, sum, product.data());
        }
      }
    }
    Transform(Op::kInverse, shape, sums.data(), count * (shape.k + 1), circuit);
    for (size_t c = 0; c < count; ++c) {
      auto* accumulator = static_cast<Word*>(cmuxes[c].accumulator);
      kernels::LiftToTorus(difference.data(), &sums[c * words], words);
      kernels::Add(accumulator, accumulator, difference.data(), words);
    }
  }

  void Pointwise(Op operation, const Shape& shape, uint64_t* out, const uint64_t* a, const uint64_t* b) {
    if (board_.CoreHas(operation)) return OnCore(operation, shape, 1, out, a, b);
    (operation == Op::kMultiply ? kernels::MulMod64 : kernels::AddMod64)(out, a, b, shape.N);
  }

  void Transform(Op operation, const Shape& shape, uint64_t* words, size_t count, size_t number) {
    if (board_.CoreHas(operation)) return OnCore(operation, shape, count, words, words, nullptr);
    const size_t pairs = DivideUp<size_t>(count, 2);
    rtl::NttCore& circuit =
        circuits_[number] ? *circuits_[number] : circuits_[number].emplace(circuit_setup_);
    const Cycles cycles = circuit.Run(PairsOf(operation, shape.LogN(), words, pairs)).back();
    const std::lock_guard lock(calibrating_);
    ExpectCycles(cycles, calibration_.Circuit(operation, shape.LogN(), pairs));
  }

  void OnCore(Op operation, const Shape& shape, size_t count, uint64_t* out, const uint64_t* a,
              const uint64_t* b) {
    const rtl::CoreSpec& spec = board_.core.value();
    const CoreTasks make(spec, shape);
    const Cycles calibrated = calibration_.Stream(operation, make.ring(), count).total();
    const Tasks tasks =
        Each(spec, operation, make.Residues(a, count), make.Residues(b, b == nullptr ? 0 : count));
    const Driver::Outcome outcome = driver().Run({{0, make.ring()}}, tasks, TwiddleSupply(board_));
    ExpectCycles(outcome.cycles, calibrated);
    for (size_t i = 0; i < count; ++i)
      std::copy(outcome.results[i].begin(), outcome.results[i].end(), out + i * shape.N);
  }

  Polynomials RunResidues(const Driver::Rings& rings, const Tasks& tasks) {
    const Cycles calibrated =
        calibration_.Residues(tasks[0].operation, rings.begin()->second, tasks.size()).total();
    Driver::Outcome outcome = driver().Run(rings, tasks, TwiddleSupply(board_));
    ExpectCycles(outcome.cycles, calibrated);
    return std::move(outcome.results);
  }

  // The packer gives N times the coefficients, even from a core that has divided. Any other core multiplies.
  Polynomials DivideByN(const Driver::Rings& rings, Tasks& tasks, Polynomials results) {
    const bool has_divided = board_.core.value().inverse_scales;
    for (size_t i = 0; i < tasks.size(); ++i) {
      const Ring& ring = rings.at(tasks[i].slot);
      const uint64_t scale = ring.Invert(ring.size());
      if (has_divided) {
        for (uint64_t& word : results[i]) word = ring.Multiply(word, scale);
      } else {
        tasks[i] = {Op::kMultiply, tasks[i].slot, {results[i]}, {rtl::Polynomial(ring.size(), scale)}};
      }
    }
    return has_divided ? results : RunResidues(rings, tasks);
  }

  const Board& board_;
  Calibration& calibration_;
  std::mutex calibrating_;  // For the threads of RotateInParallel.
  kernels::ThreadPool& pool_;
  Driver& plain_;
  std::optional<Driver> traced_;  // It leaves calibration out of the waveform.
  const rtl::NttSetup circuit_setup_;
  const bool prefers_circuit_;
  std::vector<std::optional<rtl::NttCore>> circuits_;  // Each is made when it is first used.
};

}  // namespace

std::unique_ptr<Core> MakeVerilatedCore(const Board& board, const Options& options, Driver& driver,
                                        Calibration& calibration, kernels::ThreadPool& pool) {
  return std::make_unique<VerilatedCore>(board, options, driver, calibration, pool);
}

}  // namespace torusdrive::engine
