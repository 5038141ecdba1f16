#pragma once

// Job logs of other clusters. The format is recognised from the content, which may be gzipped.

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "core/error.hpp"
#include "core/units.hpp"

namespace wattle::sim {

struct TraceTask {
  std::string job;  ///< The log's own name for it.
  Time submitted;   ///< On the log's clock.
  Duration span{};  ///< Until its last instance ended.
  std::uint32_t instances = 1;
  Cores cores;                         ///< Of each instance.
  std::optional<double> memory_share;  ///< Of each instance, as a share of one machine.

  bool operator==(const TraceTask&) const = default;
};

struct SkippedRows {
  std::uint64_t count = 0;
  std::uint64_t first_line = 0;

  bool operator==(const SkippedRows&) const = default;
};

/// Every row that is not blank is either a task or skipped.
struct TraceSummary {
  std::string format;
  std::uint64_t tasks = 0;
  std::map<std::string, SkippedRows> skipped;  ///< By reason.

  [[nodiscard]] std::uint64_t skipped_rows() const;
};

/// Streams the tasks in the file's order, which need not be that of time. It stops at an error from `each`.
Result<TraceSummary> read_trace(const std::filesystem::path& path,
                                const std::function<Result<>(const TraceTask&)>& each);

}  // namespace wattle::sim
