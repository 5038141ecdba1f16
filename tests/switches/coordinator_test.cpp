#include <netinet/in.h>
#include <sys/socket.h>

#include <array>

#include "coordinator/daemon/inventory_keeper.hpp"
#include "coordinator/daemon/switches.hpp"
#include "platform/clock.hpp"
#include "platform/files.hpp"
#include "platform/poll.hpp"
#include "tests/switches/failure.hpp"
#include "tests/switches/fake_bmc.hpp"

namespace wattle::test {
namespace {

using namespace coordinator;
using platform::Fd;

void await(int fd) {
  std::array watches{platform::Watch{.fd = fd}};
  platform::poll(watches, platform::now() + 1min);
  REQUIRE(watches[0].readable);
}

/// Takes connections, and says nothing until it goes.
struct HungBmcs {
  HungBmcs() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    REQUIRE(bind(listener.get(), reinterpret_cast<sockaddr*>(&address), size) == 0);
    REQUIRE(listen(listener.get(), 512) == 0);
    getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size);
    url = "https://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
  }

  void accept_callers(std::size_t count) {
    while (callers.size() < count) {
      await(listener.get());
      callers.emplace_back(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    }
  }

  Fd listener{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  std::vector<Fd> callers;
  std::string url;
};

TEST_CASE("a BMC answers while a hundred others hang") {
  constexpr std::uint32_t hung = 100;
  FakeBmc live;
  platform::Mailbox mailbox;
  Switches switches({}, mailbox);
  std::vector<std::string> results;
  const auto switch_on = [&](std::uint32_t host, const RedfishSwitch& settings) {
    switches.run(SwitchOn{HostId(host), settings}, "a",
                 [&](const Result<>& result) { results.push_back(why_not(result)); });
  };
  const auto await_results = [&](std::size_t count) {
    for (; results.size() < count; mailbox.deliver()) await(mailbox.fd());
  };
  {
    HungBmcs dead;
    const RedfishSwitch sound = live.settings();
    RedfishSwitch settings = sound;
    settings.url = dead.url;
    for (std::uint32_t host = 0; host < hung; ++host) switch_on(host, settings);
    dead.accept_callers(hung);
    switch_on(hung, sound);
    await_results(1);
    CHECK(results == std::vector<std::string>{"it succeeded"});
  }
  await_results(hung + 1);
  CHECK(contains(results.back(), "no answer from"));
}

TEST_CASE("a host whose commands have left the file is no longer switched off") {
  Coordinator logic = must(Coordinator::create({}, {}, platform::now()));
  const std::map<std::string, CommandSwitch> hosts{{"whole", {.name = "both", .reads_state = true}},
                                                   {"gained", {.name = "both", .argument = "2"}},
                                                   {"lost", {.name = "only-on", .reads_state = true}},
                                                   {"gone", {.name = "other"}}};
  HostCommands commands = logic.hosts("root", platform::now());
  for (const auto& [name, chosen] : hosts)
    must(commands.change_power(must(commands.invite(name, "key", false)),
                               {.power_switch = chosen, .consent = true}));

  platform::Mailbox mailbox;
  const Switches switches({{"both", {.on = {"true"}, .status = {"true"}}}, {"only-on", {.on = {"true"}}}},
                          mailbox);
  switches.guard_against_lost_switches(logic, platform::now());
  for (const Host& host : logic.cluster().hosts)
    CHECK(host.record.power.consent == (hosts.at(host.name()).name == "both"));
}

struct Keeping {
  void settle(InventoryKeeper& keeper, Time now) {
    keeper.advance(now);
    await(mailbox.fd());
    mailbox.deliver();
  }
  [[nodiscard]] std::string text(const char* ending = "") const {
    return platform::read_file(file.native() + ending).value_or("");
  }

  TempDir dir;
  std::filesystem::path file = dir / "state/inventory.toml";
  platform::Mailbox mailbox;
  Time start = platform::now();
};

TEST_CASE_FIXTURE(Keeping, "the inventory follows the hosts, and a failed write is tried again") {
  InventoryKeeper keeper(file, {}, mailbox);
  HostRecord host{.name = "node1"};
  keeper.note(host);
  settle(keeper, start);
  CHECK_FALSE(keeper.is_current());
  std::filesystem::create_directory(dir / "state");
  settle(keeper, start + 1min);
  CHECK(contains(text(), "node1"));

  host.drained = true;
  keeper.note(host);
  CHECK(keeper.is_current());
  host.removed = true;
  keeper.note(host);
  settle(keeper, start + 1min);
  CHECK(!contains(text(), "node1"));
}

TEST_CASE_FIXTURE(Keeping, "a coordinator that has lost its store does not wipe the inventory") {
  dir.write("state/inventory.toml", "the hosts that are off");
  InventoryKeeper keeper(file, {}, mailbox);
  CHECK(keeper.is_current());
  for (const std::uint32_t id : {0, 1}) {
    keeper.note({.id = HostId(id), .name = "new" + std::to_string(id)});
    settle(keeper, start);
  }
  CHECK(contains(text(), "new1"));
  CHECK(text(".old") == "the hosts that are off");
}

}  // namespace
}  // namespace wattle::test
