#include "rtl/sim/ntt_core.h"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "rtl/Vntt_core.h"
#include "rtl/sim/ntt_pins.h"

namespace torusdrive::rtl {
namespace {

using Cursor = BeatCursor<Vntt_core>;

constexpr uint64_t kModulus = 0xffff'ffff'0000'0001;

// rtl/meson.build gives the same values to Verilator.
constexpr NttGeometry kGeometry{NTT_BUTTERFLIES, Cursor::kStreamWords, 9, NTT_MAX_LOG_N};

[[noreturn]] void Refuse(size_t index, const std::string& reason) {
  throw std::invalid_argument("NTT pair " + std::to_string(index) + ": " + reason);
}

void CheckPolynomial(size_t index, const char* name, const uint64_t* words, unsigned log_n) {
  if (words == nullptr) Refuse(index, std::string("the ") + name + " buffer is null");
  const uint64_t* end = words + (size_t{1} << log_n);
  const uint64_t* bad = std::find_if(words, end, [](uint64_t word) { return word >= kModulus; });
  if (bad != end) {
    Refuse(index, "word " + std::to_string(bad - words) + " of the " + name + " polynomial is " +
                      std::to_string(*bad) + ", which is not below p = " + std::to_string(kModulus));
  }
}

void Check(const std::vector<NttPair>& pairs) {
  for (size_t index = 0; index < pairs.size(); ++index) {
    const NttPair& pair = pairs[index];
    if (pair.log_n < kGeometry.min_log_n || pair.log_n > kGeometry.max_log_n) {
      Refuse(index, "log2 N is " + std::to_string(pair.log_n) + ", but the core takes " +
                        std::to_string(kGeometry.min_log_n) + " to " + std::to_string(kGeometry.max_log_n));
    }
    CheckPolynomial(index, "first", pair.first, pair.log_n);
    CheckPolynomial(index, "second", pair.second, pair.log_n);
  }
}

// Left alone, a context starts an idle thread for each processor.
struct UnthreadedContext : VerilatedContext {
  UnthreadedContext() { threads(1); }
};

}  // namespace

class NttCore::Impl {
 public:
  Impl() { Reset(model_); }

  // The core is idle again after its last beat, so one call leaves nothing to the next.
  std::vector<uint64_t> Stream(const std::vector<NttPair>& pairs) {
    // The calling thread's current context may be another instance's, and gone.
    Verilated::threadContextp(&context_);

    std::vector<uint64_t> finish_cycles;
    finish_cycles.reserve(pairs.size());
    Cursor input(pairs);
    Cursor output(pairs);
    if (!input.Done()) input.Offer(model_);
    model_.m_axis_tready_i = 1;

    for (uint64_t cycle = 1, last_beat = 0; !output.Done(); ++cycle) {
      const bool accepted = model_.s_axis_tvalid_i && model_.s_axis_tready_o;
      if (model_.m_axis_tvalid_o) {
        output.Take(model_);
        if (output.AtLastBeat()) finish_cycles.push_back(cycle);
        output.Advance();
        last_beat = cycle;
      } else if (cycle - last_beat > PatienceCycles(kGeometry.max_log_n)) {
        Reset(model_);
        throw std::runtime_error("the NTT core's RTL gave no output for " +
                                 std::to_string(cycle - last_beat) + " cycles, in pair " +
                                 std::to_string(finish_cycles.size()));
      }
      Tick(model_);
      if (accepted) {
        input.Advance();
        model_.s_axis_tvalid_i = 0;
        if (!input.Done()) input.Offer(model_);
      }
    }
    return finish_cycles;
  }

 private:
  UnthreadedContext context_;
  Vntt_core model_{&context_};
};

NttCore::NttCore() : impl_(std::make_unique<Impl>()) {}
NttCore::~NttCore() = default;
NttCore::NttCore(NttCore&&) noexcept = default;
NttCore& NttCore::operator=(NttCore&&) noexcept = default;

NttGeometry NttCore::Geometry() { return kGeometry; }

std::vector<uint64_t> NttCore::Run(const std::vector<NttPair>& pairs) {
  Check(pairs);
  return impl_->Stream(pairs);
}

}  // namespace torusdrive::rtl
