#include "rtl/sim/ntt_core.h"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "rtl/Vntt_avx2.h"
#include "rtl/Vntt_core.h"
#include "rtl/Vntt_traced16.h"
#include "rtl/Vntt_traced32.h"
#include "rtl/Vntt_traced64.h"
#include "rtl/sim/harness/waves.h"
#include "rtl/sim/ntt_pins.h"
#include "rtl/sim/unthreaded_context.h"

namespace torusdrive::rtl {
namespace {

constexpr uint64_t kModulus = 0xffff'ffff'0000'0001;

constexpr unsigned kMinLogN = 9;
constexpr unsigned kMaxLogN = NTT_MAX_LOG_N;  // rtl/meson.build gives the same to Verilator.

bool HasAvx2() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
#else
  return false;
#endif
}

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
    if (pair.log_n < kMinLogN || pair.log_n > kMaxLogN) {
      Refuse(index, "log2 N is " + std::to_string(pair.log_n) + ", but the core takes " +
                        std::to_string(kMinLogN) + " to " + std::to_string(kMaxLogN));
    }
    CheckPolynomial(index, "first", pair.first, pair.log_n);
    CheckPolynomial(index, "second", pair.second, pair.log_n);
  }
}

}  // namespace

class NttCore::Impl {
 public:
  virtual ~Impl() = default;
  // The core is idle again after its last beat, so one call leaves nothing to the next.
  virtual std::vector<uint64_t> Stream(const std::vector<NttPair>& pairs) = 0;
};

template <typename Model>
class NttCore::ImplOf : public Impl {
  using Cursor = BeatCursor<Model>;

 public:
  explicit ImplOf([[maybe_unused]] const NttSetup& setup) {
    if constexpr (!std::is_same_v<Model, Vntt_core> && !std::is_same_v<Model, Vntt_avx2>) {
      if (!setup.waves.empty()) {
        context_.traceEverOn(true);
        waves_.emplace(setup.waves, setup.wave_start, setup.wave_cycles,
                       [this](VerilatedFstC* file) { model_.trace(file, 99); });
      }
    }
    Reset(model_);
  }

  // The model unregisters itself from the calling thread's current context.
  ~ImplOf() override { Verilated::threadContextp(&context_); }

  std::vector<uint64_t> Stream(const std::vector<NttPair>& pairs) override {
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
      } else if (cycle - last_beat > PatienceCycles(kMaxLogN)) {
        Reset(model_);
        throw std::runtime_error("the NTT core's RTL gave no output for " +
                                 std::to_string(cycle - last_beat) + " cycles, in pair " +
                                 std::to_string(finish_cycles.size()));
      }
      Tick(model_, [this] {
        if (waves_) waves_->Sample();
      });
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
  Model model_{&context_};
  std::optional<Waves> waves_;
};

NttCore::NttCore(const NttSetup& setup) {
  if (setup.butterflies == 16) {
    impl_ = std::make_unique<ImplOf<Vntt_traced16>>(setup);
  } else if (setup.butterflies == 64) {
    impl_ = std::make_unique<ImplOf<Vntt_traced64>>(setup);
  } else if (setup.butterflies != 32) {
    throw std::invalid_argument("no NTT core of " + std::to_string(setup.butterflies) +
                                " butterflies is built");
  } else if (!setup.waves.empty()) {
    impl_ = std::make_unique<ImplOf<Vntt_traced32>>(setup);
  } else if (HasAvx2()) {
    impl_ = std::make_unique<ImplOf<Vntt_avx2>>(setup);
  } else {
    impl_ = std::make_unique<ImplOf<Vntt_core>>(setup);
  }
}

NttCore::~NttCore() = default;
NttCore::NttCore(NttCore&&) noexcept = default;
NttCore& NttCore::operator=(NttCore&&) noexcept = default;

NttGeometry NttCore::Geometry(unsigned butterflies) {
  return {butterflies, butterflies / 2, kMinLogN, kMaxLogN};
}

std::vector<uint64_t> NttCore::Run(const std::vector<NttPair>& pairs) {
  Check(pairs);
  return impl_->Stream(pairs);
}

}  // namespace torusdrive::rtl
