#include "agent/daemon/power/users_work.hpp"

#include <fmt/core.h>
#include <utmpx.h>

#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {
namespace {

using namespace agent;
using Sentences = std::vector<std::string>;

// No account has it.
constexpr std::uint32_t ada = 54321;
constexpr int agent_pid = 50;
const std::string session = "/user.slice/user-54321.slice/session-3.scope";
const std::string manager = "/user.slice/user-54321.slice/user@54321.service";

/// A folder laid out like /proc.
struct Machine {
  struct Entry {
    std::string name;
    std::string group = "/";
    std::uint32_t uid = ada;
    std::uint32_t login_uid = 4294967295;
    int parent = 1;
    int terminal = 0;
    char state = 'S';
    int threads = 1;
  };

  Machine() { add(1, {"systemd", "/init.scope", 0}); }

  void add(int pid, const Entry& entry) const {
    const std::string folder = fmt::format("{}/", pid);
    proc.write(folder + "stat",
               fmt::format("{0} ({1}) {2} {3} {0} {0} {4} -1 4194304 0 0 0 0 0 0 0 0 20 0 {5} 0 {0} 0 0\n",
                           pid, entry.name, entry.state, entry.parent, entry.terminal, entry.threads));
    proc.write(folder + "status", fmt::format("Name:\tx\nUid:\t{0}\t{0}\t{0}\t{0}\n", entry.uid));
    proc.write(folder + "cgroup", fmt::format("1:cpu:/\n0::{}\n", entry.group));
    proc.write(folder + "loginuid", std::to_string(entry.login_uid));
  }
  [[nodiscard]] Sentences objections(const Sentences& ignored = {}) const {
    return users_objections(logins, must(list_processes(proc.path(), confined_to, agent_pid)), ignored);
  }

  TempDir proc;
  std::vector<Login> logins;
  std::string confined_to;
};

}  // namespace

TEST_CASE("a multiplexer keeps the host on wherever it runs") {
  for (const std::string& group : {session, manager + "/app.slice/run-1.scope",
                                   std::string("/system.slice/game.service"), std::string("/")}) {
    Machine machine;
    machine.add(100, {"tmux: server", group});
    machine.add(101, {"bash", group});
    machine.add(102, {"screen", group, 0});
    CHECK(machine.objections() ==
          Sentences{"uid 54321 has a tmux session (pid 100)", "root has a screen session (pid 102)"});
  }
}

TEST_CASE("work that a user left behind keeps the host on") {
  const Machine::Entry rows[] = {
      {"train.py", session},
      {"train.py", manager + "/app.slice/train.service"},
      {"train.py", "/"},
      {"train.py", "/system.slice/slurmstepd.scope/job_7"},
      {.name = "train.py", .group = "/system.slice/cron.service", .uid = 0, .login_uid = ada},
      {.name = "train.py", .group = "/system.slice/dropbear.service", .terminal = 136 << 8},
      {.name = "train.py", .group = session, .state = 'Z', .threads = 4}};
  for (const Machine::Entry& row : rows) {
    Machine machine;
    machine.add(100, row);
    CHECK_MESSAGE(machine.objections() == Sentences{"uid 54321 has train.py running (pid 100)"}, row.group);
  }
}

TEST_CASE_FIXTURE(Machine,
                  "daemons, idle helpers, the dead, containers and the agent's own are nobody's work") {
  add(10, {"sshd", "/system.slice/ssh.service", 0});
  add(11, {"syncthing", "/system.slice/syncthing.service"});
  add(12, {"dnsmasq", "/", 65534});
  add(13, {.name = "agetty", .uid = 0, .terminal = 4 << 8});
  add(20, {"systemd", manager + "/init.scope"});
  add(21, {"(sd-pam)", manager + "/init.scope"});
  add(22, {"dbus-daemon", manager + "/session.slice/dbus.service"});
  add(23, {"ssh-agent", session});
  add(24, {"gpg-agent", session});
  add(25, {.name = "make", .group = session, .state = 'Z'});
  add(30, {"tmux: server", manager + "/libpod-" + std::string(64, 'a') + ".scope"});
  add(agent_pid, {"wattle-agent", session});
  add(51, {.name = "check-gpus", .group = session, .parent = agent_pid});
  add(52, {.name = "nvidia-smi", .group = session, .parent = 51});
  std::filesystem::create_directory(proc / "60");  // It ended as it was read.
  CHECK(objections().empty());
}

TEST_CASE_FIXTURE(Machine, "a user is named once, by the oldest process that is not ignored") {
  add(100, {"a) S 1 (b", session});
  add(101, {"jupyterhub-sing", session});
  add(102, {"rsync", session});
  CHECK(objections() == Sentences{"uid 54321 has a) S 1 (b running (pid 100)"});
  CHECK(objections({"a*", "jupyterhub-singleuser", "root:rsync"}) ==
        Sentences{"uid 54321 has rsync running (pid 102)"});
  CHECK(objections({"uid 54321:*"}).empty());
  logins = {{"uid 54321", "session 3"}, {"uid 54321", "pts/0"}};
  CHECK(objections({"*"}) == Sentences{"uid 54321 is logged in (session 3)"});
  CHECK(objections().size() == 1);
}

TEST_CASE_FIXTURE(Machine, "a confined agent sees only its own part") {
  confined_to = "/lab/a";
  add(100, {"tmux: server", "/lab/a2"});
  CHECK(objections().empty());
  add(101, {"qemu-system-x86", "/lab/a/guests", 0});
  CHECK(objections() == Sentences{"root has a virtual machine (pid 101)"});
}

TEST_CASE_FIXTURE(Machine, "processes that are hidden or cannot be read are not taken for none") {
  proc.write("100/stat", "100 (short) S 1");
  CHECK(!list_processes(proc.path(), "", agent_pid));
  std::filesystem::remove_all(proc / "1");
  CHECK(contains(list_processes(proc.path(), "", agent_pid).error().what, "hidden"));
}

TEST_CASE_FIXTURE(Machine, "utmp tells of logins, but not of stale ones or of a multiplexer's windows") {
  const auto file = proc / "utmp";
  CHECK(must(logins_in_utmp(file, proc.path())).empty());
  proc.write("utmp", "");
  add(100, {"sshd"});
  const utmpx entries[] = {
      {.ut_type = USER_PROCESS, .ut_pid = 100, .ut_line = "pts/0", .ut_user = "ada", .ut_host = "10.0.0.9"},
      {.ut_type = USER_PROCESS, .ut_pid = 101, .ut_line = "pts/1", .ut_user = "gone"},
      {.ut_type = USER_PROCESS, .ut_pid = 100, .ut_line = "pts/2", .ut_user = "ada", .ut_host = "tmux(9).%0"},
      {.ut_type = LOGIN_PROCESS, .ut_pid = 100, .ut_line = "tty1", .ut_user = "LOGIN"}};
  for (const utmpx& entry : entries) ::updwtmpx(file.c_str(), &entry);
  CHECK(must(logins_in_utmp(file, proc.path())) == std::vector<Login>{{"ada", "pts/0"}});
  CHECK(!logins_in_utmp(proc.path(), proc.path()));
}

}  // namespace wattle::test
