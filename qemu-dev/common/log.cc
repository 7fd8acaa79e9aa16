#include "qemu-dev/common/log.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <array>
#include <mutex>
#include <utility>

namespace torusdrive::logging {
namespace {

spdlog::level::level_enum LevelOf(Topic topic) {
  switch (topic) {
    case Topic::kTrace:
      return spdlog::level::debug;
    case Topic::kEvent:
    case Topic::kRefusal:
      return spdlog::level::info;
    case Topic::kHostFault:
    case Topic::kConnection:
    case Topic::kInjected:
    case Topic::kLate:
      return spdlog::level::warn;
    default:
      return spdlog::level::err;
  }
}

std::optional<uint64_t> Admit(Topic topic) {
  static std::mutex mutex;
  static std::array<RateLimit, static_cast<size_t>(Topic::kCount)> limits;
  // Whoever asks for debug lines wants them all.
  if (Enabled(Topic::kTrace)) return 0;
  const std::lock_guard lock(mutex);
  return limits[static_cast<size_t>(topic)].Admit(std::chrono::steady_clock::now());
}

}  // namespace

std::optional<uint64_t> RateLimit::Admit(std::chrono::steady_clock::time_point now) {
  if (now >= window_end_) {
    window_end_ = now + kWindow;
    admitted_ = 0;
  }
  if (admitted_ == kBurst) {
    ++refused_;
    return std::nullopt;
  }
  ++admitted_;
  return std::exchange(refused_, 0);
}

void Start(const std::string& level) {
  spdlog::set_default_logger(
      std::make_shared<spdlog::logger>("torusdrive-emu", std::make_shared<spdlog::sinks::stderr_sink_mt>()));
  spdlog::set_pattern("%n: %l: %v");
  spdlog::set_level(spdlog::level::from_str(level));
}

bool Enabled(Topic topic) { return spdlog::should_log(LevelOf(topic)); }

void Write(Topic topic, const std::string& line) {
  const std::optional<uint64_t> refused = Admit(topic);
  if (!refused) return;
  if (*refused == 0) {
    spdlog::log(LevelOf(topic), "{}", line);
  } else {
    spdlog::log(LevelOf(topic), "{} ({} earlier lines were left out)", line, *refused);
  }
}

}  // namespace torusdrive::logging
