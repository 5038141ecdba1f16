#include "agent/daemon/cgroups/limit_keeper.hpp"

#include <map>

#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {
namespace {

using namespace agent;
using Kind = LimitEvent::Kind;

/// Groups with cgroup v1's rule that no child may exceed its parent, and systemd's copy of each limit.
class FakeLimitFiles final : public LimitFiles {
 public:
  void add(const std::string& group, const char* limit) {
    std::filesystem::create_directories(folder_of(mounts_.cpu, group));
    if (limit != nullptr) limits[group] = in_systemd[group] = *parse_quota(limit);
  }
  [[nodiscard]] std::string at(const std::string& group) const { return to_text(limits.at(group)); }
  void reload_systemd() { limits = in_systemd; }

  [[nodiscard]] const CgroupMounts& mounts() const override { return mounts_; }
  std::optional<Quota> read(const std::string& group) override {
    return limits.contains(group) ? std::optional(limits.at(group)) : std::nullopt;
  }
  Result<> write(const std::string& group, const Quota& quota) override {
    if (before_write) before_write();
    for (const auto& [other, its] : limits) {
      if (other == group || !its.cores() || !quota.cores()) continue;
      if ((is_within(group, other) && quota.cores() > its.cores()) ||
          (is_within(other, group) && its.cores() > quota.cores()))
        return fail("Invalid argument");
    }
    writes.push_back(group);
    if (!ignores_writes) limits.at(group) = quota;
    return {};
  }
  Result<> tell_systemd(const std::string& group, const Quota& quota) override {
    if (systemd_is_deaf) return fail("cannot reach D-Bus");
    in_systemd[group] = quota;
    return {};
  }
  Result<> make_group(const std::string& group) override { return fail("cannot make " + group); }

  TempDir root;
  std::map<std::string, Quota> limits;
  std::map<std::string, Quota> in_systemd;
  std::vector<std::string> writes;
  std::function<void()> before_write;
  bool ignores_writes = false;
  bool systemd_is_deaf = false;

 private:
  CgroupMounts mounts_{true, root / "cgroup"};
};

struct Kept {
  Kept() { adopt("/c", "400000 100000"); }

  void adopt(const std::string& group, const char* limit) {
    files.add(group, limit);
    must(keeper->adopt(group.substr(1), group, parse_quota(limit)->cores()));
  }
  std::vector<Kind> reconcile() {
    events = keeper->reconcile();
    std::vector<Kind> kinds;
    kinds.reserve(events.size());
    for (const LimitEvent& event : events) kinds.push_back(event.kind);
    return kinds;
  }
  std::vector<Kind> resize(Cores limit, const std::string& container = "c") {
    keeper->want(container, limit);
    return reconcile();
  }
  void crash() {
    keeper.reset();
    keeper.emplace(must(LimitKeeper::open(files.root.path(), files)));
  }

  FakeLimitFiles files;
  std::optional<LimitKeeper> keeper = must(LimitKeeper::open(files.root.path(), files));
  std::vector<LimitEvent> events;
};

}  // namespace

TEST_CASE_FIXTURE(Kept, "a limit is written once, and outlasts a reload of systemd") {
  CHECK(resize(1.5_cores) == std::vector{Kind::resized});
  files.reload_systemd();
  CHECK(resize(1.5_cores).empty());
  CHECK(files.at("/c") == "150000 100000");
  CHECK(files.writes.size() == 1);
}

TEST_CASE_FIXTURE(Kept, "a limit that returns to its first value is noticed and applied again") {
  resize(1.5_cores);
  files.limits["/c"] = *parse_quota("400000 100000");
  CHECK(reconcile() == std::vector{Kind::drifted});
  CHECK(files.at("/c") == "150000 100000");
  CHECK(reconcile().empty());
}

TEST_CASE_FIXTURE(Kept, "systemd's stale copy of our own limit does not pass for the owner's") {
  resize(1.5_cores);
  files.systemd_is_deaf = true;
  CHECK(resize(2_cores) == std::vector{Kind::failed});
  files.systemd_is_deaf = false;
  files.reload_systemd();
  CHECK(reconcile() == std::vector{Kind::drifted});
  CHECK(files.at("/c") == "200000 100000");
}

TEST_CASE_FIXTURE(Kept, "the owner's limit becomes the ceiling and the original, and is not fought") {
  resize(1.5_cores);
  files.limits["/c"] = *parse_quota("100000 100000");
  CHECK(resize(3_cores) == std::vector{Kind::owner_changed});
  CHECK(events.front().limit == 1_cores);
  CHECK(resize(3_cores).empty());
  CHECK(files.writes.size() == 1);
  resize(0.5_cores);
  CHECK(keeper->restore_all().empty());
  CHECK(files.at("/c") == "100000 100000");
}

