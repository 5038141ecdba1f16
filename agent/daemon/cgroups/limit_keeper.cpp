#include "agent/daemon/cgroups/limit_keeper.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "platform/config/agent_paths.hpp"

namespace wattle::agent {
namespace {

using Kind = LimitEvent::Kind;

// A file of its own, so that limits can be restored whatever has become of the rest of the state.
const platform::Schema journal_schema{
    .name = "an agent's journal of limits",
    .application_id = 0x77744c4a,
    .migrations = {R"(
  CREATE TABLE limits (
    cgroup TEXT PRIMARY KEY,
    inode INTEGER NOT NULL,
    container TEXT NOT NULL,
    original TEXT NOT NULL,
    previous TEXT NOT NULL,
    intended TEXT NOT NULL
  ))",
                   "ALTER TABLE limits ADD COLUMN in_systemd TEXT NOT NULL DEFAULT ''"}};

std::optional<Cores> tighter(std::optional<Cores> a, std::optional<Cores> b) {
  if (a && b) return std::min(*a, *b);
  return a ? a : b;
}

bool is_cut(const Quota& from, const Quota& to) {
  return to.cores() && (!from.cores() || *to.cores() < *from.cores());
}

// Cuts come first, so that the sum of the limits never overshoots. cgroup v1 refuses a child that exceeds
// its parent, so cuts go from children to parents, and raises the other way.
std::ptrdiff_t write_order(const std::string& group, const Quota& from, const Quota& to) {
  const auto depth = std::count(group.begin(), group.end(), '/');
  return is_cut(from, to) ? -depth : depth;
}

// cgroup v1 refuses more than this, so a raise past it would leave the container where it was.
std::optional<Cores> limit_above(LimitFiles& files, std::string group) {
  std::optional<Cores> tightest;
  for (std::size_t slash = 0; (slash = group.rfind('/')) != std::string::npos && slash > 0;) {
    group.resize(slash);
    tightest = tighter(tightest, files.read(group).value_or(Quota{}).cores());
    files.forget(group);
  }
  if (tightest) tightest->value -= tightest->value % core_step.value;
  return tightest;
}

}  // namespace

Result<LimitKeeper> LimitKeeper::open(const std::filesystem::path& state_folder, LimitFiles& files) {
  auto journal = platform::Database::open(state_folder / "limits.db", journal_schema);
  if (!journal) return fail(journal.error());
  return LimitKeeper(std::move(*journal), files, state_folder / platform::hands_off_file);
}

LimitKeeper::LimitKeeper(platform::Database journal, LimitFiles& files, std::filesystem::path hands_off_mark)
    : journal_(std::move(journal)),
      files_(&files),
      hands_off_mark_(std::move(hands_off_mark)),
      marked_(::access(hands_off_mark_.c_str(), F_OK) == 0),
      hands_off_(marked_) {}

// What the disk refuses is tried again at the next pass.
void LimitKeeper::update_mark() {
  if (marked_ == hands_off_) return;
  const char* path = hands_off_mark_.c_str();
  if (hands_off_)
    marked_ = static_cast<bool>(platform::Fd(::open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)));
  else
    marked_ = ::unlink(path) != 0 && errno != ENOENT;
}

Result<> LimitKeeper::adopt(const std::string& container, const std::string& group,
                            std::optional<Cores> created_with) {
  const auto level_at = [&](const std::string& path) -> std::optional<Level> {
    const auto inode = inode_of(files_->mounts(), path);
    const auto quota = files_->read(path);
    if (!inode || !quota) return std::nullopt;
    return Level{path, *inode, *quota, *quota, *quota, *quota};
  };
  const auto own = level_at(group);
  if (!own)
    return fail(container + " cannot be resized", group + " has no cpu controller",
                "delegate it: set Delegate=cpu memory pids for user@.service");
  // Our own limit must never pass for the original.
  if (const auto known = kept_.find(container); known != kept_.end() && exists(known->second.levels.front()))
    return {};
  release(container);

  // The tightest level rules, so each one that has a limit must move.
  Kept& kept = kept_[container];
  const auto child = level_at(group + std::string(crun_child));
  const bool child_is_limited = child && child->original.microseconds;
  if (own->original.microseconds || !child_is_limited) kept.levels.push_back(*own);
  if (child_is_limited)
    kept.levels.push_back(*child);
  else
    files_->forget(group + std::string(crun_child));
  kept.above = limit_above(*files_, group);
  const auto limit = tighter(kept.levels.front().original.cores(), kept.levels.back().original.cores());
  if (limit != (created_with ? Quota::of(*created_with).cores() : std::nullopt)) {
    kept.ceiling = limit;
    events_.push_back({.kind = created_with ? Kind::owner_changed : Kind::found_limited,
                       .container = container,
                       .limit = limit});
  }
  return {};
}

