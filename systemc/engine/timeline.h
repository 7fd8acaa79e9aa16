// A trace of device time, in the JSON array format that Perfetto and Chrome open.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "systemc/engine/board.h"

namespace torusdrive::engine {

// Spans on one track never overlap. Data mover i is kFirstMover + i.
enum class Track : unsigned {
  kCommands = 1,
  kOrdinaryIo,
  kInstructions,
  kFirmware,
  kNttCore,
  kVectorUnits,
  kWaiting,
  kFirstMover
};

constexpr Track MoverTrack(unsigned mover) {
  return static_cast<Track>(static_cast<unsigned>(Track::kFirstMover) + mover);
}

// Commands follow one another with no idle time between them, as in the counters. Names are the engine's own
// text, and need no escaping. Only AddOrdinaryIo may be called beside the engine's thread.
class Timeline {
 public:
  // Throws std::system_error if the file cannot be made. Later failures only end the trace, with a warning.
  Timeline(const std::string& path, uint64_t most_bytes, const Board& board);
  ~Timeline();

  void BeginCommand();
  // `start` counts from the command's start.
  void Add(Track track, std::string_view name, Cycles start, Cycles cycles);
  void EndCommand(std::string_view name, Cycles cycles, uint16_t id, wire::Status status);
  void AddOrdinaryIo(std::string_view name, Cycles cycles, uint64_t bytes);

  // False once three quarters of the room are used, and only commands and instructions are kept.
  bool WantsDetail() const;

 private:
  void Name(Track track, std::string_view name);
  void Span(Track track, std::string_view name, Cycles start, Cycles cycles, std::string_view arguments);
  void Write(const std::string& event);
  void Flush();

  const std::string path_;
  const uint64_t most_bytes_;
  const uint64_t clock_hz_;
  mutable std::mutex mutex_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  uint64_t bytes_ = 0;
  bool detailed_ = true;
  bool stopped_ = false;
  uint64_t commands_ = 0;
  uint64_t running_ = 0;    // The number of the engine's command.
  Cycles engine_time_ = 0;  // The start of that command, or the end of the last.
  Cycles ordinary_time_ = 0;
};

}  // namespace torusdrive::engine
