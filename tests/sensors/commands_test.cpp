#include <nlohmann/json.hpp>

#include <algorithm>

#include "cli/sensors/checks.hpp"
#include "core/text.hpp"
#include "platform/process.hpp"
#include "tests/sensors/powercap.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {
namespace {

using Json = nlohmann::json;
using platform::Exit;
using Words = std::vector<std::string>;

struct Host : Powercap {
  std::string config = "[meter]\n";
  std::string engine = root / "no.sock";

  Host() {
    root.write("proc/cpuinfo", "vendor_id\t: GenuineIntel\n");
    std::filesystem::create_directory(root / "sys");
  }

  [[nodiscard]] Exit wattle(Words words) const {
    words.insert(words.begin(), build_dir() / "bin/wattle");
    words.insert(words.end(), {"--sysfs", root / "sys", "--procfs", root / "proc", "--engine", engine,
                               "--config", root.write("agent.toml", config)});
    return must(platform::run({.argv = words}));
  }

  /// The first finding of this check, as "status: finding; fix".
  [[nodiscard]] std::string finding(const std::string& name, int exit_code) const {
    const Exit exit = wattle({"doctor", "--json", "--state-dir", root / "state"});
    CHECK_MESSAGE(exit.code == exit_code, exit.out);
    const Json answer = Json::parse(exit.out);
    for (const Json& check : answer.at("checks"))
      if (check.at("check") == name)
        return check.at("status").get<std::string>() + ": " + check.at("finding").get<std::string>() + "; " +
               check.at("fix").dump();
    return "";
  }
};

Exit lab(Words call) {
  call.insert(call.begin(), source_dir() / "scripts/lib/lab.sh");
  return platform::run({.argv = call, .deadline = 2min}).value_or(Exit{.code = -1});
}

}  // namespace

TEST_CASE("sensors lists each zone of a snapshot once") {
  const Host host;
  host.add("intel-rapl:0", "package-0");
  host.add("intel-rapl:0:0", "core");
  host.add("intel-rapl:0:1", "dram");
  host.add("intel-rapl:1", "psys");
  host.add("intel-rapl-mmio:0", "package-0");
  const Exit exit = host.wattle({"sensors", "--json"});
  REQUIRE(exit.succeeded());
  const Json answer = Json::parse(exit.out);
  CHECK(answer.at("source") == "rapl");
  CHECK(answer.at("sensors").at(0).at("watts").is_null());
  std::string zones;
  for (const Json& zone : answer.at("zones")) {
    zones += (zone.at("counted").get<bool>() ? "+" : "-") + zone.at("name").get<std::string>() + " ";
    CHECK(std::filesystem::exists(zone.at("path").get<std::string>() + "/energy_uj"));
  }
  CHECK(zones == "+package-0 -core +dram -psys -package-0 ");
}

TEST_CASE("sensors says which is chosen, and why the others are not") {
  Host host;
  CHECK(contains(host.wattle({"sensors"}).out, "No sensor"));
  host.add("intel-rapl:0", "package-0");
  host.root.write("sys/class/hwmon/hwmon0/name", "amd\x1b[2Jgpu\n");
  host.root.write("sys/class/hwmon/hwmon0/power1_input", "31000000\n");
  host.config += "command = ['echo', '75.5']";
  const Json sensors = Json::parse(host.wattle({"sensors", "--json"}).out).at("sensors");
  REQUIRE(sensors.size() == 3);
  CHECK((sensors[0].at("chosen") == true && sensors[0].at("watts") == 75.5));
  CHECK((sensors[1].at("scope") == "part" && sensors[1].at("watts") == 31));
  CHECK(sensors[2].at("why_not") == "a meter of the whole host comes first");
  const std::string text = host.wattle({"sensors"}).out;
  CHECK((contains(text, "75.5") && !contains(text, "\x1b")));
}

TEST_CASE("doctor names the fix, and goes on after a faulty configuration") {
  Host host;
  CHECK(contains(host.finding("meter", 1), "modprobe intel_rapl_msr"));
  CHECK(host.finding("engine", 1).starts_with("failure: cannot use " + host.engine));
  host.config += "command = ['false']";
  CHECK(host.finding("meter", 1).starts_with("failure"));
  host.config = "[meter]\nsorce = 'rapl'";
  CHECK(contains(host.finding("config", 2), "agent.toml:2"));
  CHECK(contains(host.finding("psi", 2), "psi=1"));
  host.config = "power.wake_interface = 'lo'";
  CHECK(host.finding("wake-on-lan", 1).starts_with("failure"));
}

TEST_CASE("doctor tells which users may have their containers resized") {
  const TempDir tree;
  tree.write("cgroup.controllers", "cpuset cpu memory\n");
  tree.write("user.slice/user-1000.slice/user@1000.service/cgroup.controllers", "cpuset memory pids\n");
  tree.write("user.slice/user-1001.slice/user@1001.service/cgroup.controllers", "cpu memory pids\n");
  const cli::Findings findings = cli::check_cgroups({.v2 = true, .cpu = tree.path()});
  CHECK(std::ranges::count(findings, "rootless", &cli::Finding::check) == 2);
  for (const cli::Finding& finding : findings)
    CHECK(contains(finding.fix, "Delegate=cpu") == contains(finding.text, "user 1000"));
}

TEST_CASE("doctor holds a real engine's containers against the cgroups") {
  if (const Exit checked = lab({"lab_check"}); !checked.succeeded()) return skip_aloud(trimmed(checked.err));
  struct Lab {
    TempDir dir;
    ~Lab() { CHECK(lab({"lab_teardown", dir.path()}).succeeded()); }
  } const podman;
  const Exit started = lab({"lab_engine_start", podman.dir.path()});
  REQUIRE_MESSAGE(started.succeeded(), started.err);
  const std::string parent(trimmed(lab({"lab_cgroup", podman.dir.path()}).out));
  REQUIRE(lab({"lab_podman", podman.dir.path(), "run", "-d", "--name", "web", "--cgroup-parent", parent,
               "localhost/wattle-demo", "sleep", "600"})
              .succeeded());

  Host host;
  host.config = "host = { cores = 1, memory = '1g', cgroup_parent = '" + parent + "' }";
  CHECK(host.finding("containers", 1).starts_with("note: 1 of the 1"));
  host.engine = trimmed(started.out);
  CHECK(host.finding("containers", 0).starts_with("ok: 1 in the cgroups"));

  const cli::Findings blind =
      cli::check_engines({.engine = {.socket = host.engine}}, {.cpu = host.root / "sys"});
  CHECK(contains(blind.back().text, "no cgroup here to meter: web"));
}

}  // namespace wattle::test
