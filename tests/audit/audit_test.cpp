// `wattle audit` and `wattle top`, on real containers.

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <thread>

#include "agent/host/cgroups/mounts.hpp"
#include "agent/host/machine.hpp"
#include "core/text.hpp"
#include "platform/clock.hpp"
#include "platform/files.hpp"
#include "tests/cluster/site.hpp"
#include "tests/sensors/powercap.hpp"

namespace wattle::test {
namespace {

using doctest::Approx;
using nlohmann::json;

const std::string image = "localhost/wattle-demo";

platform::Exit wattle(const Words& arguments) {
  return must(platform::run(
      {.argv = Words{build_dir() / "bin/wattle"} + arguments, .deadline = 3min, .most_output = 8_MiB}));
}

json last_line_of(const platform::Exit& exit) {
  REQUIRE_MESSAGE(exit.succeeded(), exit.out, exit.err);
  return json::parse(exit.out.substr(exit.out.rfind("\n{") + 1));
}

json entry(const json& list, const char* key, const std::string& value) {
  const auto found = std::ranges::find_if(list, [&](const json& each) { return each.at(key) == value; });
  REQUIRE_MESSAGE(found != list.end(), value, " is not in ", list.dump());
  return *found;
}

void check_that_it_adds_up(const json& audit) {
  double containers = 0;
  for (const json& container : audit.at("containers")) containers += container.at("joules").get<double>();
  CHECK(containers == Approx(audit.at("containers_joules").get<double>()).epsilon(1e-9));
  CHECK(containers + audit.at("system_joules").get<double>() + audit.at("idle_joules").get<double>() ==
        Approx(audit.at("total_joules").get<double>()).epsilon(1e-9));
}

/// A package that draws 20 W, and 15 W more for each of this machine's cores that is really busy.
class LiveRapl {
 public:
  LiveRapl() {
    tree_.add("intel-rapl:0", "package-0", 0);
    thread_ = std::jthread([this](const std::stop_token& stop) {
      const std::filesystem::path counter = tree_.root / (Powercap::folder("intel-rapl:0") + "/energy_uj");
      const Time start = platform::now();
      const CoreSeconds before = *agent::machine_cpu_time("/proc");
      for (; !stop.stop_requested(); std::this_thread::sleep_for(10ms)) {
        const double joules = 20 * to_seconds(platform::now() - start) +
                              15 * (*agent::machine_cpu_time("/proc") - before).value;
        std::filesystem::rename(tree_.root.write("next", fmt::format("{:.0f}\n", joules * 1e6)), counter);
      }
    });
  }
  [[nodiscard]] std::string sysfs() const { return tree_.root / "sys"; }

 private:
  Powercap tree_;
  std::jthread thread_;
};

struct Host {
  [[nodiscard]] std::string podman() const {
    return fmt::format("{} lab_podman {}", (source_dir() / "scripts/lib/lab.sh").string(),
                       site->folder.path().string());
  }
  [[nodiscard]] std::string socket() const { return site->folder / "engine/podman.sock"; }
  [[nodiscard]] std::string parent() const { return site->lab("lab_cgroup", {"host"}); }
  /// Returns its group.
  [[nodiscard]] std::string start(const std::string& name, const Words& flags) const {
    return parent() + "/libpod-" +
           site->lab("lab_podman", Words{"run", "-d", "--name", name, "--cgroup-parent", parent()} + flags +
                                       Words{image, "burn", "600"});
  }

