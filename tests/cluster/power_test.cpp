#include <fcntl.h>
#include <fmt/core.h>
#include <netinet/in.h>
#include <sched.h>

#include <atomic>
#include <thread>

#include "platform/fd.hpp"
#include "tests/cluster/site.hpp"
#include "tests/switches/fake_bmc.hpp"

namespace wattle::test {
namespace {

using namespace std::string_literals;

std::string shutdown_by(const Site& site, std::string_view function, std::string_view argument) {
  return fmt::format(
      "[power]\nshutdown = 'command'\nshutdown_command = ['{}', '{}', '{}', 'a', '{}']\n"
      "veto_command = ['test', '!', '-e', '{}']\n",
      (source_dir() / "scripts/lib/lab.sh").string(), function, site.folder.path().string(), argument,
      (site.folder / "veto").string());
}

void drop_the_rails(const Site& site) {
  for (const char* key : {"power.idle_time", "power.min_on", "power.min_off"})
    site.ok({"policy", "set", key, "0s"});
  site.ok({"policy", "set", "power.wol_settle", "3s"});
}

TEST_CASE(
    "a host goes off and on through ipmi_sim and ipmitool, after consent and its test, unless it objects") {
  const auto site = Site::open();
  if (!site) return;
  site->start_coordinator();
  drop_the_rails(*site);
  site->configure_agent("a", shutdown_by(*site, "lab_power", "soft"));
  const std::string port = site->lab("lab_bmc_start", Words{"a"} + site->agent_command("a"));
  const auto chassis_is_on = [&] { return site->lab("lab_power", {"a", "status"}) == "Chassis Power is on"; };
  site->invite("a", {"--ipmi", "127.0.0.1:" + port, "--ipmi-user", "wattle", "--ipmi-password-file",
                     site->folder / "a.password"});
  site->lab("lab_power", {"a", "on"});

  site->until("it would go off", [&] { return contains(site->ok({"events"}), "host.would_go_off"); });
  CHECK(contains(site->wattle({"host", "test-power", "a"}).err, "--allow-power-off"));
  site->ok({"host", "set", "a", "--allow-power-off"});
  CHECK(contains(site->wattle({"host", "off", "a"}).err, "test-power"));
  CHECK(site->first_host("/power/offs") == "0");
  site->until("it takes work", [&] { return site->first_host("/takes_work") == "true"; });
  site->ok({"host", "test-power", "a"});
  site->until("it is off", [&] { return site->first_host() == "off"; });
  CHECK(!chassis_is_on());

  site->folder.write("veto", "");
  CHECK(site->ok(site->run("echo awake")) == "awake");
  site->until("it objects", [&] { return contains(site->first_host("/reason"), "refused to shut down"); });
  CHECK(chassis_is_on());
  std::filesystem::remove(site->folder / "veto");
  site->until("it is off again", [&] { return site->first_host() == "off"; });
  CHECK(!chassis_is_on());
  CHECK(site->ok({"logs", "1"}) == "awake");
  CHECK(site->first_host("/power/ons") == "2");

  const Words report{"report", "--cluster", "--by", "job"};
  site->until("the report credits its time off",
              [&] { return std::stod(site->field(report, "/hosts/0/off_by_wattle_seconds")) > 0; });
  CHECK(site->field(report, "/hosts/0/state") == "off");
  CHECK(std::stod(site->field(report, "/scopes/0/total/kwh")) > 0);
  CHECK(site->field(report, "/scopes/0/rows/0/name").starts_with("1 "));

  site->lab("lab_stop", {"coordinator", "KILL"});
  site->start_coordinator();
  site->ok({"host", "wake", "a", "--wait"});
  CHECK(chassis_is_on());

  const Words wake_all{"wake", "--all", "--inventory", site->folder / "coordinator/inventory.toml"};
  CHECK(contains(site->wattle(wake_all).err, "wattle panic"));
  site->lab("lab_stop", {"coordinator", "KILL"});
  site->lab("lab_stop", {"a"});
  CHECK(!chassis_is_on());
  CHECK(site->ok(wake_all).starts_with("a  on\n"));
  CHECK(chassis_is_on());
  site->start_coordinator();
  const std::string password = site->read("a.password").substr(0, 16);
  CHECK(!contains(site->read("coordinator.log") + site->ok({"hosts", "--json"}), password));
  CHECK(!contains(site->read("coordinator/inventory.toml"), password));
}

bool lab_succeeds(const Site& site, const char* function, const Words& arguments) {
  const auto exit = platform::run(
      {.argv = Words{source_dir() / "scripts/lib/lab.sh", function, site.folder.path()} + arguments});
  return exit && exit->succeeded();
}

// The host is on while its agent runs.
void join_and_pass_the_test(Site& site, const Words& switch_flags) {
  site.start_coordinator();
  drop_the_rails(site);
  site.configure_agent("a", shutdown_by(site, "lab_signal", "TERM"));
  site.invite("a", switch_flags + Words{"--allow-power-off"});
  site.start_agent("a");
  site.until("it takes work", [&] { return site.first_host("/takes_work") == "true"; });
  site.ok({"host", "test-power", "a"});
  site.until("it is off", [&] { return site.first_host() == "off"; });
  site.lab("lab_ended", {"a"});
}

TEST_CASE("a host goes off and on through Redfish") {
  const auto site = Site::open();
  if (!site) return;
  FakeBmc bmc;
  bmc.before_request = [&] { bmc.state = lab_succeeds(*site, "lab_pid", {"a"}) ? R"("On")" : R"("Off")"; };
  bmc.on_reset = [&] {
    return platform::HttpReply{lab_succeeds(*site, "lab_start", Words{"a"} + site->agent_command("a")) ? 204
                                                                                                       : 500};
  };
  const RedfishSwitch settings = bmc.settings();
  join_and_pass_the_test(
      *site, {"--redfish", settings.url, "--redfish-user", settings.user, "--redfish-password-file",
              settings.password_file, "--redfish-pin", settings.pin});
  site->ok({"host", "wake", "a", "--wait"});
  CHECK(site->first_host("/power/ons") == "2");
  CHECK(std::stod(site->first_host("/power/verified_off_seconds")) > 0);
  CHECK(!contains(site->read("coordinator.log") + site->read("coordinator/inventory.toml"), "sesame"));
}

TEST_CASE("a host goes off and on through a site's commands, which cannot hold up the coordinator's end") {
  const auto site = Site::open();
  if (!site) return;
  site->coordinator_config = fmt::format(R"(
[[switch]]
name = "strip"
timeout = "10m"
on = ["sh", "-c", """
  while [ -e "$1/hang" ]; do touch "$1/hanging"; sleep 0.1; done
  exec "$0" lab_start "$1" "$WATTLE_HOST" "$2" --config "$1/$WATTLE_SWITCH_ARGUMENT" """, '{0}', '{1}', '{2}']
status = ["sh", "-c", '"$0" lab_ended "$1" "$WATTLE_HOST" && echo off || echo on', '{0}', '{1}'])",
                                         (source_dir() / "scripts/lib/lab.sh").string(),
                                         site->folder.path().string(), site->agent_command("a").front());
  join_and_pass_the_test(*site, {"--switch", "strip", "--switch-argument", "a.toml"});
  CHECK(site->wattle({"host", "set", "a", "--switch", "/bin/true"}).code == 2);

