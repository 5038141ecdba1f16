#include "platform/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <syslog.h>
#include <unistd.h>
#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "core/text.hpp"

namespace wattle::platform::log {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("wattle", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  return instance;
}

struct Rank {
  spdlog::level::level_enum spdlog;
  int syslog;
};

Rank rank_of(Level level) {
  switch (level) {
    case Level::debug: return {spdlog::level::debug, LOG_DEBUG};
    case Level::info: return {spdlog::level::info, LOG_INFO};
    case Level::warning: return {spdlog::level::warn, LOG_WARNING};
    case Level::error: break;
  }
  return {spdlog::level::err, LOG_ERR};
}

// The variable alone proves nothing: it is inherited by programs whose output goes elsewhere.
bool errors_go_to_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat own {};
  return stream != nullptr && ::fstat(STDERR_FILENO, &own) == 0 &&
         stream == fmt::format("{}:{}", own.st_dev, own.st_ino);
}

bool send_to_journal(int priority, const std::string& line, std::initializer_list<Field> fields) {
  // A busy journal cannot tell the unit of a datagram whose sender has ended, so last words take the stream.
  if (fields.size() == 0) return std::fputs(fmt::format("<{}>{}\n", priority, line).c_str(), stderr) >= 0;
  std::vector<std::string> entries{"MESSAGE=" + line, fmt::format("PRIORITY={}", priority)};
  for (const Field& field : fields)
    if (!field.value.empty())
      entries.push_back(fmt::format("WATTLE_{}={}", field.name, printable(field.value)));
  std::vector<iovec> pieces;
  pieces.reserve(entries.size());
  for (std::string& entry : entries) pieces.push_back({entry.data(), entry.size()});
  return sd_journal_sendv(pieces.data(), static_cast<int>(pieces.size())) == 0;
}

}  // namespace

void set_level(Level least) { logger().set_level(rank_of(least).spdlog); }

void write(Level level, std::string_view line, std::initializer_list<Field> fields) {
  static const bool journal = errors_go_to_journal();
  const Rank rank = rank_of(level);
  if (!logger().should_log(rank.spdlog)) return;
  const std::string text = printable(line);
  if (!journal || !send_to_journal(rank.syslog, text, fields))
    logger().log(rank.spdlog, spdlog::string_view_t(text));
}

}  // namespace wattle::platform::log
