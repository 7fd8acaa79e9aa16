#include "rtl/sim/harness/shell.h"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>

namespace torusdrive::rtl {
namespace {

constexpr unsigned kResetCycles = 4;
// With stalls, the core is watched this long after its last beat.
constexpr unsigned kTrailingCycles = 32;

// Follows how much of a Supply has arrived.
class Meter {
 public:
  Meter(const Supply& supply, uint64_t beat_words)
      : supply_(supply),
        beat_(beat_words * kSupplyWord),
        room_(std::max(supply.buffer_words * kSupplyWord, beat_ + supply.rate)),
        waiting_(supply.latency_cycles) {}

  // Once in each cycle. Says whether there is a whole beat.
  bool Supplies() {
    if (waiting_ > 0) {
      --waiting_;
    } else {
      buffered_ = std::min(room_, buffered_ + supply_.rate);
      if (passed_ < beat_) passed_ += supply_.peak_rate;
    }
    return supply_.rate == 0 || std::min(buffered_, passed_) >= beat_;
  }

  void Take() {
    buffered_ -= std::min(buffered_, beat_);
    passed_ -= std::min(passed_, beat_);
  }

 private:
  const Supply supply_;
  const uint64_t beat_, room_;
  uint64_t waiting_, buffered_ = 0, passed_ = 0;
};

}  // namespace

// One input stream. A beat that is on offer stays there until the core takes it.
class Shell::Source {
 public:
  Source(const Pin& valid, const Pin& ready, const Pin& data, const std::vector<uint64_t>& words)
      : valid_(valid), ready_(ready), data_(data), words_(words) {}

  bool Done() const { return next_ == words_.size(); }

  void Offer(bool stalls) {
    if (!offered_ && !stalls && !Done()) {
      data_.SetWords(&words_[next_]);
      offered_ = true;
    }
    valid_.Set(offered_);
  }

  // Whether the coming edge takes the beat.
  bool Taken() {
    if (!offered_ || ready_.Get() == 0) return false;
    offered_ = false;
    next_ += data_.Words();
    return true;
  }

