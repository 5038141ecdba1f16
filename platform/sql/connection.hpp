#pragma once

// What SQLite and PostgreSQL each do in their own way. Only their sources include this.

#include "platform/sql/database.hpp"

namespace wattle::platform {

class SqlConnection {
 public:
  enum class Purpose { read, write };

  virtual ~SqlConnection() = default;

  virtual Result<> query(std::string_view sql, SqlValues values,
                         const std::function<Result<>(const Row&)>& each) = 0;
  virtual Result<> put(std::string_view table, SqlValues values) = 0;
  /// The statement that begins a transaction.
  [[nodiscard]] virtual std::string_view opening(Purpose purpose) const = 0;
};

/// What a database says that it holds.
struct SqlFormat {
  std::int64_t application = 0;
  std::int64_t version = 0;
  bool blank = true;
};

/// Refuses one that is foreign or newer.
Result<> check_format(const std::string& what, const SqlFormat& format, const Schema& schema);
/// "?, ?, ?"
std::string placeholders(std::size_t count);
inline Result<> ignore_row(const Row& /*row*/) { return {}; }

}  // namespace wattle::platform