  site->folder.write("hang", "");
  site->ok({"host", "wake", "a"});
  site->until("the switch hangs", [&] { return std::filesystem::exists(site->folder / "hanging"); });
  site->lab("lab_signal", {"coordinator", "TERM"});
  site->until("the coordinator ends", [&] { return lab_succeeds(*site, "lab_ended", {"coordinator"}); });
  std::filesystem::remove(site->folder / "hang");

  site->coordinator_config.clear();
  site->start_coordinator();
  site->until("the call that was left has woken it", [&] { return site->first_host() == "on"; });
  CHECK(site->first_host("/power/allowed") == "false");
  CHECK(contains(site->wattle({"host", "set", "a", "--allow-power-off"}).err, "there is no switch"));
}

TEST_CASE("waking from suspend is a proof of its own") {
  const auto site = Site::open();
  if (!site) return;
  // The host sleeps while its agent is frozen.
  const auto signal = [&](const char* name) {
    return fmt::format("['{}', 'lab_signal', '{}', 'a', '{}']\n",
                       (source_dir() / "scripts/lib/lab.sh").string(), site->folder.path().string(), name);
  };
  site->coordinator_config = "[[switch]]\nname = 'thaw'\non = " + signal("CONT");
  site->start_coordinator();
  site->ok({"policy", "set", "power.wol_settle", "3s"});
  site->configure_agent("a", shutdown_by(*site, "lab_signal", "TERM") +
                                 "suspend = 'command'\nsuspend_command = " + signal("STOP"));
  site->invite("a", {"--switch", "thaw", "--allow-power-off"});
  site->start_agent("a");
  site->until("it takes work", [&] { return site->first_host("/takes_work") == "true"; });
  CHECK(contains(site->ok({"host", "test-power", "a", "--sleep"}), "it went to sleep"));
  CHECK(site->first_host("/power/sleep_proven") == "true");
  CHECK(site->first_host("/power/proven") == "false");
}

// A network card: it listens in the host's namespace, and switches the host on when it hears its own address.
class Card {
 public:
  Card(const std::string& namespace_path, Words power_on)
      : thread_([this, namespace_path, power_on = std::move(power_on)](const std::stop_token& stop) {
          listen(namespace_path, power_on, stop);
        }) {}

