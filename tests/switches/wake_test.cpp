#include <fmt/core.h>

#include "platform/clock.hpp"
#include "platform/process.hpp"
#include "platform/switches/inventory.hpp"
#include "tests/switches/failure.hpp"
#include "tests/switches/fake_bmc.hpp"

namespace wattle::test {
namespace {

using namespace platform;

Result<Inventory> inventory_in(const std::string& text) {
  return read_inventory(must(TomlFile::parse(text, "hosts.toml")), "/etc/site/hosts.toml");
}

/// A power strip whose sockets are files. The one called "dead" takes commands and stays off.
struct Strip {
  [[nodiscard]] Exit wattle(std::vector<std::string> words) const {
    words.insert(words.begin(), {build_dir() / "bin/wattle", "--socket", dir / "none.sock"});
    return must(run({.argv = words, .deadline = 2min}));
  }

  [[nodiscard]] Exit wake(const std::string& hosts, std::vector<std::string> words) const {
    const auto file = dir.write("inventory.toml", fmt::format(R"(
[[switch]]
name = "strip"
on = ["sh", "-c", '[ "$WATTLE_HOST" = dead ] || touch "$0/$WATTLE_HOST"', '{0}']
status = ["sh", "-c", '[ -e "$0/$WATTLE_HOST" ] && echo on || echo off', '{0}']
[[switch]]
name = "blind"
on = ["true"]
[[switch]]
name = "after-b"
on = ["sh", "-c", 'until [ -e "$0/b" ]; do sleep 0.05; done', '{0}']
{1})",
                                                              dir.path().string(), hosts));
    words.insert(words.begin(), {"wake", "--inventory", file});
    return wattle(words);
  }

  static std::string host(const char* name, const char* by = "strip") {
    return fmt::format("[[host]]\nname = '{}'\nswitch = '{}'\n", name, by);
  }
  [[nodiscard]] bool is_on(const char* name) const { return std::filesystem::exists(dir / name); }

  TempDir dir;
};

TEST_CASE("an inventory reads back as it was written") {
  const Inventory inventory{
      .hosts = {{"a", IpmiSwitch{"fd00::1", 624, "o'\"brien", "/etc/p\\w", 3}},
                {"b", RedfishSwitch{"https://b.invalid", "root", "/p", "1", "/ca.pem", ""}},
                {"c", WakeOnLanSwitch{"02:00:5e:10:ab:01", "192.0.2.255", 7}},
                {"d", CommandSwitch{"strip", "3\"\nswitch = \"x", true}},
                {"e", {}}},
      .site = {{"strip", {.on = {"/bin/strip", "a b"}, .status = {"strip"}, .timeout = 1500ms}}}};
  CHECK(must(inventory_in(to_toml(inventory))) == inventory);
}

TEST_CASE("an inventory can be written by hand") {
  const Inventory inventory = must(inventory_in(
      "\xEF\xBB\xBF[[host]]\r\nname = 'a'\r\nipmi = 'a.invalid'\r\nuser = 'u'\r\npassword_file = 'p'\r\n"
      "[[host]]\r\nname = 'b'\r\nswitch = 'strip'\r\nargument = 3"));
  CHECK(inventory.hosts ==
        std::vector<Inventory::Host>{{"a", IpmiSwitch{"a.invalid", 623, "u", "/etc/site/p"}},
                                     {"b", CommandSwitch{"strip", "3"}}});
  CHECK(contains(why_not(inventory_in("version = 2\nnovel = true")), "newer wattle"));
  const std::string faults = why_not(inventory_in(
      "[[host]]\nname = 'a'\nwol = 'x'\nswitch = 'y'\n[[host]]\nname = 'a'\npassword = 'hunter'"));
  for (const char* part : {":4: host.switch: wol is its switch", ":6: host.name: another", ":7: unknown key"})
    CHECK_MESSAGE(contains(faults, part), faults);
  CHECK(!contains(faults, "hunter"));
}

TEST_CASE_FIXTURE(Strip, "wake --all wakes each host that it can, none waiting for another") {
  const FakeBmc bmc;
  const std::string broken = host("dead") + host("lost", "gone") + "[[host]]\nname = 'none'\n";
  const std::string by_redfish =
      fmt::format("[[host]]\nname = 'r'\nredfish = '{}'\nuser = 'wattle'\npassword_file = '{}'\npin = '{}'\n",
                  bmc.server.origin(), (bmc.dir / "password").string(), bmc.server.fingerprint());
  const Exit exit =
      wake(host("a", "after-b") + broken + host("b") + by_redfish, {"--all", "--timeout", "0s"});
  CHECK(exit.code == 1);
  for (const char* line : {"a     sent     its switch has no status", "b     on\n", "r     on\n",
                           "none  skipped", "dead  failed   its switch still says \"off\"",
                           "lost  failed   there is no switch", "2 on, 1 sent unverified, 2 failed\n"})
    CHECK_MESSAGE(contains(exit.out, line), exit.out);
  CHECK(exit.err.empty());
  CHECK(bmc.posts.size() == 1);
  CHECK(contains(wattle({"check", dir / "inventory.toml"}).err, "warning: host lost: there is no switch"));
}

TEST_CASE_FIXTURE(Strip, "wake takes names, and wakes nothing on bad input") {
  const std::string hosts = host("node1") + host("node2") + "[[host]]\nname = 'none'\n";
  for (const std::vector<std::string>& words :
       {std::vector<std::string>{}, {"--all", "node1"}, {"node1", "nod2"}, {"--all", "--stagger", "soon"}})
    CHECK(wake(hosts, words).code == 2);
  CHECK(contains(wake("", {"--all"}).err, "lists no host"));
  CHECK(!is_on("node1"));

  const Exit exit = wake(hosts, {"--json", "node2"});
  CHECK(exit.code == 0);
  CHECK((contains(exit.out, R"("result": "on")") && contains(exit.out, R"("coordinator_up": false)")));
  CHECK((is_on("node2") && !is_on("node1")));
  CHECK(wake(hosts, {"none"}).code == 1);
}

TEST_CASE_FIXTURE(Strip, "wake spreads hosts out, and says when Wake-on-LAN cannot reach one") {
  const Time start = now();
  const Exit exit =
      wake(host("a", "blind") + "[[host]]\nname = 'w'\nwol = '02:00:5e:10:ab:01'\naddress = '127.0.0.1'",
           {"--all", "--stagger", "400ms"});
  CHECK(now() - start >= 400ms);
  CHECK(contains(exit.out, "not on the segment of 127.0.0.1"));
}

}  // namespace
}  // namespace wattle::test
