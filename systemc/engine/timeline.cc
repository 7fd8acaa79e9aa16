#include "systemc/engine/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>

#include "systemc/engine/log.h"
#include "systemc/engine/options.h"

namespace torusdrive::engine {
namespace {

// More than any one event, with the closing bracket.
constexpr uint64_t kEventBytes = 512;

std::string Microseconds(uint64_t nanoseconds) {
  return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

}  // namespace

Timeline::Timeline(const std::string& path, uint64_t most_bytes, const Board& board)
    : path_(path),
      most_bytes_(most_bytes),
      clock_hz_(board.clock_hz),
      file_(std::fopen(path.c_str(), "we"), std::fclose) {
  if (!file_) throw std::system_error(errno, std::generic_category(), "cannot write the trace " + path);
  Write(fmt::format(R"json({}: device time (modelled), at {} Hz"}}}})json", kTraceStart, clock_hz_));
  Name(Track::kCommands, "NVMe commands");
  Name(Track::kOrdinaryIo, "Ordinary I/O");
  Name(Track::kInstructions, "Instructions");
  Name(Track::kFirmware, "Firmware");
  Name(Track::kNttCore, "NTT core");
  Name(Track::kVectorUnits, "Vector units");
  Name(Track::kWaiting, "Waiting for data");
  for (unsigned mover = 0; mover < board.movers; ++mover)
    Name(MoverTrack(mover), fmt::format("Data mover {}", mover));
  Flush();
}

// Readers take a trace without its bracket too, so a killed emulator loses only its last command.
// A trace that has lost events gets no bracket, and so does not pass for a whole one.
Timeline::~Timeline() {
  if (std::ferror(file_.get()) == 0) std::fputs("]\n", file_.get());
}

void Timeline::BeginCommand() {
  const std::lock_guard lock(mutex_);
  engine_time_ = std::max(engine_time_, ordinary_time_);
  running_ = ++commands_;
}

void Timeline::Add(Track track, std::string_view name, Cycles start, Cycles cycles) {
  const std::lock_guard lock(mutex_);
  if (cycles == 0 || (!detailed_ && track != Track::kInstructions)) return;
  Span(track, name, engine_time_ + start, cycles, fmt::format(R"("command":{})", running_));
}

void Timeline::EndCommand(std::string_view name, Cycles cycles, uint16_t id, wire::Status status) {
  const std::lock_guard lock(mutex_);
  Span(Track::kCommands, name, engine_time_, cycles,
       fmt::format(R"("command":{},"nvme_id":{},"status":{})", running_, id, static_cast<unsigned>(status)));
  engine_time_ += cycles;
  Flush();
}

void Timeline::AddOrdinaryIo(std::string_view name, Cycles cycles, uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  ordinary_time_ = std::max(engine_time_, ordinary_time_);
  Span(Track::kOrdinaryIo, name, ordinary_time_, cycles,
       fmt::format(R"("command":{},"bytes":{})", ++commands_, bytes));
  ordinary_time_ += cycles;
  Flush();
}

bool Timeline::WantsDetail() const {
  const std::lock_guard lock(mutex_);
  return detailed_;
}

void Timeline::Name(Track track, std::string_view name) {
  Write(
      fmt::format(",\n"
                  R"({{"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{{"name":"{}"}}}})",
                  static_cast<unsigned>(track), name));
}

void Timeline::Span(Track track, std::string_view name, Cycles start, Cycles cycles,
                    std::string_view arguments) {
  if (stopped_) return;
  // Both ends are rounded alike, so that neighbours never overlap.
  const auto nanoseconds = [this](Cycles time) {
    return static_cast<uint64_t>(__uint128_t{time} * 1'000'000'000 / clock_hz_);
  };
  const uint64_t begin = nanoseconds(start), end = nanoseconds(start + cycles);
  Write(fmt::format(
      ",\n"
      R"({{"ph":"X","pid":1,"tid":{},"name":"{}","ts":{},"dur":{},"args":{{"cycles":{},{}}}}})",
      static_cast<unsigned>(track), name, Microseconds(begin), Microseconds(end - begin), cycles, arguments));
  if (detailed_ && bytes_ > most_bytes_ / 4 * 3) {
    detailed_ = false;
    LogWarning(fmt::format(
        "The trace {} is three quarters full, so from here on it has only commands and instructions.",
        path_));
  }
  if (bytes_ + kEventBytes > most_bytes_) {
    stopped_ = true;
    LogWarning(
        fmt::format("The trace {} has reached its limit of {} bytes, and ends here.", path_, most_bytes_));
  }
}

void Timeline::Write(const std::string& event) {
  bytes_ += std::fwrite(event.data(), 1, event.size(), file_.get());
}

void Timeline::Flush() {
  if ((std::fflush(file_.get()) == 0 && std::ferror(file_.get()) == 0) || stopped_) return;
  stopped_ = true;
  detailed_ = false;
  LogWarning(fmt::format("The trace {} cannot be written, and ends here: {}.", path_,
                         std::generic_category().message(errno)));
}

}  // namespace torusdrive::engine