TEST_CASE_FIXTURE(Kept, "a change that the owner made while the agent was down stays, as the ceiling") {
  resize(1.5_cores);
  crash();
  files.limits["/c"] = *parse_quota("100000 100000");
  CHECK(keeper->restore_all().empty());
  must(keeper->adopt("c", "/c", 4_cores));
  CHECK(resize(4_cores) == std::vector{Kind::owner_changed});
  CHECK(files.at("/c") == "100000 100000");
}

TEST_CASE_FIXTURE(Kept, "a container without a limit gets none back, or a failure names it") {
  adopt("/free", "max 100000");
  resize(0.5_cores, "free");
  CHECK(files.at("/free") == "50000 100000");

  files.ignores_writes = true;
  const std::vector<Error> failures = keeper->restore_all();
  REQUIRE(failures.size() == 1);
  CHECK(contains(failures.front().what, "free"));

  files.ignores_writes = false;
  crash();
  CHECK(keeper->restore_all().empty());
  files.reload_systemd();
  CHECK(files.at("/free") == "max 100000");
}

TEST_CASE_FIXTURE(Kept, "a crash between the journal and the kernel loses no original") {
  resize(1.5_cores);
  files.before_write = [] { throw std::runtime_error("killed"); };
  CHECK_THROWS(resize(2_cores));
  files.before_write = {};
  crash();
  CHECK(keeper->restore_all().empty());
  CHECK(files.at("/c") == "400000 100000");
}

TEST_CASE_FIXTURE(Kept, "nothing is written that the journal could not take") {
  const platform::Schema schema{.application_id = 0x77744c4a, .migrations = {"", ""}};
  must(must(platform::Database::open(files.root / "limits.db", schema)).execute("DROP TABLE limits"));
  CHECK(resize(2_cores) == std::vector{Kind::failed});
  CHECK(reconcile().empty());
  CHECK(files.writes.empty());
}

TEST_CASE_FIXTURE(Kept, "a raise that the journal cannot take brings back a roomier original") {
  resize(1_cores);
  const platform::Schema schema{.application_id = 0x77744c4a, .migrations = {"", ""}};
  must(must(platform::Database::open(files.root / "limits.db", schema)).execute("DROP TABLE limits"));
  CHECK(resize(2_cores) == std::vector{Kind::failed});
  CHECK(reconcile().empty());
  CHECK(files.at("/c") == "400000 100000");
}

TEST_CASE_FIXTURE(Kept, "hands off holds the originals until it ends, and then the latest wish counts") {
  adopt("/free", "max 100000");
  resize(1_cores);
  resize(0.5_cores, "free");
  keeper->keep_hands_off(true);
  CHECK(reconcile().empty());
  CHECK(files.at("/c") == "400000 100000");
  CHECK(files.at("/free") == "max 100000");
  CHECK(files.in_systemd == files.limits);

  files.writes.clear();
  resize(2_cores);
  keeper->hurry("c");
  CHECK(files.writes.empty());
  files.limits["/free"] = *parse_quota("300000 100000");
  CHECK(reconcile() == std::vector{Kind::owner_changed});

  keeper->keep_hands_off(false);
  reconcile();
  CHECK(files.at("/c") == "200000 100000");
  CHECK(keeper->restore_all().empty());
  CHECK(files.at("/c") == "400000 100000");
  CHECK(files.at("/free") == "300000 100000");
}

TEST_CASE_FIXTURE(Kept, "hands off needs no journal, and outlasts a crash for as long as it holds") {
  resize(6_cores);
  const platform::Schema schema{.application_id = 0x77744c4a, .migrations = {"", ""}};
  must(must(platform::Database::open(files.root / "limits.db", schema)).execute("DROP TABLE limits"));
  for (const bool wanted : {true, false}) {
    keeper->keep_hands_off(wanted);
    CHECK(reconcile().empty());
    CHECK(files.at("/c") == "400000 100000");
    crash();
    CHECK(keeper->keeps_hands_off() == wanted);
  }
}

TEST_CASE_FIXTURE(Kept, "a new group at the same path is left alone") {
  resize(1.5_cores);
  std::filesystem::rename(files.root / "cgroup/c", files.root / "cgroup/old");
  files.add("/c", "150000 100000");
  CHECK(resize(2_cores).empty());
  CHECK(keeper->restore_all().empty());
  CHECK(files.writes.size() == 1);
}

