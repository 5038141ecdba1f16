#include "platform/sql/postgres.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "platform/sql/postgres_session.hpp"

namespace wattle::platform {
namespace {

// One may rewrite a million rows. The unit allows as long for a start.
constexpr Duration longest_migration = 10min;

// Text is kept as bytes, since PostgreSQL's own takes neither a zero byte nor faulty UTF-8, and one row that
// it refused would hold up every later write.
std::string in_postgres_dialect(std::string_view migration) {
  using Swap = std::pair<std::string_view, std::string_view>;
  std::string sql(migration);
  for (const auto& [from, to] :
       {Swap(" INTEGER", " BIGINT"), Swap(" REAL", " DOUBLE PRECISION"), Swap(" TEXT", " BYTEA"),
        Swap(" BLOB", " BYTEA"), Swap(", WITHOUT ROWID", ""), Swap(" STRICT", ""),
        Swap("only ", "\"only\" ")}) {
    for (std::size_t at = sql.find(from); at != sql.npos; at = sql.find(from, at + to.size()))
      sql.replace(at, from.size(), to);
  }
  return sql;
}

Result<SqlFormat> format_of(PostgresSession& session) {
  SqlFormat format;
  bool is_marked = false;
  auto read = session.query(
      "SELECT count(*), to_regclass('wattle_format') IS NOT NULL FROM pg_tables WHERE schemaname = "
      "current_schema()",
      {}, [&](const Row& row) {
        format.blank = row.integer(0) == 0;
        is_marked = row.integer(1) != 0;
        return Result<>{};
      });
  if (read && is_marked) {
    read = session.query("SELECT application, version FROM wattle_format", {}, [&](const Row& row) {
      format = {row.integer(0), row.integer(1), false};
      return Result<>{};
    });
  }
  return read.map([&] { return format; });
}

tl::expected<std::size_t, NoLead> accepted_version(PostgresSession& session, const Schema& schema) {
  const auto format = format_of(session);
  if (!format) return tl::unexpected(NoLead{format.error()});
  if (const auto accepted = check_format(postgres_trouble, *format, schema); !accepted)
    return tl::unexpected(NoLead{accepted.error(), true});
  return format->version;
}

Result<> migrate(PostgresSession& session, std::size_t from, const Schema& schema) {
  if (from == schema.migrations.size()) return {};
  std::string sql = from > 0 ? "DELETE FROM wattle_format;"
                             : "CREATE TABLE wattle_format (application BIGINT, version BIGINT);";
  for (const std::string_view migration : std::span(schema.migrations).subspan(from))
    sql += in_postgres_dialect(migration) + "\n;";
  return session.script(fmt::format("{} INSERT INTO wattle_format VALUES ({}, {})", sql,
                                    schema.application_id, schema.migrations.size()),
                        longest_migration);
}

Result<> take_lock(PostgresSession& session, const Schema& schema) {
  bool is_ours = false;
  std::string holder = "another";
  auto asked = session.query(
      "SELECT pg_try_advisory_lock(?), (SELECT application_name FROM pg_locks JOIN pg_stat_activity USING "
      "(pid) "
      "WHERE locktype = 'advisory' AND objid = ? AND granted AND datname = current_database() LIMIT 1)",
      {schema.application_id, schema.application_id}, [&](const Row& row) {
        is_ours = row.integer(0) != 0;
        if (!row.is_null(1)) holder = printable(row.text(1));
        return Result<>{};
      });
  if (asked && !is_ours) return fail(holder + " leads");
  return asked;
}

}  // namespace

Candidate::Candidate(PostgresAddress address, const Schema& schema, std::string own_name)
    : schema_(schema),
      session_(std::make_unique<PostgresSession>(
          std::move(address), std::move(own_name),
          fmt::format("SET idle_session_timeout = {0}; SET idle_in_transaction_session_timeout = {0};"
                      "SELECT set_config('synchronous_commit', 'on', false) WHERE "
                      "current_setting('synchronous_commit') = 'off'",
                      leaders_patience / 1ms))) {}

Candidate::~Candidate() = default;

tl::expected<Lead, NoLead> Candidate::try_to_lead() {
  if (const auto version = accepted_version(*session_, schema_); !version)
    return tl::unexpected(version.error());
  if (const auto locked = take_lock(*session_, schema_); !locked)
    return tl::unexpected(NoLead{locked.error()});
  auto lease = session_->hold();
  // The last leader may have upgraded it meanwhile.
  const auto version = accepted_version(*session_, schema_);
  const auto migrated = version ? migrate(*session_, *version, schema_) : fail(version.error().why);
  // A session that has held the lock is never used again, so this candidate cannot try anew.
  if (!migrated) return tl::unexpected(NoLead{migrated.error(), true});
  return Lead{Database(std::move(session_)), std::move(lease)};
}

Result<Database> open_postgres_to_read(const PostgresAddress& address, const Schema& schema) {
  auto session = std::make_unique<PostgresSession>(
      address, "wattle, reading", "SET default_transaction_read_only = on; SET idle_session_timeout = 0");
  const auto version = accepted_version(*session, schema);
  if (!version) return fail(version.error().why);
  if (*version < schema.migrations.size())
    return fail(postgres_trouble, "it is empty, or in an older format", "start a coordinator on it");
  return Database(std::move(session));
}

Result<> check_postgres_url(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, Releaser<PQconninfoFree>> options(
      PQconninfoParse(url.c_str(), nullptr));
  if (!options)
    return fail("store.url is not one that PostgreSQL takes", "",
                R"(write it like "postgresql://wattle@db.example/wattle")");
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option)
    if (std::string_view(option->keyword) == "password" && option->val != nullptr)
      return fail("store.url holds a password", "every user can read that file",
                  "give it in store.password_file");
  return {};
}

}  // namespace wattle::platform
