#include <map>

#include "coordinator/store/schema.hpp"
#include "coordinator/store/store.hpp"

namespace wattle::coordinator {
namespace {

using platform::Database;
using platform::Row;

/// Each table's columns, as the schema declares them.
using Types = std::map<std::string, std::vector<std::string>>;

Result<Types> declared_types() {
  Types types;
  const auto add = [&](const Row& row) {
    types[row.text(0)].push_back(row.text(1));
    return Result<>{};
  };
  auto blank = Database::in_memory(store_schema());
  if (!blank) return fail(blank.error());
  return blank
      ->query(
          "SELECT t.name, c.type FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' "
          "ORDER BY t.name, c.cid",
          {}, add)
      .map([&] { return std::move(types); });
}

Result<> copy_row(const Row& row, const std::vector<std::string>& types, Database& to,
                  const std::string& table) {
  std::vector<std::string> bytes(types.size());
  std::vector<platform::SqlValue> values;
  for (int column = 0; column < std::ssize(types); ++column) {
    if (row.is_null(column)) {
      values.emplace_back(std::nullopt);
    } else if (types[column] == "INTEGER") {
      values.emplace_back(row.integer(column));
    } else if (types[column] == "REAL") {
      values.emplace_back(row.real(column));
    } else {
      const std::string& own = bytes[column] = row.text(column);
      values.push_back(types[column] == "BLOB" ? platform::SqlValue(platform::Blob{own}) : own);
    }
  }
  return to.put(table, values);
}

}  // namespace

Result<bool> is_used(Database& database) {
  return database
      .number("SELECT (SELECT count(*) FROM hosts) + (SELECT count(*) FROM counters WHERE next_job > 1)")
      .map([](std::int64_t rows) { return rows > 0; });
}

Result<> copy_store(Database& from, Database& to) {
  const auto types = declared_types();
  if (!types) return fail(types.error());
  return from.snapshot([&]() -> Result<> {
    for (const auto& table : *types) {
      const auto copy = [&](const Row& row) { return copy_row(row, table.second, to, table.first); };
      auto copied = to.execute("DELETE FROM " + table.first).and_then([&] {
        return from.query("SELECT * FROM " + table.first, {}, copy);
      });
      if (!copied) return copied;
    }
    return {};
  });
}

}  // namespace wattle::coordinator
