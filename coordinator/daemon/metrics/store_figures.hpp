#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "core/units.hpp"
#include "platform/sql/database.hpp"

namespace wattle::coordinator {

struct StoreFigures {
  // Since the watch began.
  std::map<std::string, std::int64_t> jobs_ended;  ///< By result.
  std::int64_t jobs_ended_late = 0;
  std::int64_t moves_done = 0;
  std::int64_t moves_failed = 0;
  Duration paused{};

  std::optional<Bytes> size;
  std::optional<Bytes> free;
};

/// Reads the store over a connection of its own, off the loop. What has ended is known only there.
class StoreWatch {
 public:
  /// `path` is empty unless the store is a file.
  static Result<StoreWatch> open(platform::Database database, const std::filesystem::path& path);

  /// What cannot be read now is counted at a later call.
  const StoreFigures& read();

 private:
  StoreWatch(std::filesystem::path path, platform::Database database, std::int64_t last_event,
             Duration paused_before);

  void count_news();
  Result<> count_ended_jobs(std::int64_t last, StoreFigures& counted);
  Result<> count_moves(std::int64_t last, StoreFigures& counted);

  std::filesystem::path path_;
  platform::Database database_;
  std::int64_t last_event_;
  Duration paused_before_;
  StoreFigures figures_;
};

}  // namespace wattle::coordinator
