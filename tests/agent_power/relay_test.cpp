#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>

#include "platform/fd.hpp"
#include "tests/cluster/site.hpp"

namespace wattle::test {
namespace {

using namespace std::string_literals;

/// A network namespace, which lasts as long as the site.
class Network {
 public:
  Network(const Site& site, const std::string& name) {
    site.lab("lab_start", {name, "unshare", "--net", "sh", "-c", "echo ready; exec sleep 1000"});
    site.until("the namespace exists", [&] { return !site.read(name + ".log").empty(); });
    pid = site.lab("lab_pid", {name});
  }

  /// The sockets and processes that `work` makes stay in it.
  void inside(const std::function<void()>& work) const {
    const platform::Fd outside(::open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC));
    const platform::Fd own(::open(("/proc/" + pid + "/ns/net").c_str(), O_RDONLY | O_CLOEXEC));
    REQUIRE(::setns(own.get(), CLONE_NEWNET) == 0);
    const std::shared_ptr<void> leave(nullptr, [&](void*) { ::setns(outside.get(), CLONE_NEWNET); });
    work();
  }

  void configure(const std::string& script) const {
    const auto exit = must(platform::run({.argv = {"nsenter", "--target", pid, "--net", "sh", "-ec",
                                                   "PATH=$PATH:/usr/sbin:/sbin\n" + script}}));
    REQUIRE_MESSAGE(exit.succeeded(), exit.err);
  }

  std::string pid;
};

// The sender of the next magic packet for the card; empty if none waits.
std::string sender_of_magic_packet(const platform::Fd& port) {
  std::string magic(6, '\xff');
  for (int count = 0; count < 16; ++count) magic += "\x02\x00\x5e\x00\x00\x07"s;
  std::string heard(200, '\0');
  sockaddr_in from{};
  socklen_t size = sizeof from;
  const ssize_t length =
      ::recvfrom(port.get(), heard.data(), heard.size(), 0, reinterpret_cast<sockaddr*>(&from), &size);
  heard.resize(std::max<ssize_t>(length, 0));
  return heard == magic ? ::inet_ntoa(from.sin_addr) : "";
}

TEST_CASE("an awake agent wakes a host on a subnet that the coordinator's broadcasts do not reach") {
  const auto site = Site::open();
  if (!site) return;
  const Network office(*site, "office");
  const Network router(*site, "router");
  const Network rack(*site, "rack");
  router.configure(fmt::format(R"(
      ip link add up0 type veth peer name head netns {}
      ip link add down0 type veth peer name card address 02:00:5e:00:00:07 netns {}
      ip address add 192.0.2.2/24 dev up0; ip link set up0 up
      ip address add 198.51.100.1/24 dev down0; ip link set down0 up
      echo 1 >/proc/sys/net/ipv4/ip_forward)",
                               office.pid, rack.pid));
  office.configure(
      "ip address add 192.0.2.1/24 dev head; ip link set head up; ip route add default via 192.0.2.2");
  rack.configure(
      "ip address add 198.51.100.7/24 dev card; ip link set card up; ip route add default via 198.51.100.1");
  platform::Fd port;
  rack.inside([&] { port = platform::Fd(::socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)); });
  const sockaddr_in discard{.sin_family = AF_INET, .sin_port = htons(9)};
  REQUIRE(::bind(port.get(), reinterpret_cast<const sockaddr*>(&discard), sizeof discard) == 0);

  office.inside([&] { site->start_coordinator("192.0.2.1"); });
  site->ok({"policy", "set", "power.wol_settle", "1s"});
  router.inside([&] { site->add_host("relay"); });
  site->invite("sleeper",
               {"--wol", "02:00:5e:00:00:07", "--wol-address", "198.51.100.255", "--allow-power-off"});
  const auto boot = [&](const std::string& more) {
    site->configure_agent(
        "sleeper",
        fmt::format("[power]\nshutdown = 'command'\nshutdown_command = ['sh', '-c', 'kill $PPID']\n{}",
                    more));
    site->folder.write("sleeper.log", "");
    rack.inside([&] { site->start_agent("sleeper"); });
    site->until("it takes work", [&] {
      return contains(site->read("sleeper.log"), "connected to") &&
             site->field({"hosts"}, "/1/takes_work") == "true";
    });
  };

  boot("");
  const auto refused = site->wattle({"host", "test-power", "sleeper"});
  CHECK_MESSAGE(contains(refused.err, "card cannot do Wake-on-LAN"), refused.err);
  site->lab("lab_stop", {"sleeper"});
  boot("check_wake_arming = false");

  site->lab("lab_start", {"test", build_dir() / "bin/wattle", "--socket", site->folder / "wattle.sock",
                          "host", "test-power", "sleeper"});
  std::string sender;
  site->until("the card hears its address", [&] { return !(sender = sender_of_magic_packet(port)).empty(); });
  CHECK(sender == "198.51.100.1");
  site->lab("lab_ended", {"sleeper"});
  boot("check_wake_arming = false");
  CHECK(site->field({"hosts"}, "/1/power/proven") == "true");
}

}  // namespace
}  // namespace wattle::test
