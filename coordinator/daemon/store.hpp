#pragma once

// The coordinator's records in SQL. The writer thread and the loop each have a connection of their own.

#include <optional>
#include <string>
#include <vector>

#include "coordinator/logic/job.hpp"
#include "coordinator/logic/records.hpp"
#include "platform/sql/database.hpp"

namespace wattle::coordinator {

/// Call it within a transaction.
Result<> write_records(platform::Database& database, const Records& changes);

/// The state to start from: everything but events and finished jobs.
Result<Records> read_records(platform::Database& database);

/// The newest `most` jobs up to and including `newest`, newest first. Large jobs cut the list short,
/// so that no call takes long.
Result<std::vector<Job>> read_jobs(platform::Database& database, JobId newest, std::size_t most);

Result<std::optional<JobId>> find_request(platform::Database& database, std::string_view request_key);

struct EventQuery {
  /// The oldest `most` after this one; without it, the newest `most`.
  std::optional<std::int64_t> after;
  std::optional<JobId> job;
  std::string host;
  std::size_t most = 50;
};

struct StoredEvent {
  std::int64_t id = 0;
  Event event;
};

/// Oldest first.
Result<std::vector<StoredEvent>> read_events(platform::Database& database, const EventQuery& query);

}  // namespace wattle::coordinator
