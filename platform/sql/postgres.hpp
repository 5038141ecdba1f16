#pragma once

// A `Database` on PostgreSQL 14 or later, which several programs share and one leads. The leader holds an
// advisory lock, and writes only over the session that holds it, so one that has lost the lock can write
// nothing.

#include <atomic>
#include <memory>

#include "core/units.hpp"
#include "platform/sql/database.hpp"

namespace wattle::platform {

struct PostgresAddress {
  std::string url;
  std::filesystem::path password_file;  ///< Empty if it needs none.
};

/// The server ends a session that has been silent for this long, and so frees a frozen leader's lock.
inline constexpr Duration leaders_patience = 4s;
/// A leader may act for this long after the server last answered it. Its successor waits as long.
inline constexpr Duration lease_time = 1500ms;

/// Any thread may ask.
struct LeadersLease {
  std::atomic<Time> until;
  std::atomic<bool> lost = false;  ///< For good.

  [[nodiscard]] bool holds(Time now) const { return !lost && now < until.load(); }
};

struct Lead {
  Database database;  ///< At the schema's last version. It never connects again.
  std::shared_ptr<const LeadersLease> lease;
};

struct NoLead {
  Error why;
  bool for_good = false;  ///< The database is foreign or newer, or could not be migrated. It is unchanged.
};

class PostgresSession;

class Candidate {
 public:
  /// The others see `own_name` while this one leads. The schema, in SQLite's dialect, must outlive it.
  Candidate(PostgresAddress address, const Schema& schema, std::string own_name);
  ~Candidate();

  /// It does not wait for the lock. After a success, make no further call.
  tl::expected<Lead, NoLead> try_to_lead();

 private:
  const Schema& schema_;
  std::unique_ptr<PostgresSession> session_;
};

/// It connects again as need be. The database must be at the schema's last version.
Result<Database> open_postgres_to_read(const PostgresAddress& address, const Schema& schema);

/// No error quotes it.
Result<> check_postgres_url(const std::string& url);

}  // namespace wattle::platform
