// The part of database.hpp that is SQLite.

#include <fcntl.h>
#include <fmt/core.h>
#include <sqlite3.h>

#include <cerrno>
#include <map>

#include "core/text.hpp"
#include "platform/fd.hpp"
#include "platform/releaser.hpp"
#include "platform/sql/connection.hpp"

namespace wattle::platform {
namespace {

using Connection = std::unique_ptr<sqlite3, Releaser<sqlite3_close_v2>>;
using Statement = std::unique_ptr<sqlite3_stmt, Releaser<sqlite3_finalize>>;

constexpr int busy_timeout_ms = 5000;

struct Binder {
  sqlite3_stmt* statement;
  int place;

  // SQLite takes a null pointer for NULL, and an empty view may hold one.
  static const char* data(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

  int operator()(std::monostate /*null*/) const { return sqlite3_bind_null(statement, place); }
  int operator()(std::int64_t number) const { return sqlite3_bind_int64(statement, place, number); }
  int operator()(double number) const { return sqlite3_bind_double(statement, place, number); }
  int operator()(std::string_view text) const {
    return sqlite3_bind_text64(statement, place, data(text), text.size(), nullptr, SQLITE_UTF8);
  }
  int operator()(Blob blob) const {
    return sqlite3_bind_blob64(statement, place, data(blob.bytes), blob.bytes.size(), nullptr);
  }
};

std::string cure_for(int code) {
  switch (code) {
    case SQLITE_FULL: return "free some space on its disk";
    case SQLITE_IOERR: return "check its disk, and that the disk has space";
    case SQLITE_BUSY: return "close the other program that has it open";
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN: return "check that its folder exists and that wattle may write there";
    case SQLITE_NOTADB:
    case SQLITE_CORRUPT: return "restore it from a backup, or move it away to start afresh";
    default: return {};
  }
}

class SqliteRow final : public Row {
 public:
  explicit SqliteRow(sqlite3_stmt* statement) : statement_(statement) {}

  [[nodiscard]] bool is_null(int column) const override {
    return sqlite3_column_type(statement_, column) == SQLITE_NULL;
  }
  [[nodiscard]] std::int64_t integer(int column) const override {
    return sqlite3_column_int64(statement_, column);
  }
  [[nodiscard]] double real(int column) const override { return sqlite3_column_double(statement_, column); }
  [[nodiscard]] std::string text(int column) const override {
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
    return bytes == nullptr ? std::string() : std::string(bytes, sqlite3_column_bytes(statement_, column));
  }

 private:
  sqlite3_stmt* statement_;
};

class Sqlite final : public SqlConnection {
 public:
  explicit Sqlite(std::string what) : what_(std::move(what)) {}

  Result<> connect(const std::string& name, int flags) {
    sqlite3* raw = nullptr;
    const int status = sqlite3_open_v2(name.c_str(), &raw, flags | SQLITE_OPEN_NOMUTEX, nullptr);
    connection_.reset(raw);
    if (status != SQLITE_OK) return last_error();
    sqlite3_busy_timeout(raw, busy_timeout_ms);
    return {};
  }

  void keep_journal_on_close(bool keeps) const {
    sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, keeps ? 1 : 0, nullptr);
  }

  /// Its version, if it is the schema's.
  Result<std::int64_t> identify(const Schema& schema) {
    SqlFormat format;
    const auto take = [&](const Row& row) {
      format = {row.integer(0), row.integer(1), (row.integer(0) | row.integer(1) | row.integer(2)) == 0};
      return Result<>{};
    };
    return query(
               "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM "
               "pragma_application_id, pragma_user_version",
               {}, take)
        .and_then([&] { return check_format(what_, format, schema); })
        .map([&] { return format.version; });
  }

  [[nodiscard]] Result<> script(const std::string& sql) const {
    if (sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK)
      return last_error();
    return {};
  }

  /// Closing the connection rolls a failed one back.
  [[nodiscard]] Result<> migrate(std::size_t from, const Schema& schema) const {
    if (from == schema.migrations.size()) return {};
    std::string sql = "BEGIN IMMEDIATE;\n";
    for (const std::string_view migration : std::span(schema.migrations).subspan(from))
      sql.append(migration).append("\n;");
    return script(fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {}; COMMIT", sql,
                              schema.application_id, schema.migrations.size()));
  }

