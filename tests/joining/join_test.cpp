// `wattle host add`, `join` and `leave` with the real daemons, in pipelines as an operator types them.

#include <fmt/core.h>

#include "platform/transport/token.hpp"
#include "tests/cluster/site.hpp"

namespace wattle::test {
namespace {

namespace fs = std::filesystem;

struct Hosts {
  /// A script in the site's folder. `on HOST COMMAND…` stands for ssh, and `other` asks a second coordinator.
  [[nodiscard]] platform::Exit shell(const std::string& script) const {
    constexpr const char* prelude = R"(set -eo pipefail; cd "$1"; PATH=$2:$PATH
      export WATTLE_SOCKET=$1/wattle.sock
      on() { wattle "${@:2}" --config "$1.toml"; }
      other() { wattle --socket other.sock "$@"; }
    )";
    return must(platform::run(
        {.argv = {"bash", "-c", prelude + script, "bash", site->folder.path(), build_dir() / "bin"},
         .deadline = 3min}));
  }
  std::string ok(const std::string& script) const {
    const platform::Exit exit = shell(script);
    REQUIRE_MESSAGE(exit.succeeded(), script, "\n", exit.out, exit.err);
    return exit.out;
  }
  void fails(const std::string& script, std::string_view words, int code = 1) const {
    const platform::Exit exit = shell(script);
    CHECK_MESSAGE((exit.code == code && contains(exit.err, words)), script, "\n", exit.out, exit.err);
  }

  /// With no engine, and no token in its configuration.
  void configure(const std::string& name, const std::string& more = "") const {
    site->folder.write(name + ".toml",
                       fmt::format("state_dir = '{}'\nebpf = false\nhistory = false\n[host]\ncores = "
                                   "1\nmemory = '1GiB'\ncgroup_parent = '{}/{}'\n"
                                   "[engine]\nsocket = 'none.sock'\n{}",
                                   name, cgroup, name, more));
  }
  void start(const std::string& name, const std::string& more = "") const {
    configure(name, more);
    site->start_agent(name);
  }
  void until_logged(const std::string& name, const std::string& words) const {
    site->until(words, [&] { return contains(site->read(name + ".log"), words); });
  }
  void start_other_coordinator() const {
    site->lab("lab_start", {"other", build_dir() / "bin/wattle-coordinator", "--config",
                            site->folder.write("other.toml", ""), "--state-dir", site->folder / "other",
                            "--socket", site->folder / "other.sock", "--listen", "127.0.0.1:0"});
    site->until("it answers", [&] { return shell("other status").succeeded(); });
  }
  /// Saves the host's token with another address in it.
  void invite_to(const std::string& name, const platform::Address& address,
                 const std::vector<platform::Address>& fallbacks = {}) const {
    auto token = must(platform::parse_token(ok("wattle host add " + name)));
    token.coordinator = address;
    token.fallbacks = fallbacks;
    site->folder.write(name + ".token", to_text(token));
  }
  [[nodiscard]] platform::Address address() const {
    return must(platform::parse_address(site->field({"status"}, "/address")));
  }

  std::unique_ptr<Site> site = Site::open_bare();
  std::string cgroup = site ? site->lab("lab_cgroup") : "";
};

std::size_t count(std::string_view text, std::string_view part) {
  std::size_t found = 0;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++found;
  return found;
}

constexpr const char* changed = R"("changed": true)";
constexpr const char* unchanged = R"("changed": false)";

TEST_CASE_FIXTURE(Hosts, "a loop joins twenty hosts, and a second one changes nothing") {
  if (!site) return;
  site->start_coordinator();
  for (int number = 10; number < 30; ++number) start(fmt::format("n{}", number));
  const std::string loop = R"(for n in {10..29}; do
      wattle host add n$n --wol 02:00:5e:00:00:$n --wol-address 198.51.100.255 --allow-power-off |
        on n$n join --json --timeout 2m & joins+=($!)
    done
    for join in "${joins[@]}"; do wait $join; done)";
  CHECK(count(ok(loop), changed) == 20);
  CHECK(count(ok("wattle events"), "host.joined") == 20);

  const std::string state = R"(wattle events | grep -E 'host\.(invited|joined|switch_set|consent)'
    stat -c '%n %i %y' n??/{identity,join}*; cat n??.log | grep -c 'connected to')";
  const std::string before = ok(state);
  CHECK(count(ok(loop), unchanged) == 20);
  CHECK(contains(ok("wattle host add n10 --json --allow-power-off"), unchanged));
  CHECK(ok(state) == before);
  CHECK(contains(ok("wattle host add n10 --json --wol 02:00:5e:00:01:10 --wol-address 198.51.100.255"),
                 changed));
}

