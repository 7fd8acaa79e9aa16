// Runs a job on the pins of one build of the core, with random stalls, and checks the AXI-Stream rules.
// Usage: BENCH SEED INPUT_STALL_PERCENT OUTPUT_STALL_PERCENT WARM_UP_CYCLES
// Registers and RAMs start out random. The job first runs for WARM_UP_CYCLES, and is cut off by a reset.
#include <cstring>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>

#include NTT_MODEL_HEADER
#include "rtl/sim/ntt_pins.h"
#include "rtl/tests/bench/job.h"

namespace torusdrive::rtl {
namespace {

using Model = NTT_MODEL;
using Cursor = BeatCursor<Model>;

struct Options {
  int seed;
  unsigned input_stall_percent;
  unsigned output_stall_percent;
  uint64_t warm_up_cycles;
};

// Stalls come in runs, mostly short, and now and then long enough to fill or drain a small buffer.
class Staller {
 public:
  Staller(unsigned seed, unsigned percent) : random_(seed), percent_(percent) {}

  bool Stalls() {
    if (remaining_ == 0) {
      stalls_ = random_() % 100 < percent_;
      remaining_ = 1 + random_() % (random_() % 128 == 0 ? 400 : 3);
    }
    --remaining_;
    return stalls_;
  }

 private:
  std::mt19937 random_;
  unsigned percent_;
  uint64_t remaining_ = 0;
  bool stalls_ = false;
};

// All of the core's outputs.
struct Outputs {
  explicit Outputs(const Model& model)
      : ready(model.s_axis_tready_o),
        valid(model.m_axis_tvalid_o),
        last(model.m_axis_tlast_o),
        user(model.m_axis_tuser_o) {
    std::memcpy(data, model.m_axis_tdata_o.data(), sizeof(data));
  }

  bool SameBeat(const Outputs& other) const {
    return valid == other.valid && last == other.last && user == other.user &&
           std::memcmp(data, other.data, sizeof(data)) == 0;
  }

  bool ready;
  bool valid;
  bool last;
  uint8_t user;
  uint64_t data[2 * Cursor::kStreamWords];
};

class Bench {
 public:
  Bench(Model& model, const Options& options, const std::vector<NttPair>& pairs)
      : model_(model),
        input_(pairs),
        output_(pairs),
        input_staller_(2 * options.seed, options.input_stall_percent),
        output_staller_(2 * options.seed + 1, options.output_stall_percent),
        noise_(options.seed),
        // AXI-Stream lets a receiver wait for TVALID, so a sender must not wait for TREADY.
        ready_waits_for_valid_(options.output_stall_percent != 0 && options.seed % 2 != 0) {
    Reset(model_);
  }

  void WarmUp(uint64_t cycles) {
    keep_results_ = false;
    while (cycle_ < cycles) Step();
  }

  std::vector<uint64_t> Finish() {
    while (!output_.Done()) {
      Step();
      Require(cycle_ - last_transfer_ <= PatienceCycles(NTT_MAX_LOG_N), "the core makes no progress");
    }
    for (int i = 0; i < 64; ++i) Step();
    Require(model_.s_axis_tready_o, "the idle core is not ready");
    return finish_cycles_;
  }

 private:
  void Require(bool condition, const char* complaint) const {
    if (!condition) throw std::runtime_error("cycle " + std::to_string(cycle_) + ": " + complaint);
  }

  // A size out of range must count as the nearest one in range.
  void DisguiseSize() {
    const unsigned log_n = input_.Pair().log_n;
    if (noise_() % 2 == 0) return;
    if (log_n == NTT_MAX_LOG_N) {
      model_.s_axis_tuser_i += noise_() % (16 - log_n);
    } else if (log_n == 9) {
      model_.s_axis_tuser_i -= noise_() % (log_n + 1);
    }
  }

  // Whatever the core has no right to look at is noise.
  void DriveInput() {
    if (offering_) return;
    offering_ = !input_staller_.Stalls() && !input_.Done();
    model_.s_axis_tvalid_i = offering_;
    if (offering_) {
      input_.Offer(model_);
      if (input_.AtFirstBeat()) return DisguiseSize();
    } else {
      for (size_t i = 0; i < 4 * Cursor::kStreamWords; ++i) model_.s_axis_tdata_i[i] = noise_();
    }
    model_.s_axis_tuser_i = noise_() % 32;
  }

  void Receive(const Outputs& beat) {
    Require(beat.last == output_.AtLastBeat(), "TLAST is wrong");
    Require(beat.user == UserBits(output_.Pair()), "TUSER is wrong");
    if (keep_results_) output_.Take(model_);
    if (beat.last) finish_cycles_.push_back(cycle_);
    output_.Advance();
    last_transfer_ = cycle_;
  }

  void Step() {
    ++cycle_;
    const Outputs now(model_);
    Require(!now.valid || !output_.Done(), "a beat follows the last pair");
    Require(!refused_ || now.SameBeat(*refused_), "a beat changed while it waited for TREADY");

    DriveInput();
    const bool ready = !output_staller_.Stalls() && (refused_ || !ready_waits_for_valid_);
    model_.m_axis_tready_i = ready;
    model_.clk_i = 0;
    model_.eval();
    const Outputs settled(model_);
    Require(now.SameBeat(settled) && now.ready == settled.ready, "an output follows an input within a cycle");

    refused_.reset();
    if (now.valid && ready) Receive(now);
    if (now.valid && !ready) refused_ = now;
    if (offering_ && now.ready) {
      input_.Advance();
      offering_ = false;
      last_transfer_ = cycle_;
    }
    model_.clk_i = 1;
    model_.eval();
  }

  Model& model_;
  Cursor input_;
  Cursor output_;
  Staller input_staller_;
  Staller output_staller_;
  std::minstd_rand noise_;
  bool ready_waits_for_valid_;
  bool keep_results_ = true;
  bool offering_ = false;
  std::optional<Outputs> refused_;
  uint64_t cycle_ = 0;
  uint64_t last_transfer_ = 0;
  std::vector<uint64_t> finish_cycles_;
};

std::vector<uint64_t> Run(const std::vector<std::string>& arguments, const std::vector<NttPair>& pairs) {
  if (arguments.size() != 4) {
    throw std::runtime_error("arguments: SEED INPUT_STALL_PERCENT OUTPUT_STALL_PERCENT WARM_UP_CYCLES");
  }
  const Options options{std::stoi(arguments[0]), static_cast<unsigned>(std::stoul(arguments[1])),
                        static_cast<unsigned>(std::stoul(arguments[2])), std::stoull(arguments[3])};
  VerilatedContext context;
  context.threads(1);
  context.randReset(2);
  context.randSeed(options.seed + 1);  // 0 would mean a seed from the clock.
  Model model(&context);
  Bench(model, options, pairs).WarmUp(options.warm_up_cycles);
  return Bench(model, options, pairs).Finish();
}

}  // namespace
}  // namespace torusdrive::rtl

int main(int argc, char** argv) {
  return torusdrive::rtl::ServeJob([&](const auto& pairs) {
    return torusdrive::rtl::Run({argv + 1, argv + argc}, pairs);
  });
}