  Result<> query(std::string_view sql, SqlValues values,
                 const std::function<Result<>(const Row&)>& each) override {
    const auto statement = prepared(sql);
    if (!statement) return fail(statement.error());
    if (sqlite3_stmt_busy(*statement) != 0) return fail(what_, "a query within itself: " + in_quotes(sql));
    const std::unique_ptr<sqlite3_stmt, Releaser<sqlite3_reset>> reset_afterwards(*statement);
    if (sqlite3_bind_parameter_count(*statement) != std::ssize(values))
      return fail(what_, "the wrong number of values for " + in_quotes(sql));
    int place = 0;
    for (const SqlValue& value : values)
      if (std::visit(Binder{*statement, ++place}, value.value) != SQLITE_OK) return last_error();
    while (true) {
      const int status = sqlite3_step(*statement);
      if (status == SQLITE_DONE) return {};
      if (status != SQLITE_ROW) return last_error();
      if (auto taken = each(SqliteRow(*statement)); !taken) return taken;
    }
  }

  Result<> put(std::string_view table, SqlValues values) override {
    auto known = puts_.find(table);
    if (known == puts_.end())
      known = puts_
                  .emplace(table, fmt::format("INSERT OR REPLACE INTO {} VALUES ({})", table,
                                              placeholders(values.size())))
                  .first;
    return query(known->second, values, ignore_row);
  }

  [[nodiscard]] std::string_view opening(Purpose purpose) const override {
    return purpose == Purpose::write ? "BEGIN IMMEDIATE" : "BEGIN";
  }

 private:
  [[nodiscard]] tl::unexpected<Error> last_error() const {
    return fail(what_, sqlite3_errmsg(connection_.get()), cure_for(sqlite3_errcode(connection_.get())));
  }

  Result<sqlite3_stmt*> prepared(std::string_view sql) {
    if (const auto kept = statements_.find(sql); kept != statements_.end()) return kept->second.get();
    sqlite3_stmt* raw = nullptr;
    const char* tail = nullptr;
    if (sqlite3_prepare_v3(connection_.get(), sql.data(), static_cast<int>(sql.size()),
                           SQLITE_PREPARE_PERSISTENT, &raw, &tail) != SQLITE_OK)
      return last_error();
    Statement statement(raw);
    if (raw == nullptr || !trimmed(sql.substr(tail - sql.data())).empty())
      return fail(what_, "not exactly one statement: " + in_quotes(sql));
    statements_.emplace(sql, std::move(statement));
    return raw;
  }

  std::string what_;
  Connection connection_;
  std::map<std::string, Statement, std::less<>> statements_;
  std::map<std::string, std::string, std::less<>> puts_;
};

}  // namespace

Result<Database> Database::open(const std::filesystem::path& path, const Schema& schema) {
  const std::string what = "cannot use " + printable(path.native());
  // SQLite would make the file readable by all. Its journals take the file's mode.
  if (!Fd(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) && errno != EEXIST)
    return fail(what, errno_text(errno), cure_for(SQLITE_CANTOPEN));

  std::error_code ignored;
  const bool has_journal = std::filesystem::exists(path.native() + "-wal", ignored);
  auto sqlite = std::make_unique<Sqlite>(what);
  if (const auto connected = sqlite->connect(path, SQLITE_OPEN_READWRITE); !connected)
    return fail(connected.error());
  // Closing would fold the journal into a file that may turn out not to be ours.
  sqlite->keep_journal_on_close(has_journal);
  const auto version = sqlite->identify(schema);
  if (!version) return fail(version.error());
  sqlite->keep_journal_on_close(false);

  return sqlite->script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")
      .and_then([&] { return sqlite->migrate(*version, schema); })
      .map([&] { return Database(std::move(sqlite)); });
}

Result<Database> Database::open_to_read(const std::filesystem::path& path, const Schema& schema) {
  const std::string what = "cannot read " + printable(path.native());
  std::string uri = "file:";
  for (const unsigned char byte : path.native()) uri += fmt::format("%{:02x}", byte);
  // With no journal there is no writer, and a reader that took locks would leave a journal behind.
  std::error_code ignored;
  if (!std::filesystem::exists(path.native() + "-wal", ignored)) uri += "?immutable=1";

  auto sqlite = std::make_unique<Sqlite>(what);
  const auto version = sqlite->connect(uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI).and_then([&] {
    return sqlite->identify(schema);
  });
  if (!version) return fail(version.error());
  if (*version < std::ssize(schema.migrations))
    return fail(what, "it is empty, or in an older format", "start the daemon that writes it");
  return Database(std::move(sqlite));
}

Result<Database> Database::in_memory(const Schema& schema) {
  auto sqlite = std::make_unique<Sqlite>(fmt::format("cannot use {} in memory", schema.name));
  return sqlite->connect(":memory:", SQLITE_OPEN_READWRITE)
      .and_then([&] { return sqlite->migrate(0, schema); })
      .map([&] { return Database(std::move(sqlite)); });
}

}  // namespace wattle::platform
