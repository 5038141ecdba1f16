#include "platform/sql/database.hpp"

#include <fmt/core.h>

#include "platform/sql/connection.hpp"

namespace wattle::platform {
namespace {

Result<> within(Database& database, std::string_view opening, const std::function<Result<>()>& body) {
  if (auto begun = database.execute(opening); !begun) return begun;
  auto done = body().and_then([&] { return database.execute("COMMIT"); });
  // After some errors it has been rolled back already, and then this fails harmlessly.
  if (!done) std::ignore = database.execute("ROLLBACK");
  return done;
}

}  // namespace

Result<> check_format(const std::string& what, const SqlFormat& format, const Schema& schema) {
  if (!format.blank && (format.application != schema.application_id || format.version < 0))
    return fail(what, fmt::format("it is not {}", schema.name), "move it away, or choose another place");
  if (format.version > std::ssize(schema.migrations))
    return fail(what,
                fmt::format("a newer wattle wrote it (format {}, and this one reads up to {})",
                            format.version, schema.migrations.size()),
                "run that version or a later one");
  return {};
}

std::string placeholders(std::size_t count) {
  std::string text = "?";
  while (--count > 0) text += ", ?";
  return text;
}

Database::Database(std::unique_ptr<SqlConnection> connection) : connection_(std::move(connection)) {}
Database::Database(Database&& other) noexcept = default;
Database& Database::operator=(Database&& other) noexcept = default;
Database::~Database() = default;

Result<> Database::execute(std::string_view sql, SqlValues values) { return query(sql, values, ignore_row); }

Result<> Database::query(std::string_view sql, SqlValues values,
                         const std::function<Result<>(const Row&)>& each) {
  return connection_->query(sql, values, each);
}

Result<std::int64_t> Database::number(std::string_view sql, SqlValues values) {
  std::int64_t number = 0;
  const auto take = [&](const Row& row) {
    number = row.integer(0);
    return Result<>{};
  };
  return query(sql, values, take).map([&] { return number; });
}

Result<> Database::put(std::string_view table, SqlValues values) { return connection_->put(table, values); }

Result<> Database::transaction(const std::function<Result<>()>& body) {
  return within(*this, connection_->opening(SqlConnection::Purpose::write), body);
}

Result<> Database::snapshot(const std::function<Result<>()>& body) {
  return within(*this, connection_->opening(SqlConnection::Purpose::read), body);
}

}  // namespace wattle::platform