TEST_CASE_FIXTURE(Hosts, "a token outlasts a second `host add`, and waits in an image for its agent") {
  if (!site) return;
  site->start_coordinator();
  configure("a");
  ok("wattle host add a > saved");
  site->lab("lab_stop", {"coordinator"});
  site->start_coordinator();
  CHECK(ok("wattle host add a") == site->read("saved"));
  CHECK(count(ok("wattle events"), "host.invited") == 1);

  fails("on a join saved --timeout 100ms", "systemctl start wattle-agent");
  CHECK(contains(ok("on a leave --json"), changed));
  CHECK(contains(ok("on a join saved --no-wait --json"), changed));
  CHECK(contains(ok("on a join saved --no-wait --json"), unchanged));
  CHECK(ok("stat -c %a a a/join.request") == "700\n600\n");
  site->start_agent("a");
  site->until("it has joined", [&] { return contains(site->read("a/join.answer"), "done"); });
  CHECK(contains(ok("on a join saved --json"), unchanged));
  CHECK(!contains(site->read("a.log"), trimmed(site->read("saved"))));

  site->lab("lab_stop", {"a"});
  CHECK(contains(ok("on a join saved"), "its agent does not run"));
  fails("on a leave", "--force");
  site->folder.write("a/hands-off", "");
  CHECK(contains(ok("on a leave --force --json"), changed));
  CHECK(!fs::exists(site->folder / "a/hands-off"));
  CHECK(contains(ok("on a leave --json"), unchanged));
}

TEST_CASE_FIXTURE(Hosts, "what is no token is refused, and never shown") {
  if (!site) return;
  site->start_coordinator();
  configure("a");
  const std::string token(trimmed(ok("wattle host add a | tee token")));
  fails("on a join " + token, "not taken as an argument", 2);
  CHECK(!contains(shell("on a join " + token).err, token));
  fails("head -c 100 token | on a join", "cut short", 2);
  fails("on a join < /dev/null", "it is empty", 2);
  fails("on a join < /dev/zero", "too much", 2);
  fails("on a join token --coordinator head", "not an address", 2);
  CHECK(!fs::exists(site->folder / "a"));
  fails(R"(mkdir -m 700 a; chmod o+x .; cp "$2/wattle" .
    setpriv --reuid 60001 --regid 60001 --clear-groups ./wattle join --state-dir a < token)",
        "sudo");
}

TEST_CASE_FIXTURE(Hosts, "a join that is refused leaves the host's membership as it was") {
  if (!site) return;
  start_other_coordinator();
  site->start_coordinator();
  start("a");
  configure("b");
  site->folder.write("sys/class/dmi/id/product_uuid", "4c4c4544-0042-3510-8052-b4c04f564433\n");
  site->lab("lab_start", Words{"b"} + site->agent_command("b") + Words{"--sysfs", site->folder / "sys"});
  ok("wattle host add a | tee used | on a join");
  const std::string identity = site->read("a/identity");

  fails("wattle host add b | on a join", "this machine is a already");
  fails("other host add a | on a join", "in another cluster");
  fails("wattle host add a | on b join", "--rejoin");
  fails("on b join used", "used already");
  fails("wattle host add a --rejoin | tee old | on b join", "other hardware is reporting");
  fails("wattle host add a --rejoin > new; on a join old", "replaced");
  CHECK(site->read("a/identity") == identity);
  CHECK(count(site->read("a.log"), "connected to") == 1);
  CHECK(contains(ok("wattle host add a | on a join --json"), unchanged));

  ok("on a join new");
  CHECK(site->read("a/identity") != identity);
  // That coordinator started earlier, so its orders have a lower epoch. It must be obeyed all the same.
  ok("other policy set hosts.heartbeat 100ms; other host add z | on a join --replace; other panic");
  site->until("its hands are off", [&] { return fs::exists(site->folder / "a/hands-off"); });
  fails("other host add z > member; other host remove z; on a join member", "the host was removed");
  CHECK(contains(ok("on a leave"), "wattle host remove z"));
  site->until("it acts again", [&] { return !fs::exists(site->folder / "a/hands-off"); });
}

TEST_CASE_FIXTURE(Hosts, "a reinstalled agent rejoins at once, though it counts its boots anew") {
  if (!site) return;
  site->start_coordinator();
  start("a");
  ok("wattle policy set hosts.heartbeat 1m; wattle host add a | on a join");
  site->lab("lab_stop", {"a"});
  ok("rm -r a");
  fails("wattle leave --state-dir a", "there is no folder", 2);
  start("a");
  ok("wattle host add a --rejoin | on a join --timeout 20s");
  CHECK(count(ok("wattle events"), "host.rejoined") == 1);
}