void LimitKeeper::want(const std::string& container, std::optional<Cores> limit) {
  if (const auto found = kept_.find(container); found != kept_.end()) found->second.wanted = limit;
}

void LimitKeeper::release(const std::string& container) {
  const auto found = kept_.find(container);
  if (found == kept_.end()) return;
  std::vector<Level>& levels = found->second.levels;
  const std::string own_group = levels.front().group;
  if (is_cut(levels.back().current, levels.back().original)) std::ranges::reverse(levels);
  for (const Level& level : levels) {
    // What cannot be restored now stays in the journal.
    if (level.journalled && restore(level)) released_groups_.push_back(level.group);
    files_->forget(level.group);
  }
  if (own_group.ends_with(crun_child))
    files_->forget(own_group.substr(0, own_group.size() - crun_child.size()));
  kept_.erase(found);
}

bool LimitKeeper::exists(const Level& level) const {
  return inode_of(files_->mounts(), level.group) == level.inode;
}

// Returns whether a limit has fallen back to an old value, as it does when systemd reloads.
bool LimitKeeper::look_for_other_writers(const std::string& container, Kept& kept) {
  bool drifted = false;
  bool by_owner = false;
  std::optional<Cores> ceiling;
  for (Level& level : kept.levels) {
    const auto found = files_->read(level.group);
    if (!found || *found == level.current || !exists(level)) continue;
    level.current = *found;
    if (*found == level.original || *found == level.in_systemd) {
      drifted = true;
    } else {
      by_owner = true;
      level.original = level.intended = level.in_systemd = *found;
      if (std::exchange(level.journalled, false)) released_groups_.push_back(level.group);
      ceiling = tighter(ceiling, found->cores());
    }
  }
  if (by_owner) {
    kept.ceiling = ceiling;
    kept.wanted = ceiling;
    events_.push_back({.kind = Kind::owner_changed, .container = container, .limit = ceiling});
  } else if (drifted) {
    events_.push_back({.kind = Kind::drifted, .container = container});
  }
  return drifted;
}

std::vector<LimitEvent> LimitKeeper::reconcile() {
  std::vector<Change> changes;
  for (auto& [container, kept] : kept_) plan(container, kept, changes);
  carry_out(changes, true);
  for (auto& [container, kept] : kept_) {
    for (Level& level : kept.levels)
      if (const auto told = tell_systemd(level); !told) note_failure(container, kept, level, told.error());
  }
  if (holds_back()) (void)record({});  // Only to forget what owners have taken over.
  update_mark();
  return std::exchange(events_, {});
}

std::vector<LimitEvent> LimitKeeper::hurry(const std::string& container) {
  std::vector<Change> changes;
  if (const auto found = kept_.find(container); found != kept_.end())
    plan(found->first, found->second, changes);
  carry_out(changes, false);
  return std::exchange(events_, {});
}

void LimitKeeper::plan(const std::string& container, Kept& kept, std::vector<Change>& changes) {
  const bool repair = look_for_other_writers(container, kept);
  if (holds_back()) {
    for (Level& level : kept.levels)
      if (level.current != level.original && exists(level))
        changes.push_back({&container, &kept, &level, level.original, true});
    return;
  }
  if (!kept.wanted) return;
  const Cores limit = *tighter(tighter(kept.wanted, kept.ceiling), kept.above);
  for (Level& level : kept.levels) {
    Quota quota = Quota::of(limit, level.current.period);
    // Rounding to whole percent must not lift it over the owner's own figure.
    if (limit == kept.ceiling && level.original.cores() == limit) quota = level.original;
    // Each write refills the quota, so an unchanged value would be free CPU.
    if (quota != level.current && level.current.cores() != limit && exists(level))
      changes.push_back({&container, &kept, &level, quota, repair});
  }
}

void LimitKeeper::carry_out(std::vector<Change>& changes, bool tell_systemd) {
  std::sort(changes.begin(), changes.end(), [](const Change& a, const Change& b) {
    return write_order(a.level->group, a.level->current, a.quota) <
           write_order(b.level->group, b.level->current, b.quota);
  });
  const Result<> recorded = holds_back() ? Result<>{} : record(changes);
  for (const Change& change : changes) {
    Level& level = *change.level;
    if (!recorded) fall_back_on_original(change);
    Result<> done = recorded ? write_and_read_back(level.group, change.quota) : recorded;
    if (done) level.current = change.quota;
    if (done && tell_systemd) done = this->tell_systemd(level);
    if (!done) {
      note_failure(*change.container, *change.kept, level, done.error());
      continue;
    }
    if (tell_systemd) change.kept->last_failure.reset();
    if (!change.repair && &level == &change.kept->levels.front())
      events_.push_back({.kind = Kind::resized, .container = *change.container});
  }
}