 private:
  const Pin &valid_, &ready_, &data_;
  const std::vector<uint64_t>& words_;
  size_t next_ = 0;
  bool offered_ = false;
};

Shell::Shell(const Pins& pins, std::function<void()> evaluate)
    : pins_(pins),
      evaluate_(std::move(evaluate)),
      exponents_(pins[kTwiddle].Words()),
      twiddles_(pins[kTwiddle].Words()) {
  for (const Port port : {kReset, kDataValid, kResultReady, kOperandValid, kTwiddleValid, kRingValid})
    pins_[port].Set(0);
  for (unsigned cycle = 0; cycle < kResetCycles; ++cycle) {
    Settle();
    Rise();
  }
  pins_[kReset].Set(1);
}

void Shell::Broken(const std::string& what) const {
  throw std::runtime_error("in cycle " + std::to_string(tally_.age) + ", " + what);
}

void Shell::Begin(const Request& request) {
  tally_ = {0, 0, 0, tally_.age};
  stall_percent_ = request.stall_percent;
  random_.seed(request.seed);
}

void Shell::Settle() {
  pins_[kClock].Set(0);
  evaluate_();
}

void Shell::Rise() {
  tally_.twiddle_beats += pins_[kTwiddleValid].Get() & pins_[kTwiddleReady].Get();
  pins_[kClock].Set(1);
  evaluate_();
  ++tally_.cycles;
  ++tally_.age;
}

bool Shell::ServeTwiddles(uint64_t slot, bool supplied) {
  const bool served = pins_[kTwiddleReady].Get() != 0 && supplied && !Stalls();
  pins_[kTwiddleValid].Set(served);
  if (!served) return false;
  const std::vector<uint64_t>& powers = powers_[slot];
  if (powers.empty()) Broken("it asked for twiddles of slot " + std::to_string(slot) + ", which has no ring");
  const size_t order = powers.size() / 2;
  std::memcpy(exponents_.data(), pins_[kTwiddleExponents].value, exponents_.size() * sizeof(uint32_t));
  for (size_t i = 0; i < exponents_.size(); ++i)
    twiddles_[i] = powers[(exponents_[i] >> 31) * order + (exponents_[i] & (order - 1))];
  pins_[kTwiddle].SetWords(twiddles_.data());
  return true;
}

Response Shell::SetRing(const Request& request) {
  Begin(request);
  const RingMessage& ring = request.ring;
  std::vector<uint64_t>& powers = powers_[ring.slot];
  powers.clear();
  for (uint64_t power : {ring.one, ring.scaled_one}) {
    for (uint64_t exponent = 0; exponent < uint64_t{2} << ring.log_n; ++exponent) {
      powers.push_back(power);
      power = static_cast<uint64_t>(static_cast<unsigned __int128>(power) * ring.psi % ring.modulus);
    }
  }
  pins_[kRingSlot].Set(ring.slot);
  pins_[kRingLogN].Set(ring.log_n);
  pins_[kRingModulus].Set(ring.modulus);
  pins_[kRingBits].Set(ring.bits);
  pins_[kRingReciprocal].SetWords(ring.reciprocal);
  pins_[kRingMontgomery].Set(ring.montgomery);
  pins_[kRingValid].Set(1);
  for (bool done = pins_[kRingValid].bits == 0; !done;) {
    if (tally_.cycles > request.patience) Broken("it has still not raised ring_ready_o");
    ServeTwiddles(ring.slot, true);
    Settle();
    done = pins_[kRingReady].Get() != 0;
    Rise();
  }
  pins_[kRingValid].Set(0);
  return tally_;
}

Response Shell::Stream(const Request& request, Traffic& traffic) {
  Begin(request);
  const std::vector<PacketMessage>& packets = traffic.packets;
  Source data(pins_[kDataValid], pins_[kDataReady], pins_[kData], traffic.data);
  Source operands(pins_[kOperandValid], pins_[kOperandReady], pins_[kOperand], traffic.operands);
  Meter operand_meter(request.operands, pins_[kOperand].Words());
  Meter twiddle_meter(request.twiddles, pins_[kTwiddle].Words());
  const Pin& result = pins_[kResult];
  std::vector<uint64_t> beat(result.Words()), held;
  size_t packet_in = 0, beats_in = 0, beats_out = 0;

  for (uint64_t quiet = 0; traffic.finish_cycles.size() < packets.size(); ++quiet) {
    const size_t packet_out = traffic.finish_cycles.size();
    const auto broken = [&](const std::string& what) {
      Broken("at output beat " + std::to_string(beats_out) + " of packet " + std::to_string(packet_out) +
             ", " + what);
    };
    if (quiet > request.patience)
      broken("no stream has moved for " + std::to_string(request.patience) + " cycles");

    if (!data.Done()) pins_[kDataUser].Set(packets[packet_in].user);
    data.Offer(Stalls());
    operands.Offer(!operand_meter.Supplies() || Stalls());
    const bool ready = !Stalls();
    pins_[kResultReady].Set(ready);
    const bool twiddles_supplied = twiddle_meter.Supplies();
    if (ServeTwiddles(pins_[kTwiddleSlot].Get(), twiddles_supplied)) twiddle_meter.Take();
    Settle();

    if (data.Taken()) {
      quiet = 0;
      if (++beats_in == packets[packet_in].data_beats) beats_in = 0, ++packet_in;
    }
    if (operands.Taken()) quiet = 0, operand_meter.Take();
    if (pins_[kResultValid].Get() != 0) {
      std::memcpy(beat.data(), result.value, result.bytes);
      if (!held.empty() && held != beat) broken("m_axis_tdata_o changed before the beat was taken");
      const bool last = beats_out + 1 == packets[packet_out].result_beats;
      if (pins_[kResultLast].bits != 0 && (pins_[kResultLast].Get() != 0) != last)
        broken(last ? "m_axis_tlast_o is low on the last beat"
                    : "m_axis_tlast_o is high before the last beat");
      if (ready) {
        traffic.results.insert(traffic.results.end(), beat.begin(), beat.end());
        held.clear();
        quiet = 0;
        beats_out = last ? 0 : beats_out + 1;
        if (last) traffic.finish_cycles.push_back(tally_.cycles + 1);
      } else {
        held = beat;
      }
    } else if (!held.empty()) {
      broken("m_axis_tvalid_o fell before the beat was taken");
    }
    Rise();
  }
  if (!data.Done() || !operands.Done()) Broken("it gave its last beat before it took all its input");

  for (const Port port : {kDataValid, kOperandValid, kTwiddleValid}) pins_[port].Set(0);
  for (unsigned cycle = 0; stall_percent_ != 0 && cycle < kTrailingCycles; ++cycle) {
    Settle();
    if (pins_[kResultValid].Get() != 0) Broken("m_axis_tvalid_o is high after the last beat");
    Rise();
  }
  return tally_;
}

}  // namespace torusdrive::rtl
