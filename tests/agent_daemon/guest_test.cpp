// Runs only in the guest of scripts/test-guest, where the whole machine is the test's.

#include <cstdlib>
#include <iostream>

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

TEST_CASE("logind: a lock or a login keeps the host on, and without them it goes off" * doctest::skip()) {
  Rig rig(*test_engine(), "[power]\nshutdown = 'logind'");
  CHECK(!rig.report->facts.kernel_boot.empty());
  const auto until_listed = [&](const Words& list, const char* entry, bool wanted) {
    rig.until(entry, [&] { return contains(run_program(list).out, entry) == wanted; });
  };

  const Words locks{"systemd-inhibit", "--list"};
  Child lock({"systemd-inhibit", "--what=shutdown", "--who=backup", "--why=copying", "sleep", "1000"},
             rig.folder / "lock.log");
  until_listed(locks, "backup", true);
  const Words sessions{"loginctl", "list-sessions"};
  REQUIRE(run_program({"systemd-run", "--unit=login", "-p", "PAMName=login", "-p", "User=root", "-E",
                       "XDG_SESSION_CLASS=user", "sleep", "1000"})
              .succeeded());
  until_listed(sessions, "root", true);
  const std::string objections = rig.ask_to_shut_down();
  REQUIRE_MESSAGE(contains(objections, "backup blocks shutdown: copying"), objections);
  REQUIRE_MESSAGE(contains(objections, "root is logged in"), objections);

  lock.end(SIGTERM);
  run_program({"loginctl", "terminate-user", "root"});
  until_listed(locks, "backup", false);
  until_listed(sessions, "root", false);
  (void)std::signal(SIGTERM, SIG_DFL);  // The shutdown ends this test, and doctest would call that a crash.
  std::cout << "guest: the agent is asked to power off\n" << std::flush;
  REQUIRE(rig.ask_to_shut_down().empty());
  rig.until("the machine is off", [] { return false; });
}

}  // namespace wattle::test
