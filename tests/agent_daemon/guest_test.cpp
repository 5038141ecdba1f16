// Runs only in the guest of scripts/test-guest, where the whole machine is the test's.

#include <fmt/core.h>
#include <sys/timerfd.h>

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <thread>

#include "platform/clock.hpp"
#include "platform/files.hpp"
#include "tests/agent_daemon/rig.hpp"

namespace wattle::test {

const TestEngine* test_engine() {
  static const TestEngine podman{"/run/podman/podman.sock", {"podman"}, "", "/payload/wattle-agent"};
  static const TestEngine docker{"/run/docker.sock", {"docker"}, "", "/payload/wattle-agent"};
  REQUIRE_MESSAGE(contains(platform::read_file("/proc/cmdline").value_or(""), "wattle_test_guest"),
                  "this program switches its machine off; run it through scripts/test-guest");
  const char* engine = std::getenv("WATTLE_TEST_ENGINE");
  return engine != nullptr && std::string_view(engine) == "docker" ? &docker : &podman;
}

namespace {

std::string succeed(const Words& argv) {
  const auto exit = run_program(argv);
  REQUIRE_MESSAGE(exit.succeeded(), argv.front(), ": ", exit.err);
  return exit.out;
}

void log_in(const std::string& user, const std::string& script) {
  succeed({"systemd-run", "--unit=login-" + user, "-p", "PAMName=login", "-p", "User=" + user, "-E",
           "XDG_SESSION_CLASS=user", "sh", "-c", script});
}

Words hold_lock(const std::string& what, const std::string& who) {
  return {"systemd-inhibit", "--what=" + what, "--who=" + who, "--why=copying", "sleep", "1000"};
}

void sleep_and_come_back(AgentRig& rig) {
  // No alarm wakes QEMU's machine from s2idle.
  std::ofstream("/sys/power/mem_sleep") << "deep";
  // The alarm repeats, so the host cannot sleep past it. The kernel refuses a suspend just before one.
  const platform::Fd alarm(::timerfd_create(CLOCK_BOOTTIME_ALARM, TFD_CLOEXEC));
  const std::uint64_t boot = rig.report->stamp.boot;
  const auto is_back = [&] { return rig.report->stamp.boot > boot; };
  for (int seconds = 5; !is_back(); seconds *= 2) {
    REQUIRE_MESSAGE(seconds < 60, rig.agent_log());
    const itimerspec period{.it_interval = {.tv_sec = seconds}, .it_value = {.tv_sec = seconds}};
    REQUIRE(::timerfd_settime(alarm.get(), 0, &period, nullptr) == 0);
    REQUIRE(rig.ask_to_shut_down(true) == "");
    rig.until("it is back or has failed", [&] {
      if (is_back()) rig.orders.shutdown.reset();
      return is_back() || !rig.report->shutdown->objections.empty();
    });
  }
  CHECK(must(platform::read_file("/sys/power/suspend_stats/success")) == "1\n");
  std::cout << "guest: the host has slept, and its agent has begun anew\n" << std::flush;
}

/// A real coordinator in advice mode, with this machine as its one host.
class AdvisedHost {
 public:
  AdvisedHost() {
    // Under its own name it would be one more objection, which never goes.
    std::filesystem::create_symlink("/payload/wattle-coordinator", folder / "adviser");
    coordinator_.emplace(Words{folder / "adviser", "--state-dir", folder / "coordinator", "--socket",
                               folder / "socket", "--listen", "127.0.0.1:0"},
                         folder / "log");
    until([&] { return run_program(wattle({"policy", "set", "mode", "advise"})).succeeded(); });
    for (const char* key : {"power.idle_time", "power.min_on"}) succeed(wattle({"policy", "set", key, "0s"}));
    succeed(wattle({"policy", "set", "slot", "1s"}));
    must(platform::write_private_file(folder / "token", succeed(wattle({"host", "add", "guest"}))));
    const auto config = folder.write("agent.toml", fmt::format(R"(
state_dir = "agent"
ebpf = false
cluster.token_file = "token"
engine.socket = "/run/docker.sock"
[power]
shutdown = "logind"
veto_command = ["sh", "-c", "! cat {}"])",
                                                               (folder / "veto").string()));
    agent_.emplace(Words{"/payload/wattle-agent", "--config", config}, folder / "log");
  }

