// What passes between a Simulator and its process, on one socket. Both are built from this file.
#pragma once

#include <sys/socket.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace torusdrive::rtl {

constexpr int kSimulatorSocket = 3;
constexpr unsigned kSlots = 32;
// A process that takes longer over a few cycles is ended by SIGALRM.
constexpr unsigned kStuckSeconds = 60;

struct RingMessage {
  uint64_t slot;
  uint64_t log_n;
  uint64_t modulus;
  uint64_t bits;
  uint64_t reciprocal[2];
  uint64_t montgomery;
  uint64_t psi;
  uint64_t one;         // psi^0, as the core wants its twiddles.
  uint64_t scaled_one;  // That divided by N.
};

struct PacketMessage {
  uint64_t user;
  uint64_t data_beats;
  uint64_t operand_beats;
  uint64_t result_beats;
};

// Limits a stream to what a memory can deliver through a buffer. Rates are in 2^-16 words a cycle.
struct Supply {
  uint64_t rate;       // Into the buffer, which starts empty. 0 for no limits at all.
  uint64_t peak_rate;  // Out of it.
  uint64_t buffer_words;
  uint64_t latency_cycles;
};

constexpr uint64_t kSupplyWord = 1 << 16;

// With no packets, it sets the ring. Otherwise it is followed by the PacketMessages, the data and the
// operands.
struct Request {
  uint64_t packets;
  uint64_t patience;       // Cycles that may pass with no beat on any stream.
  uint64_t stall_percent;  // Of the cycles in which each stream stalls.
  uint64_t seed;
  Supply operands;
  Supply twiddles;
  RingMessage ring;
};

// It is followed by an error's text, or else by the cycle of each packet's last beat and then the results.
struct Response {
  uint64_t error_bytes;
  uint64_t cycles;
  uint64_t twiddle_beats;
  uint64_t age;  // Cycles since the reset.
};

// What follows a request and its response.
struct Traffic {
  std::vector<PacketMessage> packets;
  std::vector<uint64_t> data, operands;
  std::vector<uint64_t> finish_cycles, results;
};

// Both give false if the other end is gone.
inline bool SendAll(int socket, const void* data, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    const ssize_t part = send(socket, static_cast<const char*>(data) + done, bytes - done, MSG_NOSIGNAL);
    if (part < 0 && errno != EINTR) return false;
    if (part > 0) done += part;
  }
  return true;
}

inline bool ReceiveAll(int socket, void* data, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    const ssize_t part = recv(socket, static_cast<char*>(data) + done, bytes - done, 0);
    if (part == 0 || (part < 0 && errno != EINTR)) return false;
    if (part > 0) done += part;
  }
  return true;
}

}  // namespace torusdrive::rtl
