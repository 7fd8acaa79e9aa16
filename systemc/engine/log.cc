#include "systemc/engine/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace torusdrive::engine {
namespace {

// Made at start-up, since it may be needed when memory has run out.
spdlog::logger logger("engine", std::make_shared<spdlog::sinks::stderr_sink_mt>());

}  // namespace

void LogWarning(std::string_view message) noexcept {
  logger.log(spdlog::level::warn, spdlog::string_view_t(message.data(), message.size()));
}

void LogCritical(std::string_view message) noexcept {
  logger.log(spdlog::level::critical, spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace torusdrive::engine
