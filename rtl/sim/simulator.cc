#include "rtl/sim/simulator.h"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace torusdrive::rtl {
namespace {

// Enough for one butterfly that takes 128 cycles.
uint64_t Patience(uint64_t log_n) { return std::max<uint64_t>(64 * log_n << log_n, 1 << 16); }

RingMessage MessageOf(unsigned slot, const Ring& ring, unsigned montgomery_bits) {
  // 2^(bits + 127) / q, by long division.
  const unsigned __int128 top = static_cast<unsigned __int128>(1) << (ring.bits() + 63);
  const auto high = static_cast<uint64_t>(top / ring.modulus);
  const auto low = static_cast<uint64_t>((top % ring.modulus << 64) / ring.modulus);
  // Each round of Newton's method doubles the right bits of 1 / q modulo 2^64.
  uint64_t inverse = ring.modulus;
  for (int round = 0; round < 5; ++round) inverse *= 2 - ring.modulus * inverse;
  const uint64_t one = ring.Power(2, montgomery_bits);
  return {slot,        ring.log_n,  ring.modulus,
          ring.bits(), {low, high}, inverse,
          ring.psi,    one,         ring.Multiply(one, ring.Invert(ring.size()))};
}

}  // namespace

Simulator::Simulator(const CoreSpec& spec, const WaveSetup& waves)
    : spec_(spec),
      core_(IsBuiltIn(spec) && waves.path.empty() ? StartBuiltInCore() : StartCoreProcess(spec, waves)),
      widths_(core_->Widths()) {}

void Simulator::SetRing(unsigned slot, const Ring& ring, const Stalls& stalls) {
  const auto require = [&](bool holds, const std::string& what) {
    if (!holds) throw std::invalid_argument("the core " + spec_.top + " does not take " + what);
  };
  require(slot < std::min(spec_.slots, kSlots), "slot " + std::to_string(slot));
  require(ring.log_n >= spec_.min_log_n && ring.log_n <= spec_.max_log_n,
          "N = " + std::to_string(ring.size()));
  require(spec_.modulus_bits == 0 ? ring.modulus == kGoldilocks : ring.bits() <= spec_.modulus_bits,
          "the modulus " + std::to_string(ring.modulus));
  const Request request{0,
                        Patience(spec_.max_log_n),
                        stalls.percent,
                        stalls.seed,
                        {},
                        {},
                        MessageOf(slot, ring, spec_.montgomery_bits)};
  Traffic none;
  age_ = core_->Serve(request, none).age;
}

Streamed Simulator::Run(const std::vector<Packet>& packets, const Stalls& stalls) {
  if (packets.empty()) return {};
  const auto beats = [&](size_t words, Port port) -> uint64_t {
    const size_t each = widths_[port] / 64;
    if (words != 0 && (each == 0 || words % each != 0)) {
      throw std::invalid_argument("the core " + spec_.top + " cannot take " + std::to_string(words) +
                                  " words in whole beats of " + kPortRules[port].name);
    }
    return words == 0 ? 0 : words / each;
  };
  Traffic traffic;
  uint64_t log_n = 0;
  for (const Packet& packet : packets) {
    traffic.packets.push_back({packet.user, beats(packet.data.size(), kData),
                               beats(packet.operands.size(), kOperand), beats(packet.result_words, kResult)});
    traffic.data.insert(traffic.data.end(), packet.data.begin(), packet.data.end());
    traffic.operands.insert(traffic.operands.end(), packet.operands.begin(), packet.operands.end());
    log_n = std::max(log_n, packet.user % 16);
  }
  // A slow supply may hold the core up for as long as all its words take.
  uint64_t patience = Patience(log_n) + stalls.operands.latency_cycles;
  for (const Supply& supply : {stalls.operands, stalls.twiddles}) {
    if (supply.rate != 0) patience += Patience(log_n) * kSupplyWord / std::min(supply.rate, supply.peak_rate);
  }
  const Request request{packets.size(),  patience, stalls.percent, stalls.seed, stalls.operands,
                        stalls.twiddles, {}};
  const Response response = core_->Serve(request, traffic);
  age_ = response.age;

  Streamed streamed{{}, std::move(traffic.finish_cycles), response.twiddle_beats * widths_[kTwiddle] / 64};
  const uint64_t* next = traffic.results.data();
  for (const Packet& packet : packets) {
    streamed.results.emplace_back(next, next + packet.result_words);
    next += packet.result_words;
  }
  return streamed;
}

}  // namespace torusdrive::rtl
