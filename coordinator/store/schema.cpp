#include "coordinator/store/schema.hpp"

namespace wattle::coordinator {
namespace {

// Times are Unix microseconds. Enumerations are stored by number, so records.hpp may only add to their ends.
// Blobs carry a version of their own (platform/transport/blobs.hpp). PostgreSQL runs these too, with the few
// words that platform/sql/postgres.cpp swaps, and each table needs a primary key.
constexpr std::string_view version_1 = R"sql(
CREATE TABLE counters (
  only INTEGER PRIMARY KEY CHECK (only = 1),
  epoch INTEGER NOT NULL, next_job INTEGER NOT NULL, next_attempt INTEGER NOT NULL
) STRICT;

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

CREATE TABLE jobs (
  id INTEGER PRIMARY KEY, spec BLOB NOT NULL, owner_uid INTEGER NOT NULL, owner TEXT NOT NULL,
  request_key TEXT NOT NULL, submitted INTEGER NOT NULL, deadline INTEGER, cancelled INTEGER NOT NULL,
  ended INTEGER
) STRICT;
CREATE INDEX jobs_unfinished ON jobs (id) WHERE ended IS NULL;
CREATE INDEX jobs_by_request ON jobs (request_key);

-- A task that is still in its first queue has no row.
CREATE TABLE tasks (
  job INTEGER NOT NULL, position INTEGER NOT NULL, state INTEGER NOT NULL, tries INTEGER NOT NULL,
  stop_wanted INTEGER NOT NULL, not_before INTEGER NOT NULL, attempt INTEGER, host INTEGER,
  started INTEGER, ended INTEGER, outcome BLOB,
  cpu_seconds REAL NOT NULL, joules REAL, resizes INTEGER NOT NULL,
  cpu_seconds_before REAL NOT NULL, joules_before REAL, resizes_before INTEGER NOT NULL,
  energy_source INTEGER NOT NULL, energy_scope INTEGER NOT NULL,
  PRIMARY KEY (job, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE hosts (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL, removed INTEGER NOT NULL, drained INTEGER NOT NULL,
  public_key TEXT NOT NULL, join_key TEXT NOT NULL, join_expires INTEGER NOT NULL, join_used INTEGER NOT NULL,
  hardware_id TEXT NOT NULL, facts BLOB, boot INTEGER NOT NULL, energy BLOB
) STRICT;

CREATE TABLE host_energy_before (
  host INTEGER NOT NULL, position INTEGER NOT NULL, energy BLOB NOT NULL, PRIMARY KEY (host, position)
) STRICT;

CREATE TABLE host_power (
  host INTEGER PRIMARY KEY, switch BLOB NOT NULL, consent INTEGER NOT NULL,
  proof_hardware_id TEXT, proof_boot_time INTEGER, proof_at INTEGER,
  hold INTEGER NOT NULL, test INTEGER NOT NULL, test_failure TEXT NOT NULL,
  state INTEGER NOT NULL, since INTEGER NOT NULL, request INTEGER NOT NULL, request_expires INTEGER NOT NULL,
  asks INTEGER NOT NULL, off_verified INTEGER NOT NULL, fault TEXT NOT NULL,
  offs INTEGER NOT NULL, ons INTEGER NOT NULL, verified_time_off INTEGER NOT NULL
) STRICT;

CREATE TABLE host_recent_offs (host INTEGER NOT NULL, at INTEGER NOT NULL, PRIMARY KEY (host, at)) STRICT;

CREATE TABLE events (
  id INTEGER PRIMARY KEY, at INTEGER NOT NULL, kind TEXT NOT NULL, actor TEXT NOT NULL, job INTEGER,
  host TEXT NOT NULL, text TEXT NOT NULL
) STRICT;
CREATE INDEX events_by_job ON events (job, id) WHERE job IS NOT NULL;
CREATE INDEX events_by_host ON events (host, id);
)sql";

constexpr std::string_view version_2 = R"sql(
-- A task that has never begun to move has no row. Lists are numbers with spaces between them.
CREATE TABLE task_moves (
  job INTEGER NOT NULL, position INTEGER NOT NULL,
  step INTEGER, source INTEGER, target INTEGER, from_attempt INTEGER, began INTEGER, stopped INTEGER,
  endpoint TEXT, done INTEGER NOT NULL, paused INTEGER NOT NULL, begun TEXT NOT NULL,
  earlier TEXT NOT NULL, core_seconds_left REAL, ran INTEGER NOT NULL, first_started INTEGER,
  PRIMARY KEY (job, position)
) STRICT, WITHOUT ROWID;

ALTER TABLE hosts ADD COLUMN closed_until INTEGER;
ALTER TABLE hosts ADD COLUMN closed_why TEXT;

ALTER TABLE host_power ADD COLUMN proof_relayed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE host_power ADD COLUMN request_sleep INTEGER NOT NULL DEFAULT 0;
ALTER TABLE host_power ADD COLUMN request_wake_mac TEXT NOT NULL DEFAULT '';

CREATE TABLE host_sleep_proofs (
  host INTEGER PRIMARY KEY, hardware_id TEXT NOT NULL, boot_time INTEGER NOT NULL, at INTEGER NOT NULL,
  relayed INTEGER NOT NULL
) STRICT;

CREATE TABLE measured_moves (
  position INTEGER PRIMARY KEY, way INTEGER NOT NULL, memory INTEGER NOT NULL, pause INTEGER NOT NULL
) STRICT;
)sql";

constexpr std::string_view version_3 = R"sql(
ALTER TABLE jobs ADD COLUMN owner_groups TEXT NOT NULL DEFAULT '';

ALTER TABLE tasks ADD COLUMN gpu_joules REAL;
ALTER TABLE tasks ADD COLUMN gpu_joules_before REAL;
ALTER TABLE tasks ADD COLUMN restart_wanted INTEGER NOT NULL DEFAULT 0;

CREATE TABLE accounts (
  uid INTEGER PRIMARY KEY, name TEXT NOT NULL, recent_share REAL NOT NULL, at INTEGER NOT NULL,
  gpu_joules REAL NOT NULL
) STRICT;

CREATE TABLE host_leases (
  host INTEGER NOT NULL, position INTEGER NOT NULL, uid INTEGER NOT NULL, holder TEXT NOT NULL,
  until INTEGER NOT NULL, PRIMARY KEY (host, position)
) STRICT;

CREATE TABLE remote_keys (
  name TEXT PRIMARY KEY, public_key TEXT NOT NULL, previous_key TEXT NOT NULL, role INTEGER NOT NULL,
  account TEXT NOT NULL, created INTEGER NOT NULL
) STRICT;

-- The coordinators' own key, in a shared store and in a backup. Beside SQLite it is a file.
CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
)sql";

}  // namespace

const platform::Schema& store_schema() {
  static const platform::Schema schema{.name = "a coordinator's store",
                                       .application_id = 0x77617443 /* "watC" */,
                                       .migrations = {version_1, version_2, version_3}};
  return schema;
}

}  // namespace wattle::coordinator