TEST_CASE_FIXTURE(Kept, "both of crun's levels move, in an order that cgroup v1 accepts") {
  files.add("/both/container", "100000 100000");
  adopt("/both", "100000 100000");
  for (const Cores limit : {3_cores, 2_cores}) {
    CHECK(resize(limit, "both") == std::vector{Kind::resized});
    CHECK(files.limits.at("/both").cores() == limit);
    CHECK(files.limits.at("/both/container").cores() == limit);
  }
  CHECK(keeper->restore_all().empty());
  CHECK(files.at("/both") == "100000 100000");

  files.add("/child", "max 100000");
  files.add("/child/container", "100000 100000");
  must(keeper->adopt("child", "/child", 1_cores));
  resize(2_cores, "child");
  CHECK(files.at("/child") == "max 100000");
  CHECK(files.at("/child/container") == "200000 100000");
}

TEST_CASE_FIXTURE(
    Kept, "a limit found on a stranger is its ceiling and its original, and no change of the owner's") {
  files.add("/found", "123456 100000");
  must(keeper->adopt("found", "/found", std::nullopt));
  CHECK(resize(0.5_cores, "found") == std::vector{Kind::found_limited, Kind::resized});
  resize(2_cores, "found");
  CHECK(files.at("/found") == "123456 100000");
}

TEST_CASE_FIXTURE(
    Kept, "a hurried limit reaches systemd with the next pass, and a crash before that loses nothing") {
  resize(1_cores);
  for (const Cores limit : {1.5_cores, 2_cores, 2.5_cores}) {
    keeper->want("c", limit);
    CHECK(keeper->hurry("c").size() == 1);
    CHECK(files.limits.at("/c").cores() == limit);
  }
  CHECK(files.in_systemd.at("/c").cores() == 1_cores);
  SUBCASE("the next pass") {
    CHECK(reconcile().empty());
    CHECK(files.in_systemd.at("/c").cores() == 2.5_cores);
  }
  SUBCASE("a crash, and then a reload") {
    crash();
    files.reload_systemd();
    CHECK(keeper->restore_all().empty());
    CHECK(files.at("/c") == "400000 100000");
  }
}

TEST_CASE_FIXTURE(Kept, "a raise stops at the limit of the pod above, which cgroup v1 would refuse to pass") {
  files.add("/pod", "100000 100000");
  adopt("/pod/web", "max 100000");
  resize(0.2_cores, "pod/web");
  CHECK(resize(2_cores, "pod/web") == std::vector{Kind::resized});
  CHECK(files.at("/pod/web") == "100000 100000");
}

TEST_CASE_FIXTURE(Kept, "a group that outlives its container gets its original back") {
  resize(1.5_cores);
  keeper->release("c");
  CHECK(files.at("/c") == "400000 100000");
}

TEST_CASE_FIXTURE(Kept, "a journal of the first version is migrated, and restored") {
  const TempDir old;
  const platform::Schema first{
      .application_id = 0x77744c4a,
      .migrations = {"CREATE TABLE limits (cgroup TEXT PRIMARY KEY, inode INTEGER, "
                     "container TEXT, original TEXT, previous TEXT, intended TEXT)"}};
  must(must(platform::Database::open(old / "limits.db", first))
           .execute("INSERT INTO limits VALUES ('/c', ?, 'c', 'max 100000', 'max 100000', '400000 100000')",
                    {inode_of(files.mounts(), "/c").value()}));
  CHECK(must(LimitKeeper::open(old.path(), files)).restore_all().empty());
  CHECK(files.at("/c") == "max 100000");
}

TEST_CASE_FIXTURE(Kept, "cuts are written before raises") {
  adopt("/z", "400000 100000");
  keeper->want("c", 6_cores);
  resize(2_cores, "z");
  CHECK(files.writes == std::vector<std::string>{"/z", "/c"});
}

TEST_CASE_FIXTURE(Kept, "without the cpu controller the cure is delegation, and others are still resized") {
  const std::string rootless = "/user.slice/user@1500.service/libpod-1.scope";
  files.add(rootless, nullptr);
  const auto adopted = keeper->adopt("rootless", rootless, 1_cores);
  REQUIRE(!adopted);
  CHECK(contains(adopted.error().cure, "Delegate=cpu"));
  keeper->want("rootless", 2_cores);
  CHECK(resize(2_cores) == std::vector{Kind::resized});
  CHECK(files.writes == std::vector<std::string>{"/c"});
}

}  // namespace wattle::test
