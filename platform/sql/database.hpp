#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/error.hpp"

namespace wattle::platform {

struct Blob {
  std::string_view bytes;
};

/// A value for a `?` in a statement. It borrows text and blobs.
struct SqlValue {
  SqlValue(std::nullopt_t /*null*/) {}
  template <class T>
  requires std::integral<T> || std::is_enum_v<T> SqlValue(T number)
      : value(static_cast<std::int64_t>(number)) {}
  SqlValue(double number) : value(number) {}
  SqlValue(std::string_view text) : value(text) {}
  SqlValue(const std::string& text) : value(std::string_view(text)) {}
  SqlValue(const char* text) : value(std::string_view(text)) {}
  SqlValue(Blob blob) : value(blob) {}
  template <class T>
  SqlValue(const std::optional<T>& maybe) {
    if (maybe) value = SqlValue(*maybe).value;
  }

  std::variant<std::monostate, std::int64_t, double, std::string_view, Blob> value;
};

/// It borrows them, so it is only ever a parameter.
struct SqlValues : std::span<const SqlValue> {
  SqlValues() = default;
  SqlValues(std::initializer_list<SqlValue> values) : span(std::data(values), values.size()) {}
  SqlValues(const std::vector<SqlValue>& values) : span(values) {}
};

/// Columns count from 0.
class Row {
 public:
  virtual ~Row() = default;

  [[nodiscard]] virtual bool is_null(int column) const = 0;
  [[nodiscard]] virtual std::int64_t integer(int column) const = 0;
  [[nodiscard]] virtual double real(int column) const = 0;
  /// The bytes of a text or a blob.
  [[nodiscard]] virtual std::string text(int column) const = 0;
};

struct Schema {
  std::string_view name;  ///< For messages: "an agent's state".
  std::int32_t application_id = 0;
  /// Script n takes the file from version n to n + 1. Add to the end; never change a released one.
  std::vector<std::string_view> migrations;
};

class SqlConnection;

/// A SQLite file, or a PostgreSQL database (postgres.hpp), whose commits survive a power cut. One thread uses
/// it at a time.
class Database {
 public:
  /// Makes or upgrades the file, with mode 0600. A newer or a foreign file is refused, and left as it is.
  static Result<Database> open(const std::filesystem::path& path, const Schema& schema);
  /// Changes and creates nothing, and may run beside a writer. The file must be at the schema's last version.
  static Result<Database> open_to_read(const std::filesystem::path& path, const Schema& schema);
  static Result<Database> in_memory(const Schema& schema);
  explicit Database(std::unique_ptr<SqlConnection> connection);
  Database(Database&& other) noexcept;
  Database& operator=(Database&& other) noexcept;
  ~Database();

  // Each takes one statement, which is prepared once and kept.
  Result<> execute(std::string_view sql, SqlValues values = {});
  /// Stops at the first error that `each` returns.
  Result<> query(std::string_view sql, SqlValues values, const std::function<Result<>(const Row&)>& each);
  /// The one number that a query gives.
  Result<std::int64_t> number(std::string_view sql, SqlValues values = {});
  /// Adds a whole row, in place of any with its primary key.
  Result<> put(std::string_view table, SqlValues values);

  /// Commits all that `body` did, or none of it.
  Result<> transaction(const std::function<Result<>()>& body);
  /// All that `body` reads is of one moment, and no writer waits for it.
  Result<> snapshot(const std::function<Result<>()>& body);

 private:
  std::unique_ptr<SqlConnection> connection_;
};

}  // namespace wattle::platform
