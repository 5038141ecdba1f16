#include "platform/sql/database.hpp"

#include <array>
#include <atomic>

#include "platform/files.hpp"
#include "platform/poll.hpp"
#include "platform/sql/group_writer.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {

using namespace platform;
namespace fs = std::filesystem;

namespace {

constexpr std::string_view create = "CREATE TABLE notes (id INTEGER PRIMARY KEY, body)";
const Schema first{"a notebook", 7, {create}};
const Schema second{"a notebook", 7, {create, "ALTER TABLE notes ADD colour DEFAULT 'red'"}};

std::string column(Database& database, std::string_view sql) {
  std::string joined;
  must(database.query(sql, {}, [&](const Row& row) {
    joined += (row.is_null(0) ? "null" : row.text(0)) + ";";
    return Result<>{};
  }));
  return joined;
}

Result<> add(Database& database, const SqlValue& body) {
  return database.execute("INSERT INTO notes (body) VALUES (?)", {body});
}

}  // namespace

TEST_CASE("a new database is private and durable") {
  const TempDir dir;
  Database database = must(Database::open(dir / "db", first));
  CHECK(column(database, "PRAGMA journal_mode") == "wal;");
  CHECK(column(database, "PRAGMA synchronous") == "2;");
  for (const char* name : {"db", "db-wal"})
    CHECK(fs::status(dir / name).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
}

TEST_CASE("bound values stay values") {
  const TempDir dir;
  Database database = must(Database::open(dir / "db", first));
  const std::string bytes("\0\xff", 2);
  must(add(database, "'); DROP TABLE notes; --"));
  must(add(database, Blob{bytes}));
  must(add(database, std::string_view{}));
  must(add(database, std::optional<int>{}));
  must(add(database, AttemptId{1ULL << 62}));
  CHECK(column(database, "SELECT body FROM notes") ==
        "'); DROP TABLE notes; --;" + bytes + ";;null;4611686018427387904;");
  CHECK_FALSE(database.execute("INSERT INTO notes (body) VALUES (?)"));
  CHECK_FALSE(database.execute("DELETE FROM notes; DELETE FROM notes"));
}

TEST_CASE("an older file is upgraded whole or not at all") {
  const TempDir dir;
  {
    Database database = must(Database::open(dir / "db", first));
    must(add(database, "kept"));
  }
  CHECK_FALSE(Database::open(dir / "db", {"a notebook", 7, {create, "DELETE FROM notes; nonsense"}}));
  Database database = must(Database::open(dir / "db", second));
  CHECK(column(database, "SELECT body || colour FROM notes") == "keptred;");
}

TEST_CASE("a newer, foreign or damaged file is refused and left as it is") {
  const TempDir dir;
  must(Database::open(dir / "newer", second));
  must(Database::open(dir / "foreign", {"another program's", 0, {create}}));
  dir.write("damaged", std::string(5000, 'x'));
  for (const auto& row : {std::pair{"newer", "a newer wattle"}, std::pair{"foreign", "not a notebook"},
                          std::pair{"damaged", "not a database"}}) {
    const std::string before = must(read_file(dir / row.first));
    CHECK(contains(Database::open(dir / row.first, first).error().cause, row.second));
    CHECK(must(read_file(dir / row.first)) == before);
  }
  CHECK(std::distance(fs::directory_iterator(dir.path()), {}) == 3);
}

TEST_CASE("the writer confirms nothing while the disk is full, and loses nothing") {
  const TempDir dir;
  Mailbox mailbox;
  std::vector<WriteId> confirmed;
  std::vector<Error> errors;
  std::atomic<bool> full = true;
  const auto wait_until = [&](const auto& done) {
    for (std::array watch{Watch{.fd = mailbox.fd()}}; !done(); mailbox.deliver()) poll(watch, never);
  };
  {
    GroupWriter writer(
        must(Database::open(dir / "db", first)), mailbox,
        {[&](WriteId id) { confirmed.push_back(id); }, [&](const Error& e) { errors.push_back(e); }}, 5ms);
    writer.submit(WriteId{1}, [&](Database& database) {
      return database.execute(full ? "PRAGMA max_page_count = 3" : "PRAGMA max_page_count = 1000")
          .and_then([&] { return add(database, "small"); })
          .and_then([&] { return add(database, std::string(100'000, 'x')); });
    });
    writer.submit(WriteId{2}, [](Database& database) { return add(database, "b"); });
    wait_until([&] { return errors.size() >= 3; });
    CHECK(confirmed.empty());
    CHECK(contains(errors.back().cure, "free some space"));

    full = false;
    wait_until([&] { return !confirmed.empty() && confirmed.back() == WriteId{2}; });
    writer.submit(WriteId{3}, [](Database& database) { return add(database, "last"); });
  }
  Database database = must(Database::open(dir / "db", first));
  CHECK(column(database, "SELECT length(body) FROM notes") == "5;100000;1;4;");
}

}  // namespace wattle::test
