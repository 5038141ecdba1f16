#include "coordinator/daemon/store_tools.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "coordinator/daemon/backup_file.hpp"
#include "coordinator/daemon/open_store.hpp"
#include "coordinator/store/keys.hpp"
#include "coordinator/store/schema.hpp"
#include "coordinator/store/store.hpp"
#include "core/text.hpp"
#include "platform/files.hpp"
#include "platform/transport/versioned_file.hpp"

namespace wattle::coordinator {
namespace {

namespace fs = std::filesystem;
using platform::CoordinatorConfig;
using platform::Database;
using platform::KeyPair;

/// A SQLite file that goes, with its journals, unless it has been renamed.
class Scratch {
 public:
  explicit Scratch(fs::path path) : path_(std::move(path)) { remove(); }
  Scratch(const Scratch&) = delete;
  ~Scratch() { remove(); }

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  void remove() const {
    for (const char* suffix : {"", "-wal", "-shm"}) ::unlink((path_.native() + suffix).c_str());
  }

  fs::path path_;
};

Result<> renamed(const fs::path& from, const fs::path& to) {
  if (::rename(from.c_str(), to.c_str()) == 0) return {};
  return fail("cannot write " + printable(to.native()), errno_text(errno));
}

Result<KeyPair> keys_in(Database& database, const fs::path& otherwise) {
  const auto stored = read_own_keys(database);
  if (!stored) return fail(stored.error());
  if (*stored) return **stored;
  if (platform::may_exist(otherwise)) return platform::load_or_make_key_file(otherwise);
  return fail("the coordinator's key is missing",
              "it is neither in the store nor in " + printable(otherwise.native()));
}

Result<platform::Lead> take_lead(const CoordinatorConfig& config) {
  if (!is_shared(config)) return lead_alone(config);
  auto lead = candidate_for(config)->try_to_lead();
  if (lead) return std::move(*lead);
  Error why = lead.error().why;
  if (why.cure.empty()) why.cure = "stop every coordinator first";
  if (lead.error().for_good) why.cure = "name an empty database that the URL's user owns";
  return fail(why);
}

Result<> fill_store(const CoordinatorConfig& config, Database& source, const KeyPair& keys) {
  auto lead = take_lead(config);
  if (!lead) return fail(lead.error());
  Database& store = lead->database;
  const auto used = is_used(store);
  if (!used) return fail(used.error());
  if (*used)
    return fail(
        "the store has hosts or jobs already", "",
        is_shared(config) ? "name an empty database" : "move " + sqlite_file(config).string() + "* away");
  if (!is_shared(config))
    if (auto written = platform::write_key_file(key_file(config), keys); !written) return written;
  return store.transaction([&] {
    return copy_store(source, store).and_then([&] {
      return write_own_keys(store, is_shared(config) ? std::optional(keys) : std::nullopt);
    });
  });
}

// Files that root made there would be closed to the coordinator's own user.
void hand_over_files(const fs::path& folder) {
  struct stat status {};
  if (::geteuid() != 0 || ::stat(folder.c_str(), &status) != 0) return;
  for (const char* name : {"store.sqlite", "coordinator.key", "lock"})
    std::ignore = ::lchown((folder / name).c_str(), status.st_uid, status.st_gid);
}

struct Copy {
  Database database;
  Restored kind;
};

Result<Restored> kind_of(const fs::path& file) {
  if (has_served_as_store(file))
    return platform::may_exist(file.native() + "-wal") ? Restored::store_with_journal
                                                       : Restored::store_without_journal;
  return check_seal(file).map(
      [](bool sealed) { return sealed ? Restored::checked_backup : Restored::unchecked_backup; });
}

// An earlier release's backup is upgraded, so that is done to a copy. A store that was in use has its latest
// commits in its journal.
Result<Copy> open_copy(const fs::path& file, const fs::path& copy) {
  if (!platform::may_exist(file)) return fail("", "there is no such file");
  for (const char* suffix : {"", "-wal"}) {
    const fs::path from = file.native() + suffix;
    std::error_code error;
    if (platform::may_exist(from) && !fs::copy_file(from, copy.native() + suffix, error))
      return fail("", error.message());
    fs::permissions(copy.native() + suffix, fs::perms::owner_read | fs::perms::owner_write, error);
  }
  std::error_code ignored;
  if (fs::file_size(copy, ignored) == 0 || fs::file_size(copy, ignored) % 512 != 0)
    return fail("", "it is cut short, packed, or another kind of file");
  const auto kind = kind_of(copy);
  if (!kind) return fail(kind.error());
  auto backup = Database::open(copy, store_schema());
  if (!backup) return fail(backup.error());
  const auto sound = backup->query("PRAGMA integrity_check(1)", {}, [](const platform::Row& row) {
    return row.text(0) == "ok" ? Result<>() : fail("", "it is damaged");
  });
  return sound.map([&] { return Copy{std::move(*backup), *kind}; });
}

Result<> write_backup(const CoordinatorConfig& config, const fs::path& file) {
  if (!is_shared(config) && !platform::may_exist(sqlite_file(config)))
    return fail("there is no store in " + printable(config.state_dir.native()), "",
                "check --config and --state-dir");
  auto store =
      is_shared(config) ? open_reader(config) : Database::open_to_read(sqlite_file(config), store_schema());
  if (!store) return fail(store.error());
  const auto keys = keys_in(*store, key_file(config));
  if (!keys) return fail(keys.error());
  auto backup = Database::open(file, store_schema());
  if (!backup) return fail(backup.error());
  return backup
      ->transaction([&] {
        return copy_store(*store, *backup).and_then([&] { return write_own_keys(*backup, *keys); });
      })
      .and_then([&] { return backup->execute("PRAGMA journal_mode = DELETE"); });
}

}  // namespace

Result<> back_up(const CoordinatorConfig& config, const fs::path& file) {
  std::error_code ignored;
  if (fs::equivalent(file, sqlite_file(config), ignored) || fs::equivalent(file, key_file(config), ignored))
    return fail("the backup would overwrite the store", "", "name another file");
  if (platform::may_exist(file) && fs::file_size(file, ignored) != 0 && !is_a_store(file))
    return fail(printable(file.native()) + " is there already, and is no backup", "", "name another file");
  const Scratch part(file.native() + ".part");
  return write_backup(config, part.path()).and_then([&] { return seal_backup(part.path()); }).and_then([&] {
    return renamed(part.path(), file);
  });
}

Result<Restored> restore_from(const CoordinatorConfig& config, const fs::path& file) {
  const auto lock = platform::lock_state_folder(config.state_dir);
  if (!lock) return fail(lock.error());
  hand_over_files(config.state_dir);
  const Scratch copy(config.state_dir / "restoring.sqlite");
  auto backup = open_copy(file, copy.path());
  if (!backup)
    return fail("cannot restore " + printable(file.native()), backup.error().cause,
                "give a whole file from --backup, of this release or an earlier one");
  const auto restored =
      keys_in(backup->database, file.parent_path() / "coordinator.key").and_then([&](const KeyPair& keys) {
        return fill_store(config, backup->database, keys);
      });
  hand_over_files(config.state_dir);
  return restored.map([&] { return backup->kind; });
}

Result<> move_store(const CoordinatorConfig& config) {
  const fs::path file = sqlite_file(config);
  if (!is_shared(config))
    return fail("there is nowhere to move the store", "", "give [store] url in the coordinator's file");
  if (!platform::may_exist(file))
    return fail("there is no " + printable(file.native()), "", "it may have been moved already");
  const auto lock = platform::lock_state_folder(config.state_dir);
  if (!lock) return fail(lock.error());
  hand_over_files(config.state_dir);
  const auto copied = Database::open(file, store_schema()).and_then([&](Database source) {
    return keys_in(source, key_file(config)).and_then([&](const KeyPair& keys) {
      return fill_store(config, source, keys);
    });
  });
  // Otherwise a coordinator could be started on it, and run its jobs again.
  return copied.and_then([&] { return renamed(file, file.native() + ".moved"); });
}

}  // namespace wattle::coordinator
