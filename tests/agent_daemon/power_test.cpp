#include "agent/daemon/power/commands.hpp"
#include "agent/daemon/power/objections.hpp"
#include "platform/switches/wake_arming.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {
namespace {

using namespace agent;
using platform::AgentConfig;
using Sentences = std::vector<std::string>;

// Always confined, so that this machine's logind is never asked.
Sentences objections(const AgentConfig::Power& power, const CheckShutdown& check = {}) {
  return find_objections({.host = {.cgroup_parent = "/test"}, .power = power}, {.group = "/test"}, check, {},
                         [] { return Survey{}; });
}

}  // namespace

TEST_CASE("a veto command objects by failing, and so does one that cannot run") {
  CHECK(objections({.veto_command = {"true"}}).empty());
  CHECK(objections({.veto_command = {"sh", "-c", R"(printf '\nbackup running\r\nmore\n'; exit 1)"}}) ==
        Sentences{"the veto command objects: backup running"});
  CHECK(objections({.veto_command = {"/absent/veto"}}).size() == 1);
  CHECK(run_site_command({"sleep", "10"}, 100ms, "no").error().cause == "it did not end within 100ms");
}

TEST_CASE("an interface that cannot wake the host keeps it on, and so does an address that no card has") {
  for (const char* interface : {"lo", "absent0"})
    CHECK(contains(objections({.wake_interface = interface}).at(0), "Wake-on-LAN"));
  const CheckShutdown check{.wake_mac = "02:00:5e:00:53:01"};
  CHECK(objections({}, check).at(0).starts_with("no network card has the Wake-on-LAN address 02:00:5e"));
  CHECK(objections({.check_wake_arming = false}, check).empty());
}

TEST_CASE("the card that must be armed is the physical one, whoever borrows its address") {
  using enum platform::WakeArming;
  const std::string mac = "3cecef123456";
  std::vector<platform::NetworkInterface> interfaces{{"br0", mac, "", unsupported},
                                                     {"eno2", mac, "3cecef123457", armed},
                                                     {"eno1", mac, mac, off},
                                                     {"eno3", "3cecef123458", "3cecef123458", armed}};
  const auto verdict = [&](const char* address) {
    const auto checked = platform::require_armed(interfaces, address);
    return checked ? "armed" : describe(checked.error());
  };
  CHECK(verdict("3C-EC-EF-12-34-56") == "Wake-on-LAN is not armed on eno1; run ethtool -s eno1 wol g");
  CHECK(verdict("3cec.ef12.3457") == "armed");
  interfaces[2].arming = fail("not permitted");
  CHECK(verdict("3c:ec:ef:12:34:56") == "not permitted");
  interfaces[2].arming = armed;
  CHECK(verdict("3c:ec:ef:12:34:56") == "armed");
  interfaces.resize(1);
  CHECK(verdict("3c:ec:ef:12:34:56").starts_with("br0 cannot do Wake-on-LAN"));
}

TEST_CASE("containers keep a host on unless they are ignored, and so does an engine that cannot be asked") {
  const auto objections_to = [](const EngineResult<Survey>& survey) {
    return container_objections({"exporter-*"}, survey, {}, {});
  };
  Survey survey{.own = {{AttemptId{1}, false}}, .foreign = {{"a", "exporter-node"}}};
  CHECK(objections_to(survey).empty());
  survey.foreign.push_back({"b", "database"});
  CHECK(objections_to(survey) == Sentences{"the container database is running"});
  for (int count = 0; count < 1000; ++count)
    survey.foreign.push_back({std::to_string(count), "many-" + std::to_string(count)});
  CHECK(objections_to(survey).back() == "996 more are running");
  CHECK(objections_to(tl::unexpected(EngineError{})).size() == 1);
}

TEST_CASE("a container that the engine does not know shows by its cgroup") {
  const std::string listed(64, 'a');
  const std::string rootless(64, 'b');
  const std::string ignored(64, 'c');
  const std::string user = "/user.slice/user-1500.slice/user@1500.service/user.slice/";
  const std::vector<Process> processes{
      {.groups = {"/", "/docker/" + listed}},
      {.groups = {user + "libpod-" + rootless + ".scope/container"}},
      {.groups = {user + "libpod-conmon-" + std::string(64, 'd') + ".scope"}},
      {.groups = {"/machine.slice/libpod-" + ignored + ".scope/docker/" + std::string(64, 'e')}},
      {.groups = {"/lxc.payload.mail/system.slice/postfix.service"}},
      {.groups = {"/machine.slice/systemd-nspawn@build.service/payload"}},
      {.groups = {"/system.slice/docker.service"}}};
  CHECK(container_objections({"exporter"}, Survey{.foreign = {{listed, "web"}}}, processes,
                             {{ignored, "exporter"}}) ==
        Sentences{"the container bbbbbbbbbbbb is running", "the container build is running",
                  "the container mail is running", "the container web is running"});
}

TEST_CASE("there is no way down without a method, and a failed command says why") {
  CHECK(!shut_down({}));
  CHECK(!suspend({.shutdown = AgentConfig::Power::Shutdown::command, .shutdown_command = {"true"}}));
  const auto failed =
      shut_down({AgentConfig::Power::Shutdown::command, {"sh", "-c", "echo busy >&2; exit 3"}});
  CHECK(failed.error().cause == "busy");
}

}  // namespace wattle::test