  /// Waits until `wattle explain` names all of the first, and none of the second.
  void until_explained(const Words& named, const Words& unnamed) {
    until([&] {
      const std::string page = succeed(wattle({"explain", "guest"}));
      explanation_ = page.substr(0, page.find('\n'));
      const auto is_named = [&](const std::string& words) { return contains(explanation_, words); };
      return std::ranges::all_of(named, is_named) && std::ranges::none_of(unnamed, is_named);
    });
    std::cout << explanation_ << '\n' << std::flush;
  }

  TempDir folder;

 private:
  [[nodiscard]] Words wattle(Words arguments) const {
    arguments.insert(arguments.begin(), {"/payload/wattle", "--socket", folder / "socket"});
    return arguments;
  }
  void until(const std::function<bool()>& holds) const {
    for (const Time deadline = platform::now() + 2min; !holds(); std::this_thread::sleep_for(500ms))
      if (platform::now() > deadline) FAIL(explanation_, platform::read_file(folder / "log").value_or(""));
  }

  std::optional<Child> coordinator_;
  std::optional<Child> agent_;
  std::string explanation_;
};

}  // namespace

TEST_CASE("logind: a login, a detached tmux, a container, a lock and a veto each keep the host on" *
          doctest::skip()) {
  test_engine();
  std::ofstream("/etc/passwd", std::ios::app) << "ada:*:1500:1500::/tmp:/bin/sh\n";
  std::ofstream("/etc/group", std::ios::app) << "ada:*:1500:\n";
  log_in("ada", "tmux new-session -d sleep 1000");
  log_in("root", "exec sleep 1000");
  // Podman's, while the agent's engine is Docker.
  succeed({"podman", "run", "--detach", "--network=none", "--name=by-hand", test_image, "sleep", "1000"});
  AdvisedHost host;
  const auto veto = host.folder.write("veto", "the disks are being scrubbed");
  Child lock(hold_lock("shutdown", "backup"), host.folder / "log");

  // Each round takes the last away, and so shows that the rest hold without it.
  Words named{"ada has a tmux session", "the container by-hand is running", "root is logged in",
              "backup blocks shutdown: copying", "the veto command objects: the disks are being scrubbed"};
  Words unnamed{"ada is logged in"};
  const auto without_the_last = [&] {
    unnamed.push_back(named.back());
    named.pop_back();
    host.until_explained(named, unnamed);
  };
  host.until_explained(named, unnamed);
  std::filesystem::remove(veto);
  without_the_last();
  lock.end(SIGTERM);
  without_the_last();
  succeed({"loginctl", "terminate-user", "root"});
  without_the_last();
  succeed({"podman", "kill", "by-hand"});
  without_the_last();
  // Her service manager stays, and is no reason to stay on.
  succeed({"loginctl", "enable-linger", "ada"});
  succeed({"tmux", "-S", "/tmp/tmux-1500/default", "kill-server"});
  host.until_explained({"the coordinator runs on it"}, {"refuse"});
  std::cout << "guest: explain names what keeps the host on\n" << std::flush;
}

TEST_CASE("logind: a lock on sleep stops only a suspend, and without objections the host goes off" *
          doctest::skip()) {
  AgentRig rig(*test_engine(), "[power]\nshutdown = 'logind'\nsuspend = 'logind'\nsuspend_timeout = '15s'");
  CHECK(!rig.report->facts.kernel_boot.empty());
  const auto until_locked = [&](bool wanted) {
    rig.until("logind knows", [&] {
      return contains(succeed({"systemd-inhibit", "--list"}), "player") == wanted;
    });
  };
  std::optional<Child> lock(std::in_place, hold_lock("sleep", "player"), rig.folder / "lock.log");
  until_locked(true);
  REQUIRE(rig.ask_to_shut_down(true) == "player blocks sleep: copying");
  CHECK(rig.rehearse().empty());
  lock.reset();
  until_locked(false);

  if (std::getenv("WATTLE_TEST_ALL") != nullptr) sleep_and_come_back(rig);

  (void)std::signal(SIGTERM, SIG_DFL);  // The shutdown ends this test, and doctest would call that a crash.
  std::cout << "guest: the agent is asked to power off\n" << std::flush;
  // logind refuses until the resume is complete.
  rig.until("the machine is off", [&] {
    std::cout << rig.ask_to_shut_down() << rig.until_it_objects() << '\n' << std::flush;
    return false;
  });
}

}  // namespace wattle::test
