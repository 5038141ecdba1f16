#include "coordinator/daemon/open_store.hpp"
#include "coordinator/daemon/store_tools.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::coordinator {
namespace {

namespace fs = std::filesystem;
using test::contains;
using test::must;

constexpr std::string_view spec = "the bytes of a job";
constexpr std::size_t checksum_block = 512;

/// A store with one job, and a backup of it.
struct BackedUp {
  BackedUp() {
    fs::create_directory(source.state_dir);
    platform::Database store = must(lead_alone(source)).database;
    must(own_keys(source, store));
    must(store.put(
        "jobs", {1, platform::Blob{spec}, 0, "root", "0:request", 0, std::nullopt, false, std::nullopt, ""}));
    must(back_up(source, folder / "backup"));
    bytes = must(platform::read_file(folder / "backup"));
  }

  [[nodiscard]] Result<Restored> restore(std::string_view content) const {
    return restore_from(target, folder.write("given", content));
  }
  [[nodiscard]] std::int64_t whole_jobs_restored() const {
    return must(
        must(open_reader(target)).number("SELECT count(*) FROM jobs WHERE spec = ?", {platform::Blob{spec}}));
  }

  test::TempDir folder;
  platform::CoordinatorConfig source{.state_dir = folder / "source"};
  platform::CoordinatorConfig target{.state_dir = folder / "target"};
  std::string bytes;
};

TEST_CASE("a backup with a flipped bit in a record is refused, and the whole one is then restored") {
  const BackedUp backup;
  std::string damaged = backup.bytes;
  damaged.at(damaged.find(spec)) ^= 1;
  const auto refused = backup.restore(damaged);
  REQUIRE(!refused);
  CHECK(contains(describe(refused.error()), "does not match its checksum"));
  CHECK(!fs::exists(sqlite_file(backup.target)));

  CHECK(must(backup.restore(backup.bytes)) == Restored::checked_backup);
  CHECK(backup.whole_jobs_restored() == 1);
}

TEST_CASE("a backup without a checksum, as earlier releases wrote it, is restored") {
  const BackedUp backup;
  const std::size_t pages_end = backup.bytes.size() - checksum_block;
  REQUIRE(backup.bytes.substr(pages_end).starts_with("wattle-backup"));
  CHECK(must(backup.restore(backup.bytes.substr(0, pages_end))) == Restored::unchecked_backup);
  CHECK(backup.whole_jobs_restored() == 1);
}

TEST_CASE("a backup that has served as a store is not held to its old checksum") {
  const BackedUp backup;
  const platform::CoordinatorConfig served{.state_dir = backup.folder / "served"};
  backup.folder.write("served/store.sqlite", backup.bytes);
  platform::Database store = must(lead_alone(served)).database;
  must(store.put("settings", {"slot", "1m"}));
  CHECK(must(restore_from(backup.target, sqlite_file(served))) == Restored::store_with_journal);
  CHECK(backup.whole_jobs_restored() == 1);
  CHECK(must(must(open_reader(backup.target)).number("SELECT count(*) FROM settings")) == 1);
}

TEST_CASE("a store that comes without its journal is restored with a warning") {
  const BackedUp backup;
  const platform::Exit ended =
      must(platform::run({.argv = {test::build_dir() / "bin/wattle-coordinator", "--config",
                                   backup.folder.write("config.toml", ""), "--state-dir",
                                   backup.target.state_dir, "--restore", sqlite_file(backup.source)}}));
  CHECK(ended.succeeded());
  CHECK(contains(ended.err, "no -wal file"));
  CHECK(backup.whole_jobs_restored() == 1);
}

TEST_CASE("a backup replaces an earlier one, and no other file") {
  const BackedUp backup;
  CHECK(back_up(backup.source, backup.folder / "backup").has_value());
  const auto refused = back_up(backup.source, backup.folder.write("notes", std::string(100, 'x')));
  REQUIRE(!refused);
  CHECK(contains(refused.error().what, "is no backup"));
}

TEST_CASE("a backup to an empty name is bad usage, and no attempt at a restore") {
  const test::TempDir folder;
  const platform::Exit ended = must(platform::run(
      {.argv = {test::build_dir() / "bin/wattle-coordinator", "--config", folder.write("config.toml", ""),
                "--state-dir", folder / "state", "--backup", ""}}));
  CHECK(ended.code == 2);
  CHECK(!fs::exists(folder / "state"));
}

}  // namespace
}  // namespace wattle::coordinator
