#include "systemc/platform/card_units.h"

#include <algorithm>
#include <numeric>

namespace torusdrive::engine {
namespace {

constexpr uint64_t kBeatBytes = 32, kBurstBeats = 16;
// A port has at most so many bursts and beats on their way.
constexpr uint64_t kBurstsAhead = 30, kBeatsAhead = 512;

// The RTL's own delays, apart from the memory's latency: from asking for a range to its first word, from the
// last word of a write to its end, and from taking a batch to starting on it.
constexpr Cycles kReadCycles = 12, kWriteCycles = 24, kSettlingCycles = 12;
// What card_digits's two pipelines add to a cycle for each word.
constexpr Cycles kRoundCycles = 3, kDigitCycles = 4;
// The stepper waits for the loader's RAM before each beat.
constexpr Cycles kLoadBeatCycles = 3;

// The cycles of each stage, for one batch.
class Stages {
 public:
  Stages(const Shape& shape, const Board& board, size_t lanes)
      : shape_(shape), board_(board), lanes_(lanes), latency_(board.LatencyCycles(board.main_memory, {})) {}

  Cycles Linear() const { return Read() + Beats(shape_.RegisterWords()) + Write(); }

  // Each port gives a row at a time, while the digits for the next rows are made.
  Cycles KeySwitch() const {
    const uint64_t words = uint64_t{board_.batch} * board_.movers, beats = Beats(shape_.SampleWords());
    const Cycles row = std::max(beats + 1, Supply(beats, std::min(beats, kBurstBeats)));
    const Cycles level = std::max(row, words + kDigitCycles);
    // Making the last level's digits, rounding the next group's words and making its first digits must fit in
    // the time of two levels, or the rows wait.
    const Cycles turn = 2 * (words + kDigitCycles) + words + kRoundCycles;
    const Cycles group = shape_.ks_levels * level + std::max(turn, 2 * level) - 2 * level;
    return kSettlingCycles + Read() + 3 * words + shape_.N / board_.movers * group +
           lanes_ * (beats + Write());
  }

  // The sample and the test vector go a word a cycle, and so does the extracted sample.
  Cycles Load() const {
    return kSettlingCycles + lanes_ * (2 * Read() + shape_.SampleWords() + shape_.AccumulatorWords());
  }
  Cycles Unload() const { return kSettlingCycles + lanes_ * (shape_.ExtractedWords() + Write()); }

  Cycles IntoCore() const {
    return kSettlingCycles + kLoadBeatCycles * lanes_ * shape_.AccumulatorWords() / CoreWords();
  }
  Cycles OutOfCore(Calibration& calibration) const {
    return lanes_ * (calibration.Moves(shape_, 1).working - shape_.AccumulatorWords() / CoreWords());
  }

  // A round of steps takes the core's time, or that of its key.
  Cycles Steps(Calibration& calibration) const {
    const uint64_t sharers = board_.core.value().batch == 0 ? 1 : board_.movers / 2;
    const Cycles key = Supply(shape_.StepKeyBytes() / kBeatBytes / board_.movers,
                              sharers == 1 ? kBurstBeats : CoreWords() / 4 / sharers);
    const Cycles round = calibration.Round(shape_, lanes_);
    // stream_core starts a round only with its whole key, and its last round drains the pipeline.
    const Cycles ends = board_.core.value().batch == 0
                            ? 0
                            : std::max(key + Read(), IntoCore()) - IntoCore() + calibration.Round(shape_, 1);
    return (shape_.n - 1) * std::max(round, key) + round + ends;
  }

 private:
  uint64_t Beats(uint64_t words) const { return DivideUp(words * shape_.WordBytes(), kBeatBytes); }
  uint64_t CoreWords() const {
    return board_.core.value().batch == 0 ? 8 : board_.core.value().parameters.at("Width");
  }
  Cycles Read() const { return latency_ + kReadCycles; }
  Cycles Write() const { return latency_ + kWriteCycles; }

  // A port gives a beat in each cycle, unless the latency is longer than what it can have on its way.
  Cycles Supply(uint64_t beats, uint64_t burst) const {
    return std::max(beats, beats * (Read() + burst) / std::min(kBeatsAhead, kBurstsAhead * burst));
  }

  const Shape& shape_;
  const Board& board_;
  const uint64_t lanes_;
  const Cycles latency_;
};

}  // namespace

Cycles CardLinearCycles(const Shape& shape, const Board& board) { return Stages(shape, board, 1).Linear(); }

// A stage holds its batch until the next stage takes it.
void CardPipeline::Start(const Shape& shape, size_t bootstraps, Cycles now) {
  const Stages stages(shape, board_, bootstraps);
  const Cycles steps = stages.Steps(calibration_), storing = stages.OutOfCore(calibration_);
  Batch batch{bootstraps, 0, 0, 0};

  if (shape.IsWide())
    now = free_.key_switch = std::max(std::max(now, free_.key_switch) + stages.KeySwitch(), free_.loader);
  batch.stepping_from = std::max(std::max(now, free_.loader) + stages.Load(), free_.stepper);
  free_.loader = batch.stepping_from + stages.IntoCore();
  batch.stepping_to = free_.stepper = std::max(free_.loader + steps, free_.unloader) + storing;
  batch.end = free_.unloader = free_.stepper + stages.Unload();
  if (!shape.IsWide()) {
    free_.unloader = std::max(free_.unloader, free_.key_switch);
    batch.end = free_.key_switch = free_.unloader + stages.KeySwitch();
  }
  batches.push_back(batch);
}

bool CardPipeline::HasRoomSoon(const Shape& shape) const {
  return batches.empty() || (shape.IsWide() ? free_.key_switch : free_.loader) < batches.front().end;
}

// As on the card, the wait counts as the key switch's while the core is idle.
void CardPipeline::Await(Meter& meter) const {
  using C = wire::Counters;
  const Cycles end = batches.front().end;
  const auto wait = [&](const Activity& activity, Cycles until) {
    const Cycles cycles = std::max(std::min(until, end), meter.now()) - meter.now();
    meter.Charge(activity, cycles);
    return cycles;
  };
  constexpr Activity kOther{"KEY_SWITCH", Track::kVectorUnits, &C::key_switch_cycles, false};
  for (const Batch& batch : batches) {
    wait(kOther, batch.stepping_from);
    meter.tally.rtl_cycles +=
        wait({"BLIND_ROTATION", Track::kNttCore, &C::cmux_cycles, false}, batch.stepping_to);
  }
  wait(kOther, end);
}

size_t CardPipeline::Bootstraps() const {
  return std::accumulate(batches.begin(), batches.end(), size_t{0},
                         [](size_t sum, const Batch& batch) { return sum + batch.bootstraps; });
}

void CardPipeline::Cancel() {
  batches.clear();
  free_ = {};
}

}  // namespace torusdrive::engine