TEST_CASE_FIXTURE(Hosts, "an address that leads nowhere is named, and one that works is kept") {
  if (!site) return;
  site->start_coordinator();
  start("a");
  // The coordinator listens on 127.0.0.1 alone.
  const platform::Address closed{"127.0.1.1", address().port};
  invite_to("a", closed);
  ok("on a join a.token --no-wait");
  until_logged("a", to_text(closed) + " has that port closed");
  CHECK(contains(site->read("a/join.answer"), "--coordinator"));
  ok("on a join a.token --coordinator " + to_text(address()));
  site->lab("lab_stop", {"a"});
  site->start_agent("a");
  site->until("it is back", [&] { return count(site->read("a.log"), "connected to 127.0.0.1") == 2; });
  CHECK(contains(ok("on a join a.token --json"), unchanged));

  const std::string moved = fmt::format("on a join a.token --json --coordinator localhost:{}", closed.port);
  CHECK(contains(ok(moved), changed));
  CHECK(contains(ok(moved), unchanged));
  CHECK(contains(site->read("a.log"), "connected to localhost"));
}

TEST_CASE_FIXTURE(Hosts, "doctor and join look for the coordinator where the agent does") {
  if (!site) return;
  const auto doctor_says = [&](const std::string& status, const std::string& words) {
    const std::string line = shell("on a doctor | grep -E '^[a-z]+ +cluster '").out;
    CHECK_MESSAGE((line.starts_with(status) && contains(line, words)), line);
  };
  site->start_coordinator();
  start("a");
  doctor_says("ok", "in no cluster");
  ok("wattle host add a | tee token | on a join");
  doctor_says("ok", "knows this host as a");

  const std::string open = to_text(address());
  const std::string closed = to_text(platform::Address{"127.0.1.1", address().port});
  site->lab("lab_stop", {"a"});
  configure("a", fmt::format("[cluster]\ncoordinators = ['{}']\n", closed));
  fails("on a join token --timeout 100ms", closed + " has that port closed");
  configure("a", fmt::format("[cluster]\ncoordinators = ['{}', '{}']\n", closed, open));
  doctor_says("failure", open + " knows this host as a, but its agent does not run");

  start("a");
  site->lab("lab_stop", {"coordinator"});
  doctor_says("failure", "cannot reach the coordinator");
}

TEST_CASE_FIXTURE(Hosts, "a host joins a coordinator whose name it cannot resolve") {
  if (!site) return;
  configure("a");
  // A network of its own, with no name server.
  site->folder.write("alone.sh", R"(hostname unheard-of; ip link set lo up
    ip link add near type veth peer name far; ip address add 192.0.2.7/24 dev near; ip link set near up
    trap 'kill $(jobs -p); wait' EXIT
    wattle-coordinator --config /dev/null --state-dir coordinator --socket "$WATTLE_SOCKET" &
    wattle-agent --config a.toml &
    for _ in {1..600}; do wattle status > /dev/null 2>&1 && break; sleep 0.1; done
    wattle host add a | wattle join --config a.toml)");
  const platform::Exit exit = shell("unshare --net --uts bash -eo pipefail alone.sh");
  CHECK_MESSAGE(contains(exit.out, "has joined the cluster at 192.0.2.7:7420 as a"), exit.out, exit.err);
}

TEST_CASE_FIXTURE(Hosts, "a token in the configuration works, and never undoes `wattle join`") {
  if (!site) return;
  site->start_coordinator();
  invite_to("a", address());
  const std::string cluster = "[cluster]\ntoken_file = 'a.token'\n";
  start("a", cluster);
  until_logged("a", "as a\n");
  CHECK(contains(ok("wattle host add a | on a join --json"), unchanged));

  // It is still good, and would make the host another at its next start.
  ok("wattle host add stale > a.token; wattle host add b | on a join --replace");
  site->lab("lab_stop", {"a"});
  site->start_agent("a");
  site->until("it is back", [&] { return count(site->read("a.log"), "as b\n") == 2; });
  ok("on a leave");
  ok("wattle host add c > a.token");
  until_logged("a", "as c\n");
  CHECK(site->field({"explain", "stale"}, "/state") == "invited");
}

TEST_CASE_FIXTURE(Hosts, "a host keeps its task through a new key, and does not leave under it") {
  if (!site) return;
  site->start_coordinator();
  site->configure_agent("a", {.socket = site->lab("lab_engine_start")}, "");
  site->start_agent("a");
  ok("wattle host add a | on a join");
  const std::string id =
      site->ok(site->run("until test -e /shared/go; do sleep 0.1; done; echo whole", {"--detach"}));
  site->until("it runs", [&] { return site->job(id) == "running"; });
  fails("on a leave", "it runs 1 of the cluster's tasks");
  fails("wattle host add b | on a join --replace", "it runs 1 of the cluster's tasks");
  ok("wattle host add a --rejoin | on a join; touch shared/go");
  CHECK(site->wattle({"wait", id}).succeeded());
  CHECK(site->ok({"logs", id}) == "whole");
  ok("on a leave");
}

}  // namespace
}  // namespace wattle::test
