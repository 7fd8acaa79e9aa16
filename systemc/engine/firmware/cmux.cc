#include "systemc/engine/firmware/cmux.h"

#include <algorithm>
#include <cstring>

#include "systemc/engine/blocks/mover_schedule.h"
#include "systemc/engine/log.h"

namespace torusdrive::engine {
namespace {

using Code = Operation::Code;

class CmuxMicroprogram {
 public:
  CmuxMicroprogram(Job& job, const Cmux& cmux)
      : job_(job), cmux_(cmux), shape_(cmux.parameters), at_(cmux.at) {}

  // The built-in CMux core simulates on one thread and writes no waveform. So unless a CMux is being checked
  // against it, the core gives the time, and its NTT circuit alone does the transforms.
  void Run(bool checking) {
    const uint64_t transforms = shape_.GgswRows() + shape_.k + 1;
    job_.tally.transforms += transforms;
    if (!job_.time_only) job_.tally.rtl_transforms += transforms;
    if (!job_.board.Steps(shape_)) return InOperations();

    const bool in_parts =
        !job_.time_only && job_.board.butterflies != 0 && !(checking && job_.options.waves.empty());
    if (in_parts) {
      Job uncharged = job_.Scratch();
      CmuxMicroprogram(uncharged, cmux_).InOperations();
    }
    const TimeOnly done(job_, in_parts);
    InOneStep();
  }

 private:
  void InOneStep() {
    // UNIT and the FHEW accelerator take a whole blind rotation's steps as a stream.
    if (shape_.rotation == kernels::Rotation::kCmux) job_.Step("start a module");
    Do(Code::kCmux, cmux_.rotation ? 0 : 1, at_.accumulator, at_.difference, cmux_.ggsw,
       cmux_.rotation.value_or(0));
  }

  void InOperations() {
    const uint64_t columns = shape_.k + 1;
    const uint64_t words = shape_.AccumulatorWords();
    const Cycles start = job_.now();
    if (cmux_.rotation) Do(Code::kRingRot, columns, at_.difference, at_.accumulator, 0, *cmux_.rotation);
    Do(Code::kSub32Acc, words, at_.difference, at_.difference, at_.accumulator);
    Do(Code::kDecomp, words, at_.digits, at_.difference);
    Do(Code::kNtt, shape_.GgswRows(), at_.digits);
    MultiplyByKey(start);
    Do(Code::kIntt, columns, at_.sums);
    Do(Code::kAdd32Acc, words, at_.accumulator, at_.accumulator, at_.sums);
  }

  // The cache has room for two rows. A row's fetch starts when its room is free, for the first two at
  // `start`.
  void MultiplyByKey(Cycles start) {
    constexpr const char* kRow = "BKNTT row";
    const uint64_t polynomial = shape_.N * sizeof(uint64_t);
    const uint64_t row_bytes = (shape_.k + 1) * polynomial;
    MoverSchedule movers(job_.board, job_);
    Cycles room_free[] = {start, start};
    for (size_t row = 0; row < shape_.GgswRows(); ++row) {
      const Address key = at_.key_rows[row % 2];
      job_.ports.movers.Send(Transfer{Place::MainMemory(cmux_.ggsw + row * row_bytes), Place::Cache(key),
                                      row_bytes, job_.time_only});
      job_.WaitUntil(
          kRow, movers.Fetch(kRow, job_.board.movers_overlap ? room_free[row % 2] : job_.now(), row_bytes));
      for (uint64_t column = 0; column < row_bytes; column += polynomial) {
        const Address sum = at_.sums + column;
        Do(Code::kMulMod64, shape_.N, row == 0 ? sum : at_.product, at_.digits + row * polynomial,
           key + column);
        if (row > 0) Do(Code::kAddMod64, shape_.N, sum, sum, at_.product);
      }
      room_free[row % 2] = job_.now();
    }
  }

  void Do(Code code, uint64_t count, Address out, Address a = 0, Address b = 0, uint32_t scalar = 0) {
    job_.Continue({code, cmux_.parameters, count, out, a, b, scalar});
  }

  Job& job_;
  const Cmux& cmux_;
  const kernels::Shape& shape_;
  const CacheLayout& at_;
};

// Empty if the accumulator in the cache is `native`.
std::string DifferenceFrom(const uint8_t* native, Job& job, const Cmux& cmux) {
  const uint64_t bytes = cmux.parameters.RingBytes(), word_bytes = cmux.parameters.WordBytes();
  const uint8_t* replayed = job.ports.cache.Map<uint8_t>(cmux.at.accumulator, bytes);
  const uint64_t word = (std::mismatch(native, native + bytes, replayed).first - native) / word_bytes;
  if (word * word_bytes == bytes) return {};
  const auto text = [&](const uint8_t* words) {
    uint64_t value = 0;
    std::memcpy(&value, words + word * word_bytes, word_bytes);
    return fmt::format("{:#0{}x}", value, 2 + 2 * word_bytes);
  };
  return fmt::format("accumulator word {} is {} by the RTL and {} by the native kernel", word, text(replayed),
                     text(native));
}

}  // namespace

void RunCmux(Job& job, const Cmux& cmux) { CmuxMicroprogram(job, cmux).Run(false); }

wire::Counters CostOfCmux(const Job& job, const Cmux& cmux) {
  Job scratch = job.Scratch();
  scratch.time_only = true;
  RunCmux(scratch, cmux);
  return scratch.tally;
}

void CalibrateCmux(const Job& job, const Parameters& parameters) {
  CostOfCmux(job, {CacheLayout(parameters), parameters, 0, 0});
  Job scratch = job.Scratch();
  scratch.time_only = true;
  if (job.board.Steps(parameters)) scratch.Continue({Code::kCmuxMoves, parameters, 1, 0});
}

void ReplayCmux(Job& job, const Cmux& cmux, const uint8_t* native, const std::string& which) {
  Job replay = job.Scratch();
  CmuxMicroprogram(replay, cmux).Run(true);
  job.tally.rtl_transforms += replay.tally.rtl_transforms;
  ++job.tally.lockstep_checks;

  std::string difference = DifferenceFrom(native, job, cmux);
  if (difference.empty()) {
    const Cycles calibrated = CostOfCmux(job, cmux).cycles;
    if (calibrated == replay.now()) return;
    difference = fmt::format("it took {} cycles on the RTL and {} in calibration", replay.now(), calibrated);
  }
  const bool users = job.board.core && !job.board.core->sources.empty();
  const std::string sentence =
      fmt::format("Lockstep mismatch in {}: {}, so {}.", which, difference,
                  users ? "try `torusdrive core check` on the board" : "the emulator has a defect");
  LogCritical(sentence);
  throw Fault(wire::Status::kLockstepMismatch, "{}", sentence);
}

}  // namespace torusdrive::engine
