#include "agent/store/state_store.hpp"

#include <fmt/core.h>

#include "platform/random.hpp"
#include "platform/transport/blobs.hpp"

namespace wattle::agent {
namespace {

using platform::Blob;
using platform::Row;

const platform::Schema schema{.name = "an agent's state", .application_id = 0x77744147, .migrations = {R"(
  CREATE TABLE agent (
    one INTEGER PRIMARY KEY CHECK (one = 1),
    owner TEXT NOT NULL,
    boot INTEGER NOT NULL
  );
  CREATE TABLE attempts (
    id INTEGER PRIMARY KEY,
    assignment BLOB NOT NULL,
    status BLOB NOT NULL,
    kernel_boot TEXT NOT NULL,
    stop_cause BLOB
  ))"}};

// The clock keeps the count rising when the folder is restored from a backup, and the count when the clock is
// set back.
constexpr std::string_view count_boot =
    "INSERT INTO agent VALUES (1, ?, ?) ON CONFLICT DO UPDATE SET boot = max(boot + 1, excluded.boot)";

Result<AttemptRecord> read_attempt(const Row& row) {
  auto assignment = platform::from_blob<Assignment>(row.text(0));
  if (!assignment) return fail(assignment.error());
  auto status = platform::from_blob<AttemptStatus>(row.text(1));
  if (!status) return fail(status.error());
  AttemptRecord record{std::move(*assignment), std::move(*status), row.text(2)};
  if (row.is_null(3)) return record;
  const auto cause = platform::from_blob<Outcome>(row.text(3));
  if (!cause) return fail(cause.error());
  record.stop_cause = cause->ending;
  return record;
}

Result<> load(platform::Database& database, SavedState& state, Time now) {
  const auto read_agent = [&](const Row& row) -> Result<> {
    state.owner = row.text(0);
    state.boot = row.integer(1);
    return {};
  };
  const auto add_attempt = [&](const Row& row) {
    return read_attempt(row).map([&](AttemptRecord record) { state.attempts.push_back(std::move(record)); });
  };
  const std::string owner = fmt::format("{:016x}", platform::random_number());
  if (auto done = database.execute(count_boot, {owner, now.time_since_epoch().count()}); !done) return done;
  if (auto done = database.query("SELECT owner, boot FROM agent", {}, read_agent); !done) return done;
  return database.query("SELECT assignment, status, kernel_boot, stop_cause FROM attempts", {}, add_attempt);
}

}  // namespace

const platform::Schema& state_schema() { return schema; }

Result<SavedState> load_state(platform::Database& database, Time now) {
  SavedState state;
  return database.transaction([&] { return load(database, state, now); }).map([&] {
    return std::move(state);
  });
}

Result<StoredState> open_state(const std::filesystem::path& state_folder, Time now) {
  auto database = platform::Database::open(state_folder / "agent.db", schema);
  if (!database) return fail(database.error());
  auto state = load_state(*database, now);
  if (!state) return fail("cannot load the state in " + state_folder.string(), describe(state.error()));
  return StoredState{std::move(*state), std::move(*database)};
}

Result<> store(platform::Database& database, const Save& save) {
  for (const AttemptRecord& record : save.put) {
    const std::string cause =
        platform::to_blob(Outcome{.ending = record.stop_cause.value_or(Ending::stopped)});
    auto done = database.execute("INSERT OR REPLACE INTO attempts VALUES (?, ?, ?, ?, ?)",
                                 {record.status.attempt, Blob{platform::to_blob(record.assignment)},
                                  Blob{platform::to_blob(record.status)}, record.kernel_boot,
                                  record.stop_cause ? std::optional(Blob{cause}) : std::nullopt});
    if (!done) return done;
  }
  for (const AttemptId attempt : save.erase)
    if (auto done = database.execute("DELETE FROM attempts WHERE id = ?", {attempt}); !done) return done;
  return {};
}

}  // namespace wattle::agent
