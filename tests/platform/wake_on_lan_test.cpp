#include "platform/switches/wake_on_lan.hpp"

#include <net/if.h>
#include <netinet/if_ether.h>
#include <netinet/in.h>
#include <netpacket/packet.h>
#include <sched.h>

#include <array>
#include <thread>

#include "platform/clock.hpp"
#include "platform/fd.hpp"
#include "platform/poll.hpp"
#include "platform/process.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {

using namespace platform;
using namespace std::string_literals;

namespace {

/// Hears frames as a sleeping host's card does: it has no address, and answers nothing.
class Card {
 public:
  explicit Card(const char* name) : socket_(socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)) {
    const sockaddr_ll link{.sll_family = AF_PACKET,
                           .sll_protocol = htons(ETH_P_IP),
                           .sll_ifindex = static_cast<int>(if_nametoindex(name))};
    CHECK(bind(socket_.get(), reinterpret_cast<const sockaddr*>(&link), sizeof link) == 0);
  }

  std::string next_frame(Duration patience) {
    std::array watch{Watch{.fd = socket_.get()}};
    poll(watch, now() + patience);
    std::string frame(2000, '\0');
    frame.resize(std::max<ssize_t>(0, recv(socket_.get(), frame.data(), frame.size(), 0)));
    return frame;
  }

 private:
  Fd socket_;
};

void check_two_interfaces() {
  const auto wired = run({.argv = {"sh", "-ec", R"sh(
      PATH=$PATH:/usr/sbin:/sbin
      for side in office rack; do
        ip link add $side type veth peer name $side-host
        ip link set $side up
        ip link set $side-host up
      done
      ip address add 192.0.2.1/24 dev office
      ip address add 198.51.100.1/25 dev rack
      ip route add default via 192.0.2.254
      until [ "$(ip -o link show | grep -c 'state UP')" = 4 ]; do sleep 0.05; done)sh"}});
  if (!wired || !wired->succeeded()) return skip_aloud("veth pairs cannot be made here; install iproute2");
  Card office("office-host");
  Card rack("rack-host");

  std::string magic(6, '\xff');
  for (int count = 0; count < 16; ++count) magic += "\x02\x00\x5e\x10\xab\x01"s;
  constexpr std::size_t headers = 14 + 20 + 8;
  for (const char* address : {"198.51.100.127", "198.51.100.9"}) {
    CHECK(send_magic_packet({.mac = "02:00:5E:10:ab:01", .address = address}));
    for (int copy = 0; copy < 3; ++copy) {
      const std::string frame = rack.next_frame(30s);
      CHECK(frame.size() == headers + 102);
      CHECK(frame.starts_with(std::string(6, '\xff')));
      CHECK(frame.ends_with(magic));
    }
  }
  CHECK(office.next_frame(0s).empty());
}

}  // namespace

TEST_CASE("the magic packet leaves by the interface of its subnet, not by the default route") {
  // A namespace belongs to the thread that makes it, and goes with it.
  std::thread([] {
    if (unshare(CLONE_NEWNET) != 0) return skip_aloud("a network namespace needs root");
    const auto unreachable = send_magic_packet({.mac = "02:00:5e:10:ab:01", .address = "198.51.100.127"});
    CHECK((!unreachable && contains(unreachable.error().cure, "an interface on the host's segment")));
    check_two_interfaces();
  }).join();
}

TEST_CASE("a wake address is checked as typed") {
  for (const char* mac : {"02:00:5e:10:ab:01", "02-00-5E-10-AB-01", "0200.5e10.ab01"})
    CHECK(validate(WakeOnLanSwitch{.mac = mac, .address = "192.0.2.255"}));
  for (const char* mac :
       {"", "02:00:5e:10:ab", "02:00:5e:10:ab:0g", "00:00:00:00:00:00", "ff:ff:ff:ff:ff:ff"})
    CHECK_FALSE(validate(WakeOnLanSwitch{.mac = mac, .address = "192.0.2.255"}));
  for (const char* address : {"", "host", "192.0.2", "0.0.0.0", "224.0.0.1", "fd00::1"})
    CHECK_FALSE(validate(WakeOnLanSwitch{.mac = "02:00:5e:10:ab:01", .address = address}));
}

}  // namespace wattle::test
