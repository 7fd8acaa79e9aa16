// The pins of a Verilated ntt_core, whatever its parameters.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "rtl/sim/ntt_core.h"

namespace torusdrive::rtl {

// TUSER is {inverse, log2 N}.
inline uint8_t UserBits(const NttPair& pair) {
  return static_cast<uint8_t>((pair.direction == Direction::kInverse ? 0x10U : 0U) | pair.log_n);
}

// One clock cycle. Transfers happen according to the pins as they were before the call.
// `observe` runs after each edge.
template <typename Model, typename Observe>
void Tick(Model& model, const Observe& observe) {
  model.clk_i = 0;
  model.eval();
  observe();
  model.clk_i = 1;
  model.eval();
  observe();
}

template <typename Model>
void Tick(Model& model) {
  Tick(model, [] {});
}

template <typename Model>
void Reset(Model& model) {
  model.s_axis_tvalid_i = 0;
  model.m_axis_tready_i = 0;
  model.rst_ni = 0;
  Tick(model);
  model.rst_ni = 1;
}

// A place in a list of pairs, which moves a beat at a time. Verilator keeps TDATA in 32-bit pieces.
template <typename Model>
class BeatCursor {
 public:
  static constexpr size_t kStreamWords = sizeof(Model::s_axis_tdata_i) / (2 * sizeof(uint64_t));

  explicit BeatCursor(const std::vector<NttPair>& pairs) : pair_(pairs.begin()), end_(pairs.end()) {}

  bool Done() const { return pair_ == end_; }
  const NttPair& Pair() const { return *pair_; }
  bool AtFirstBeat() const { return word_ == 0; }
  bool AtLastBeat() const { return word_ + kStreamWords == size_t{1} << pair_->log_n; }

  void Advance() {
    if (AtLastBeat()) {
      ++pair_;
      word_ = 0;
    } else {
      word_ += kStreamWords;
    }
  }

  // Puts this beat on the input stream.
  void Offer(Model& model) const {
    size_t piece = 0;
    for (const uint64_t* words : {pair_->first + word_, pair_->second + word_}) {
      for (size_t i = 0; i < kStreamWords; ++i) {
        model.s_axis_tdata_i[piece++] = static_cast<uint32_t>(words[i]);
        model.s_axis_tdata_i[piece++] = static_cast<uint32_t>(words[i] >> 32);
      }
    }
    model.s_axis_tuser_i = UserBits(*pair_);
    model.s_axis_tvalid_i = 1;
  }

  // Overwrites this beat with the one on the output stream.
  void Take(const Model& model) const {
    size_t piece = 0;
    for (uint64_t* words : {pair_->first + word_, pair_->second + word_}) {
      for (size_t i = 0; i < kStreamWords; ++i, piece += 2) {
        words[i] = model.m_axis_tdata_o[piece] | uint64_t{model.m_axis_tdata_o[piece + 1]} << 32;
      }
    }
  }

 private:
  std::vector<NttPair>::const_iterator pair_;
  std::vector<NttPair>::const_iterator end_;
  size_t word_ = 0;
};

// Longer than any transform takes, even on the fewest butterflies.
constexpr uint64_t PatienceCycles(unsigned max_log_n) { return uint64_t{max_log_n} << max_log_n; }

}  // namespace torusdrive::rtl