  std::atomic<int> packets = 0;
  std::atomic<bool> obeys = true;

 private:
  void listen(const std::string& namespace_path, const Words& power_on, const std::stop_token& stop) {
    const platform::Fd space(open(namespace_path.c_str(), O_RDONLY | O_CLOEXEC));
    if (setns(space.get(), CLONE_NEWNET) != 0) return;
    const platform::Fd port(socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(9)};
    if (bind(port.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return;
    std::string magic(6, '\xff');
    for (int count = 0; count < 16; ++count) magic += "\x02\x00\x5e\x00\x00\x07"s;

    for (; !stop.stop_requested(); std::this_thread::sleep_for(50ms)) {
      std::string heard(200, '\0');
      heard.resize(std::max<ssize_t>(0, recv(port.get(), heard.data(), heard.size(), 0)));
      if (heard != magic) continue;
      ++packets;
      if (obeys) (void)platform::run({.argv = power_on});
    }
  }

  std::jthread thread_;
};

// While it lives, this thread and all that it starts are in a network namespace of their own.
class OwnNetwork {
 public:
  OwnNetwork() : before_(open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC)) {
    REQUIRE(unshare(CLONE_NEWNET) == 0);
  }
  OwnNetwork(const OwnNetwork&) = delete;
  ~OwnNetwork() { CHECK(setns(before_.get(), CLONE_NEWNET) == 0); }

 private:
  platform::Fd before_;
};

TEST_CASE("a magic packet finds a host off the default route, which is awake only once it reports") {
  const auto site = Site::open();
  if (!site) return;
  const OwnNetwork network;
  site->lab("lab_start", {"rack", "unshare", "--net", "sh", "-c", "echo ready; exec sleep 1000"});
  site->until("the host's namespace exists", [&] { return !site->read("rack.log").empty(); });
  const std::string rack = site->lab("lab_pid", {"rack"});
  const auto wired = must(platform::run({.argv = {"sh", "-ec", R"sh(
      PATH=$PATH:/usr/sbin:/sbin
      ip link add head type veth peer name card address 02:00:5e:00:00:07 netns "$0"
      ip address add 198.51.100.1/24 dev head
      ip link set head up
      ip link add office type veth peer name router
      ip address add 192.0.2.1/24 dev office
      ip link set office up
      ip link set router up
      ip route add default via 192.0.2.254
      nsenter --target "$0" --net sh -ec 'ip address add 198.51.100.7/24 dev card; ip link set card up')sh",
                                                  rack}}));
  REQUIRE_MESSAGE(wired.succeeded(), wired.err);

  site->start_coordinator("198.51.100.1");
  drop_the_rails(*site);
  site->configure_agent("a", shutdown_by(*site, "lab_signal", "TERM") + "check_wake_arming = false\n");
  site->invite("a", {"--wol", "02:00:5e:00:00:07", "--wol-address", "198.51.100.255", "--allow-power-off"});
  const Words in_rack = Words{"nsenter", "--target", rack, "--net"} + site->agent_command("a");
  Card card("/proc/" + rack + "/ns/net",
            Words{source_dir() / "scripts/lib/lab.sh", "lab_start", site->folder.path(), "a"} + in_rack);
  site->lab("lab_start", Words{"a"} + in_rack);
  site->until("it takes work", [&] { return site->first_host("/takes_work") == "true"; });
  CHECK(card.packets.load() == 0);

  site->ok({"host", "test-power", "a"});
  site->until("it is off", [&] { return site->first_host() == "off"; });
  site->lab("lab_ended", {"a"});
  const int packets_before = card.packets;
  card.obeys = false;
  const std::string job = site->ok(site->run("echo awake", {"-d"}));
  site->until("the packets are repeated", [&] { return card.packets > packets_before + 3; });
  CHECK(site->first_host() == "waking");
  CHECK(site->job(job) == "queued");
  card.obeys = true;
  CHECK(site->ok({"logs", "-f", job}) == "awake");
}

}  // namespace
}  // namespace wattle::test
