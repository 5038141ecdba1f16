#pragma once

// The coordinator's records in SQL. The writer thread and the loop each have a connection of their own.

#include <optional>
#include <string>
#include <vector>

#include "coordinator/logic/job.hpp"
#include "coordinator/logic/records.hpp"
#include "platform/sql/database.hpp"

namespace wattle::coordinator {

/// How many of the newest stay. A job that has not ended always does.
struct Retention {
  std::int64_t jobs = 1'000'000;
  std::int64_t events = 1'000'000;
};

/// Call it within a transaction.
Result<> write_records(platform::Database& database, const Records& changes, const Retention& kept = {});

/// Copies every row, as of one moment. Call it within a transaction of `to`, which must be unused.
Result<> copy_store(platform::Database& from, platform::Database& to);
/// Whether it has ever held a job or a host.
Result<bool> is_used(platform::Database& database);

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