  std::unique_ptr<Site> site = Site::open();
};

double cpu_seconds_of(const std::string& group) {
  return agent::CpuCounters(must(agent::find_cgroup_mounts()), {group, group}).read().value().cpu.value;
}

}  // namespace

TEST_CASE("two real containers share measured energy as they share CPU time, and top shows their limits") {
  const Host host;
  if (!host.site) return;
  const std::string light =
      host.start("light", {"--cpus", "0.1", "--label", "com.docker.compose.project=shop"});
  const std::string heavy =
      host.start("heavy", {"--cpus", "0.3", "--label", "com.docker.compose.project=shop"});
  const LiveRapl rapl;
  const Words here{"--engine", host.socket(), "--sysfs", rapl.sysfs()};

  const json frame = last_line_of(wattle(Words{"top", "--json", "--count", "1", "--interval", "2s"} + here));
  const json shown = entry(frame.at("containers"), "name", "light");
  CHECK(shown.at("limit_cores") == 0.1);
  CHECK(shown.at("throttled_ratio").get<double>() > 0.5);
  CHECK(shown.at("image") == image + ":latest");

  // They run only while the audit does, so that their own counters cover the same time.
  host.site->lab("lab_podman", {"pause", "light", "heavy"});
  const double light_before = cpu_seconds_of(light);
  const double heavy_before = cpu_seconds_of(heavy);
  const json audit = last_line_of(wattle(
      Words{"audit", "--json", "--by", "project"} + here +
      Words{"--", "sh", "-c",
            fmt::format("{0} unpause light heavy && sleep 5 && {0} pause light heavy", host.podman())}));
  const double cpu_ratio = (cpu_seconds_of(heavy) - heavy_before) / (cpu_seconds_of(light) - light_before);
  const double light_joules = entry(audit.at("containers"), "name", "light").at("joules");
  const double heavy_joules = entry(audit.at("containers"), "name", "heavy").at("joules");
  MESSAGE("energy ratio ", heavy_joules / light_joules, ", CPU-time ratio ", cpu_ratio);
  CHECK(cpu_ratio > 2);
  CHECK(heavy_joules / light_joules / cpu_ratio == Approx(1).epsilon(0.02).scale(0));
  CHECK((audit.at("source") == "rapl" && audit.at("scope") == "cpu"));
  CHECK(entry(audit.at("groups"), "key", "shop").at("joules").get<double>() ==
        Approx(light_joules + heavy_joules));
  check_that_it_adds_up(audit);
  host.site->lab("lab_podman", {"unpause", "light", "heavy"});

  const json plugged =
      json::parse(wattle(Words{"audit", "--json", "-d", "1s", "--config",
                               host.site->folder.write("plug.toml", "meter.command = ['echo', '500']")} +
                         here)
                      .out);
  CHECK((plugged.at("scope") == "host" && plugged.at("watts").get<double>() == Approx(500)));
  CHECK((plugged.at("rapl_joules") > 10 && plugged.at("rapl_joules") < plugged.at("total_joules")));

  const auto unnamed = wattle(
      {"audit", "--duration", "300ms", "--source", "model", "--engine", host.site->folder / "no.sock"});
  CHECK_MESSAGE((contains(unnamed.out, "\nheavy ") && contains(unnamed.out, "no engine tells")), unnamed.out);
}

TEST_CASE("containers that live for a tenth of a second are billed by name, with eBPF and without") {
  const Host host;
  if (!host.site) return;
  for (const bool ebpf : {true, false}) {
    CAPTURE(ebpf);
    const json audit = last_line_of(wattle(
        {"audit", "--json", "--source", "model", "--engine", host.socket(), "--config",
         host.site->folder.write("agent.toml", fmt::format("ebpf = {}\n", ebpf)), "--", "sh", "-c",
         fmt::format("for n in 1 2 3; do {} run --rm --name brief-$n --cgroup-parent {} {} burn 0.1; done",
                     host.podman(), host.parent(), image)}));
    for (const char* name : {"brief-1", "brief-2", "brief-3"}) {
      const json brief = entry(audit.at("containers"), "name", name);
      // The runtime's own start-up is in the group too.
      CHECK_MESSAGE((brief.at("cpu_seconds") > 0.09 && brief.at("cpu_seconds") < 0.25), brief.dump());
      CHECK(brief.at("joules").get<double>() == Approx(5 * brief.at("cpu_seconds").get<double>()));
    }
    check_that_it_adds_up(audit);
  }
}

TEST_CASE("top shows a cluster in a pipe and on a terminal, and outlasts its coordinator") {
  const auto site = Site::open();
  if (!site) return;
  const std::string program = build_dir() / "bin/wattle";
  const std::string socket = site->folder / "wattle.sock";
  CHECK(site->wattle({"top"}).code == 1);
  site->start_coordinator();
  site->add_host("ash");
  site->ok(site->run("burn 600", {"--detach", "--max-cpus", "0.1"}));
  site->until("it runs", [&] { return site->job("1") == "running"; });

  const auto local =
      must(platform::run({.argv = {"env", "WATTLE_SOCKET=" + socket, program, "top", "-n", "1", "-i", "200ms",
                                   "--source", "model", "--engine", site->folder / "no.sock"}}));
  CHECK((contains(local.out, "cores busy") && contains(local.err, "top --cluster")));

  site->lab("lab_start", {"top", program, "--socket", socket, "top", "--json", "--interval", "200ms"});
  const auto last_frame = [&] {
    const std::string log = site->read("top.log");
    const auto lines = split(log, '\n');
    return json::parse(lines.size() > 1 ? lines[lines.size() - 2] : "", nullptr, false);
  };
  const auto shows_rates = [&] {
    const json frame = last_frame();
    const json::json_pointer task("/tasks/0");
    return frame.contains(task) && frame[task].at("watts") > 0 && frame.at("hosts").at(0).at("watts") > 0 &&
           frame[task].at("cores_used").get<double>() == Approx(0.1).epsilon(0.03);
  };
  site->until("top has rates", shows_rates);
  site->lab("lab_stop", {"coordinator"});
  site->until("top misses the coordinator", [&] { return last_frame().contains("error"); });
  site->start_coordinator();
  site->until("top has rates again", shows_rates);

  const auto screen = must(platform::run(
      {.argv = {"sh", "-c", R"((sleep 1; printf q) | TERM=xterm script -qec "$0 --socket $1 top" /dev/null)",
                program, socket}}));
  CHECK_MESSAGE(
      (screen.succeeded() && contains(screen.out, "Hosts: 1 on") && contains(screen.out, "\x1b[?1049l")),
      screen.out);
}

TEST_CASE("a command keeps its streams and its exit code, and its CPU time is priced") {
  const TempDir folder;
  const Words audit{"audit", "--source", "model", "--engine", folder / "no.sock"};
  const auto exit = wattle(audit + Words{"--", "sh", "-c", "echo out; exit 7"});
  CHECK(exit.code == 7);
  CHECK(exit.out == "out\n");
  CHECK(contains(exit.err, "total, whole host"));
  CHECK(wattle(audit + Words{"--", "sh", "-c", "kill -TERM $$"}).code == 143);
  CHECK(wattle(audit + Words{"--", folder / "absent"}).code == 127);
  CHECK(contains(wattle(audit + Words{"5s"}).err, "--duration"));
  CHECK(wattle(audit + Words{"--json", "--", "printf", "abc"}).out.starts_with("abc\n{"));
  CHECK(wattle(audit + Words{"--", folder.write("plain", "")}).code == 126);

  const auto quiet = wattle(audit + Words{"--json", "-o", folder / "out.json", "--", "awk",
                                          "BEGIN { for (i = 0; i < 5e6; ++i) {} }"});
  CHECK((quiet.succeeded() && quiet.out.empty() && quiet.err.empty()));
  const json command = json::parse(must(platform::read_file(folder / "out.json"))).at("command");
  CHECK(command.at("cpu_seconds") > 0.02);
  CHECK(command.at("joules").get<double>() ==
        Approx(5 * command.at("cpu_seconds").get<double>()).epsilon(0.1));
}

TEST_CASE("with a meter that cannot be read, energy is absent and the audit fails with the cure") {
  const TempDir empty;
  const auto exit = wattle({"audit", "--json", "-d", "200ms", "--source", "rapl", "--sysfs", empty.path(),
                            "--engine", empty / "no.sock"});
  CHECK(exit.code == 1);
  const json audit = json::parse(exit.out);
  CHECK(audit.at("total_joules").is_null());
  CHECK(contains(audit.at("warnings").dump(), "intel_rapl_msr"));
}

TEST_CASE("a meter that the configuration describes is used in a confined share too") {
  const TempDir folder;
  const auto config = folder.write(
      "agent.toml",
      "meter.command = ['echo', '500']\n[host]\ncgroup_parent = '/absent'\ncores = 0.5\nmemory = '1GiB'");
  CHECK(json::parse(wattle({"audit", "--json", "-d", "200ms", "--config", config}).out).at("source") ==
        "command");
}

TEST_CASE("bad flags are refused before anything is measured") {
  for (const Words& flags :
       {Words{"audit", "--by", "colour"}, Words{"audit", "--by", "label"}, Words{"audit", "-d", "0s"},
        Words{"audit", "-d", "1s", "--", "true"}, Words{"audit", "--source", "psu"},
        Words{"audit", "--sysfs", "/absent"}, Words{"audit", "-o", "/absent/file"},
        Words{"top", "-i", "soon"}, Words{"top", "--cluster", "--source", "rapl"}})
    CHECK_MESSAGE(wattle(flags).code == 2, flags.at(1));
}

}  // namespace wattle::test