// A full disk must not hold a container at a limit that it has outgrown, and the original needs no journal.
void LimitKeeper::fall_back_on_original(const Change& change) {
  Level& level = *change.level;
  if (is_cut(level.current, change.quota) || is_cut(change.quota, level.original)) return;
  if (write_and_read_back(level.group, level.original)) level.current = level.original;
}

// Said once for each cause: a service's limit moves too often for each failure to be news.
void LimitKeeper::note_failure(const std::string& container, Kept& kept, const Level& level,
                               const Error& error) {
  if (exists(level) && std::exchange(kept.last_failure, error.cause) != error.cause)
    events_.push_back({.kind = Kind::failed, .container = container, .error = error});
}

Result<> LimitKeeper::record(const std::vector<Change>& changes) {
  const auto is_first = [](const Change& change) { return !change.level->journalled; };
  const auto is_new = [&](const Change& change) {
    return is_first(change) || change.quota != change.level->intended;
  };
  if (released_groups_.empty() && std::ranges::none_of(changes, is_new)) return {};
  // Only an original waits for the disk. The rest outlives any crash but the kernel's, which no cgroup does.
  if (auto set = journal_.execute(std::ranges::any_of(changes, is_first) ? "PRAGMA synchronous = FULL"
                                                                         : "PRAGMA synchronous = NORMAL",
                                  {});
      !set)
    return set;
  auto committed = journal_.transaction([&]() -> Result<> {
    for (const std::string& group : released_groups_)
      if (auto done = journal_.execute("DELETE FROM limits WHERE cgroup = ?", {group}); !done) return done;
    for (const Change& change : changes) {
      const Level& level = *change.level;
      auto done =
          journal_.execute("INSERT OR REPLACE INTO limits VALUES (?, ?, ?, ?, ?, ?, ?)",
                           {level.group, level.inode, *change.container, to_text(level.original),
                            to_text(level.current), to_text(change.quota), to_text(level.in_systemd)});
      if (!done) return done;
    }
    return {};
  });
  if (!committed) return committed;
  released_groups_.clear();
  for (const Change& change : changes) {
    change.level->intended = change.quota;
    change.level->journalled = true;
  }
  return {};
}

Result<> LimitKeeper::write_and_read_back(const std::string& group, const Quota& quota) {
  if (auto written = files_->write(group, quota); !written) return written;
  const auto found = files_->read(group);
  if (found == quota) return {};
  return fail(fmt::format("the limit of {} did not take", group),
              fmt::format("it reads {} in place of {}", found ? to_text(*found) : "nothing", to_text(quota)));
}

Result<> LimitKeeper::tell_systemd(Level& level) {
  if (level.in_systemd == level.current || !exists(level)) return {};
  if (auto told = files_->tell_systemd(level.group, level.current); !told) return told;
  level.in_systemd = level.current;
  return {};
}

Result<> LimitKeeper::restore(const Level& level) {
  const auto found = files_->read(level.group);
  if (!found || !exists(level)) return {};
  if (found != level.original) {
    if (found != level.intended && found != level.current && found != level.in_systemd) return {};
    if (auto written = write_and_read_back(level.group, level.original); !written) return written;
  }
  return files_->tell_systemd(level.group, level.original);
}

std::vector<Error> LimitKeeper::restore_all() {
  kept_.clear();
  released_groups_.clear();
  std::vector<std::pair<std::string, Level>> entries;
  std::vector<Error> failures;
  const auto read_entry = [&](const platform::Row& row) -> Result<> {
    const auto original = parse_quota(row.text(3));
    const auto previous = parse_quota(row.text(4));
    const auto intended = parse_quota(row.text(5));
    const auto inode = static_cast<std::uint64_t>(row.integer(1));
    if (original && previous && intended)
      entries.emplace_back(row.text(2), Level{row.text(0), inode, *original, *previous, *intended,
                                              parse_quota(row.text(6)).value_or(*previous)});
    else
      failures.push_back({"cannot restore the CPU limit of " + row.text(2), "its journal entry is damaged"});
    return {};
  };
  if (auto read = journal_.query(
          "SELECT cgroup, inode, container, original, previous, intended, in_systemd FROM limits", {},
          read_entry);
      !read)
    failures.push_back(read.error());

  std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) {
    return write_order(a.second.group, a.second.intended, a.second.original) <
           write_order(b.second.group, b.second.intended, b.second.original);
  });
  for (const auto& [container, level] : entries) {
    if (auto restored = restore(level); restored)
      released_groups_.push_back(level.group);
    else
      failures.push_back(
          {fmt::format("cannot restore the CPU limit of {} to {}", container, to_text(level.original)),
           describe(restored.error()), "run wattle-agent --restore-limits as root"});
  }
  // An entry that a full disk leaves behind is harmless: restoring it again changes nothing.
  (void)record({});
  return failures;
}

}  // namespace wattle::agent
