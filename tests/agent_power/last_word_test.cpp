// The real agent's last word. It is confined, and its ways down are the test's own scripts.

#include <fmt/core.h>

#include "platform/files.hpp"
#include "tests/agent_daemon/rig.hpp"

namespace wattle::test {
namespace {

namespace fs = std::filesystem;

/// Each of the agent's commands runs a script that the test can change, in a folder of marks.
struct Host {
  explicit Host(const std::string& more = "")
      : rig(*test_engine(), fmt::format(R"(history = false
[power]
shutdown = "command"
shutdown_command = ["touch", '{0}/off']
suspend = "command"
suspend_command = ["sh", "-c", 'cd {0}; . ./suspend']
suspend_timeout = "1s"
veto_command = ["sh", "-c", 'cd {0}; test ! -e veto || . ./veto']
{1})",
                                        marks.path().string(), more)) {}

  [[nodiscard]] bool has(const char* mark) const { return fs::exists(marks / mark); }
  /// Has the host agree, and holds it in its last look until the mark "go" is there.
  void stop_at_last_look() {
    for (const char* mark : {"first", "last", "go"}) fs::remove(marks / mark);
    marks.write("veto",
                "test -e first || exec touch first; touch last; until test -e go; do sleep 0.02; done");
    REQUIRE(rig.ask_to_shut_down().empty());
    rig.until("it looks again", [&] { return has("last"); });
  }

  TempDir marks;
  AgentRig rig;
};

// A command line that runs in the agent's part of the machine, as a user who has no account.
Words as_a_user(const std::string& script) {
  const bool v2 = fs::exists("/sys/fs/cgroup/cgroup.controllers");
  const std::string group =
      (v2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu") + test_engine()->cgroup_parent + "/people";
  fs::create_directory(group);
  // With a login uid, as if the test had been started over ssh, the user would have another name.
  return {"sh", "-ec",
          R"(echo $$ >"$0/cgroup.procs"; echo 54321 >/proc/self/loginuid || true
             exec setpriv --reuid=54321 --regid=54321 --clear-groups sh -c "$1")",
          group, script};
}

}  // namespace

TEST_CASE(
    "a container that starts after the host has agreed, a withdrawal or a panic calls the shutdown off") {
  if (test_engine() == nullptr) return;
  Host host;
  AgentRig& rig = host.rig;
  host.stop_at_last_look();
  rig.run_script("latecomer", {}, "exec sleep 1000");
  host.marks.write("go", "");
  CHECK(rig.until_it_objects() == "the container latecomer is running");
  rig.engine({"kill", "latecomer"});

  rig.until("nothing objects", [&] { return rig.rehearse().empty(); });
  host.stop_at_last_look();
  rig.orders.shutdown.reset();
  rig.until("it is withdrawn", [&] { return !rig.report->shutdown; });
  host.marks.write("go", "");
  CHECK(rig.rehearse().empty());
  host.stop_at_last_look();
  rig.orders.shutdown->expires = {};
  CHECK(rig.until_it_objects() == "the request to shut down expired first");
  host.marks.write("go", "");
  CHECK(rig.rehearse().empty());
  rig.serve_for(300ms);
  CHECK(!host.has("off"));
  CHECK(rig.report->not_ready.empty());

  CHECK(rig.ask_to_shut_down().empty());
  rig.until("it goes off", [&] { return host.has("off"); });
  rig.orders.shutdown.reset();
  rig.until("it takes no work", [&] { return contains(rig.report->not_ready, "had begun to go down"); });
}

TEST_CASE("a user's work and a detached tmux are named in rehearsals, and logged once") {
  if (test_engine() == nullptr) return;
  Host host("ignore_processes = ['tail']");
  AgentRig& rig = host.rig;
  const auto log = rig.folder / "user.log";
  const Child ignored(as_a_user("exec tail -f /dev/null"), log);
  std::optional<Child> work(std::in_place, as_a_user("exec nohup sleep 1000"), log);
  const std::string expected = fmt::format("uid 54321 has sleep running (pid {})", work->pid());
  rig.until("the work is named", [&] { return rig.rehearse() == expected; });
  CHECK(rig.rehearse() == expected);
  CHECK(rig.ask_to_shut_down() == expected);
  CHECK(rig.agent_log().find(expected) == rig.agent_log().rfind(expected));
  work.reset();
  CHECK(rig.rehearse().empty());
  CHECK(!host.has("off"));

  if (!platform::run({.argv = {"tmux", "-V"}})) return skip_aloud("tmux is not installed");
  const TempDir sockets;
  fs::permissions(sockets.path(), fs::perms::all);
  const std::string tmux =
      fmt::format("SHELL=/bin/sh tmux -f /dev/null -S {}/tmux ", sockets.path().string());
  REQUIRE(run_program(as_a_user(tmux + "new-session -d sleep 100")).succeeded());
  CHECK(rig.ask_to_shut_down().starts_with("uid 54321 has a tmux session"));
  CHECK(run_program(as_a_user(tmux + "kill-server")).succeeded());
}

TEST_CASE("after a suspend the agent has a new boot, and one that fails or never comes is reported") {
  if (test_engine() == nullptr) return;
  Host host;
  AgentRig& rig = host.rig;
  CHECK(rig.report->facts.can_sleep);
  const std::uint64_t boot = rig.report->stamp.boot;
  const auto failure_of = [&](const char* script) {
    host.marks.write("suspend", script);
    rig.ask_to_shut_down(true);
    return rig.until_it_objects();
  };
  CHECK(failure_of("echo the GPU is busy; false") == "the suspend command failed: the GPU is busy");
  CHECK(failure_of("true").starts_with("the host did not suspend within 1s"));
  CHECK(rig.report->stamp.boot == boot);

  host.marks.write("suspend", "kill -STOP $PPID; sleep 1.6; kill -CONT $PPID");
  CHECK(rig.ask_to_shut_down(true).empty());
  rig.until("it is back", [&] {
    if (rig.report->stamp.boot == boot) return false;
    rig.orders.shutdown.reset();
    return rig.report->not_ready.empty();
  });
  CHECK(rig.report->stamp.boot > boot);
  CHECK(!host.has("off"));
  CHECK(must(platform::read_file(fmt::format("/proc/{}/comm", rig.agent->pid()))) == "wattle-agent\n");
  CHECK(rig.agent->end(SIGTERM) == 0);
}

TEST_CASE("a host says why it is not ready, and relays to no subnet but its own") {
  if (test_engine() == nullptr) return;
  const TempDir devices;
  const auto device = devices.write("gpu0", "");
  AgentRig rig(*test_engine(),
               fmt::format("[readiness]\ndevices = ['{}']\ninterval = '100ms'", device.string()));
  CHECK(!rig.report->facts.can_sleep);
  fs::remove(device);
  rig.until("it is closed", [&] { return contains(rig.report->not_ready, "gpu0 is missing"); });
  devices.write("gpu0", "");
  rig.until("it is open", [&] { return rig.report->not_ready.empty(); });

  rig.orders.wake = {{.mac = "02:00:5e:00:53:01", .address = "127.0.0.1", .port = free_port()}};
  rig.until("it refuses", [&] { return contains(rig.report->relay_trouble, "none of this host's subnets"); });
}

}  // namespace wattle::test
