#include "rtl/sim/simulator.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <stdexcept>
#include <system_error>

namespace torusdrive::rtl {
namespace {

constexpr size_t kMostErrorBytes = 4096;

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
    : spec_(spec), built_(BuildCore(spec, !waves.path.empty())) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot make a socket for the core's simulator");
  Process::Setup setup{{built_.program}, {}, {}, ends[1]};
  if (!waves.path.empty())
    setup.command.insert(setup.command.end(),
                         {waves.path, std::to_string(waves.first_cycle), std::to_string(waves.cycles)});
  try {
    process_.emplace(setup);
  } catch (...) {
    for (const int end : ends) close(end);
    throw;
  }
  close(ends[1]);
  socket_ = ends[0];
}

Simulator::~Simulator() { close(socket_); }

void Simulator::ReportDeath() {
  const int status = process_->Wait();
  const std::string how = !WIFSIGNALED(status) ? "ended"
                          : WTERMSIG(status) == SIGALRM
                              ? "was stuck in one cycle for " + std::to_string(kStuckSeconds) + " s"
                              : "ended with signal " + std::to_string(WTERMSIG(status));
  throw std::runtime_error("the simulator of the core " + spec_.top + " " + how);
}

void Simulator::Send(const void* data, size_t bytes) {
  // A process that has gone may have left its reason.
  if (!SendAll(socket_, data, bytes)) Answer();
}

void Simulator::Receive(void* data, size_t bytes) {
  if (!ReceiveAll(socket_, data, bytes)) ReportDeath();
}

Response Simulator::Answer() {
  Response response{};
  Receive(&response, sizeof response);
  if (response.error_bytes == 0) return age_ = response.age, response;
  std::string error(std::min<size_t>(response.error_bytes, kMostErrorBytes), '\0');
  Receive(error.data(), error.size());
  throw std::runtime_error("the core " + spec_.top + " failed: " + error);
}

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
  Send(&request, sizeof request);
  Answer();
}

Streamed Simulator::Run(const std::vector<Packet>& packets, const Stalls& stalls) {
  if (packets.empty()) return {};
  const auto beats = [&](size_t words, Port port) -> uint64_t {
    const size_t each = built_.widths[port] / 64;
    if (words != 0 && (each == 0 || words % each != 0)) {
      throw std::invalid_argument("the core " + spec_.top + " cannot take " + std::to_string(words) +
                                  " words in whole beats of " + kPortRules[port].name);
    }
    return words == 0 ? 0 : words / each;
  };
  std::vector<PacketMessage> messages;
  messages.reserve(packets.size());
  uint64_t log_n = 0;
  for (const Packet& packet : packets) {
    messages.push_back({packet.user, beats(packet.data.size(), kData),
                        beats(packet.operands.size(), kOperand), beats(packet.result_words, kResult)});
    log_n = std::max(log_n, packet.user % 16);
  }
  // A slow supply may hold the core up for as long as all its words take.
  uint64_t patience = Patience(log_n) + stalls.operands.latency_cycles;
  for (const Supply& supply : {stalls.operands, stalls.twiddles}) {
    if (supply.rate != 0) patience += Patience(log_n) * kSupplyWord / std::min(supply.rate, supply.peak_rate);
  }
  const Request request{packets.size(),  patience, stalls.percent, stalls.seed, stalls.operands,
                        stalls.twiddles, {}};
  Send(&request, sizeof request);
  Send(messages.data(), messages.size() * sizeof(PacketMessage));
  for (const Packet& packet : packets) Send(packet.data.data(), packet.data.size() * sizeof(uint64_t));
  for (const Packet& packet : packets)
    Send(packet.operands.data(), packet.operands.size() * sizeof(uint64_t));

  Streamed streamed{
      {}, std::vector<uint64_t>(packets.size()), Answer().twiddle_beats * built_.widths[kTwiddle] / 64};
  Receive(streamed.finish_cycles.data(), packets.size() * sizeof(uint64_t));
  for (const Packet& packet : packets)
    Receive(streamed.results.emplace_back(packet.result_words).data(),
            packet.result_words * sizeof(uint64_t));
  return streamed;
}

}  // namespace torusdrive::rtl
