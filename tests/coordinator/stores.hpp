#pragma once

#include <functional>

#include "platform/sql/database.hpp"

namespace wattle::test {

/// Opens one and the same database each time, after the last has been closed.
using OpenStore = std::function<Result<platform::Database>(const platform::Schema&)>;

/// Runs the test on a new SQLite file, and then on an empty database of a real PostgreSQL server.
void on_each_database(const std::function<void(const OpenStore&)>& test);

}  // namespace wattle::test
