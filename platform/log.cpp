#include "platform/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <cstdlib>

#include "core/text.hpp"

namespace wattle::platform::log {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("wattle", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    // The journal stamps each line itself.
    const bool journal = std::getenv("JOURNAL_STREAM") != nullptr;
    made.set_pattern(journal ? "%l: %v" : "%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  return instance;
}

spdlog::level::level_enum translated(Level level) {
  switch (level) {
    case Level::debug: return spdlog::level::debug;
    case Level::info: return spdlog::level::info;
    case Level::warning: return spdlog::level::warn;
    case Level::error: break;
  }
  return spdlog::level::err;
}

}  // namespace

void set_level(Level least) { logger().set_level(translated(least)); }

void write(Level level, std::string_view line) {
  if (logger().should_log(translated(level)))
    logger().log(translated(level), spdlog::string_view_t(printable(line)));
}

}  // namespace wattle::platform::log
