#include "agent/daemon/cgroups/limit_keeper.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace wattle::agent {
namespace {

using Kind = LimitEvent::Kind;

// A file of its own, so that limits can be restored whatever has become of the rest of the state.
const platform::Schema journal_schema{
    .name = "an agent's journal of limits", .application_id = 0x77744c4a, .migrations = {R"(
  CREATE TABLE limits (
    cgroup TEXT PRIMARY KEY,
    inode INTEGER NOT NULL,
    container TEXT NOT NULL,
    original TEXT NOT NULL,
    previous TEXT NOT NULL,
    intended TEXT NOT NULL
  ))"}};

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

}  // namespace

Result<LimitKeeper> LimitKeeper::open(const std::filesystem::path& state_folder, LimitFiles& files) {
  auto journal = platform::Database::open(state_folder / "limits.db", journal_schema);
  if (!journal) return fail(journal.error());
  return LimitKeeper(std::move(*journal), files);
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
  if (const auto known = kept_.find(container); known != kept_.end()) {
    const Level& first = known->second.levels.front();
    if (inode_of(files_->mounts(), first.group) == first.inode) return {};
  }
  release(container);

  // The tightest level rules, so each one that has a limit must move.
  Kept& kept = kept_[container];
  const auto child = level_at(group + std::string(crun_child));
  const bool child_is_limited = child && child->original.microseconds;
  if (own->original.microseconds || !child_is_limited) kept.levels.push_back(*own);
  if (child_is_limited) kept.levels.push_back(*child);
  const auto limit = tighter(kept.levels.front().original.cores(), kept.levels.back().original.cores());
  if (limit != (created_with ? Quota::of(*created_with).cores() : std::nullopt)) {
    kept.ceiling = limit;
    events_.push_back({.kind = Kind::owner_changed, .container = container, .limit = limit});
  }
  return {};
}

void LimitKeeper::want(const std::string& container, Cores limit) {
  if (const auto found = kept_.find(container); found != kept_.end()) found->second.wanted = limit;
}

void LimitKeeper::release(const std::string& container) {
  const auto found = kept_.find(container);
  if (found == kept_.end()) return;
  for (const Level& level : found->second.levels) released_groups_.push_back(level.group);
  kept_.erase(found);
}

// Returns whether a limit has fallen back to an old value, as it does when systemd reloads.
bool LimitKeeper::look_for_other_writers(const std::string& container, Kept& kept) {
  bool drifted = false;
  bool by_owner = false;
  std::optional<Cores> ceiling;
  for (Level& level : kept.levels) {
    const auto found = files_->read(level.group);
    if (!found || *found == level.current) continue;
    level.current = *found;
    if (*found == level.original || *found == level.in_systemd) {
      drifted = true;
    } else {
      by_owner = true;
      level.original = level.intended = level.in_systemd = *found;
      released_groups_.push_back(level.group);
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
  for (auto& [container, kept] : kept_) {
    if (inode_of(files_->mounts(), kept.levels.front().group) != kept.levels.front().inode) continue;
    const bool repair = look_for_other_writers(container, kept);
    if (!kept.wanted) continue;
    const Cores limit = *tighter(kept.wanted, kept.ceiling);
    for (Level& level : kept.levels) {
      const Quota quota = Quota::of(limit, level.current.period);
      // Each write refills the quota, so an unchanged value would be free CPU.
      if (quota != level.current && level.current.cores() != limit)
        changes.push_back({&container, &kept, &level, quota, repair});
    }
  }
  std::sort(changes.begin(), changes.end(), [](const Change& a, const Change& b) {
    return write_order(a.level->group, a.level->current, a.quota) <
           write_order(b.level->group, b.level->current, b.quota);
  });

  const Result<> recorded = record(changes);
  for (const Change& change : changes) {
    const Result<> done = recorded ? apply(change) : recorded;
    if (done && !change.repair && change.level == &change.kept->levels.front())
      events_.push_back({.kind = Kind::resized, .container = *change.container});
    if (done) change.kept->last_failure.clear();
    if (done || inode_of(files_->mounts(), change.level->group) != change.level->inode) continue;
    const std::string failure = describe(done.error());
    if (std::exchange(change.kept->last_failure, failure) != failure)
      events_.push_back({.kind = Kind::failed, .container = *change.container, .error = done.error()});
  }
  return std::exchange(events_, {});
}

Result<> LimitKeeper::record(const std::vector<Change>& changes) {
  const auto is_new = [](const Change& change) { return change.quota != change.level->intended; };
  if (released_groups_.empty() && std::none_of(changes.begin(), changes.end(), is_new)) return {};
  auto committed = journal_.transaction([&]() -> Result<> {
    for (const std::string& group : released_groups_)
      if (auto done = journal_.execute("DELETE FROM limits WHERE cgroup = ?", {group}); !done) return done;
    for (const Change& change : changes) {
      const Level& level = *change.level;
      auto done = journal_.execute("INSERT OR REPLACE INTO limits VALUES (?, ?, ?, ?, ?, ?)",
                                   {level.group, level.inode, *change.container, to_text(level.original),
                                    to_text(level.current), to_text(change.quota)});
      if (!done) return done;
    }
    return {};
  });
  if (!committed) return committed;
  released_groups_.clear();
  for (const Change& change : changes) change.level->intended = change.quota;
  return {};
}

Result<> LimitKeeper::write_and_read_back(const std::string& group, const Quota& quota) {
  if (auto written = files_->write(group, quota); !written) return written;
  const auto found = files_->read(group);
  if (found == quota) return {};
  return fail(fmt::format("the limit of {} did not take", group),
              fmt::format("it reads {} in place of {}", found ? to_text(*found) : "nothing", to_text(quota)));
}

Result<> LimitKeeper::apply(const Change& change) {
  Level& level = *change.level;
  if (auto written = write_and_read_back(level.group, change.quota); !written) return written;
  level.current = change.quota;
  if (auto told = files_->tell_systemd(level.group, change.quota); !told) return told;
  level.in_systemd = change.quota;
  return {};
}

Result<> LimitKeeper::restore(const Level& level) {
  const auto found = files_->read(level.group);
  if (!found || inode_of(files_->mounts(), level.group) != level.inode) return {};
  if (found != level.original) {
    if (found != level.intended && found != level.current) return {};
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
      entries.emplace_back(row.text(2), Level{row.text(0), inode, *original, *previous, *intended});
    else
      failures.push_back({"cannot restore the CPU limit of " + row.text(2), "its journal entry is damaged"});
    return {};
  };
  if (auto read = journal_.query("SELECT cgroup, inode, container, original, previous, intended FROM limits",
                                 {}, read_entry);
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
