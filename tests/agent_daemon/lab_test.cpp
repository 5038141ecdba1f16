// The cases that need this machine's lab: a private Podman, in a cgroup of its own.

#include <fmt/core.h>
#include <unistd.h>

#include "platform/files.hpp"
#include "tests/agent_daemon/rig.hpp"

namespace wattle::test {
namespace {

namespace fs = std::filesystem;

class Lab {
 public:
  Lab() {
    if (const auto checked = run_program({script_, "lab_check"}); !checked.succeeded()) {
      why_not = checked.err.substr(0, checked.err.find('\n'));
      return;
    }
    engine = {.socket = call({"lab_engine_start", folder.path()}),
              .command = {script_, "lab_podman", folder.path()},
              .cgroup_parent = call({"lab_cgroup", folder.path(), "host"}),
              .agent = build_dir() / "bin/wattle-agent"};
  }
  ~Lab() { (void)platform::run({.argv = {script_, "lab_teardown", folder.path()}, .deadline = 5min}); }

  TempDir folder;
  TestEngine engine;
  std::string why_not;

 private:
  [[nodiscard]] std::string call(Words arguments) const {
    arguments.insert(arguments.begin(), script_);
    const auto exit = run_program(arguments);
    REQUIRE_MESSAGE(exit.succeeded(), exit.err);
    return exit.out.substr(0, exit.out.find('\n'));
  }

  std::string script_ = source_dir() / "scripts/lib/lab.sh";
};

Lab& lab() {
  static Lab the_lab;
  return the_lab;
}

platform::Exit run_agent(Words arguments) {
  arguments.insert(arguments.begin(), build_dir() / "bin/wattle-agent");
  return run_program(arguments);
}

bool is_installed(const std::string& program) {
  const bool found = platform::run({.argv = {program, "--version"}}).has_value();
  if (!found) skip_aloud(program + " is not installed");
  return found;
}

std::string fetch(const std::string& url) {
  return run_program({"busybox", "wget", "-Y", "off", "-qO-", url}).out;
}

}  // namespace

const TestEngine* test_engine() {
  if (lab().why_not.empty()) return &lab().engine;
  skip_aloud(lab().why_not);
  return nullptr;
}

TEST_CASE("a confined agent caps its group, meters strangers in it, and stays on for them") {
  if (test_engine() == nullptr) return;
  const std::string parent = test_engine()->cgroup_parent;
  const TempDir marks;
  AgentRig rig(*test_engine(), fmt::format(R"([power]
shutdown = "command"
shutdown_command = ["touch", '{}']
ignore_containers = ["harmless-*"])",
                                           (marks / "off").string()));
  CHECK(rig.report->facts.kernel_boot.empty());
  const bool v2 = fs::exists("/sys/fs/cgroup/cgroup.controllers");
  CHECK(must(platform::read_file(v2 ? "/sys/fs/cgroup" + parent + "/cpu.max"
                                    : "/sys/fs/cgroup/cpu" + parent + "/cpu.cfs_quota_us"))
            .starts_with("50000"));

  rig.run_foreign("neighbour", parent + "-2");
  rig.run_foreign("harmless-exporter", parent);
  rig.run_foreign("by-hand", parent);
  CHECK(rig.ask_to_shut_down() == "the container by-hand is running");
  rig.until("it is metered", [&] {
    return contains(rig.metrics(), "wattle_container_energy_joules_total{container=\"by-hand\"");
  });
  CHECK(!contains(rig.metrics(), "neighbour"));
  CHECK(!fs::exists(marks / "off"));

  rig.engine({"stop", "by-hand"});
  CHECK(rig.ask_to_shut_down().empty());
  rig.until("the command runs", [&] { return fs::exists(marks / "off"); });
}

TEST_CASE("a missing image is pulled, and one that the registry lacks fails its task") {
  if (test_engine() == nullptr || !is_installed("docker-registry")) return;
  AgentRig rig(*test_engine());
  const std::string registry = fmt::format("127.0.0.1:{}", free_port());
  const auto config = rig.folder.write(
      "registry.yml",
      fmt::format("version: 0.1\nstorage: {{filesystem: {{rootdirectory: {}}}}}\nhttp: {{addr: '{}'}}\n",
                  (rig.folder / "registry").string(), registry));
  const Child server({"docker-registry", "serve", config}, rig.folder / "registry.log");
  rig.until("the registry answers", [&] { return fetch("http://" + registry + "/v2/") == "{}"; });

  // Podman's service reads this file once, so it is started afresh.
  const std::string script = test_engine()->command.front();
  lab().folder.write("engine/registries.conf",
                     fmt::format("[[registry]]\nlocation = '{}'\ninsecure = true\n", registry));
  REQUIRE(run_program({script, "lab_stop", lab().folder.path(), "engine"}).succeeded());
  rig.until("the agent misses its engine", [&] { return contains(rig.report->not_ready, "podman.sock"); });
  rig.engine({"push", "--quiet", test_image, registry + "/pulled"});
  TaskSpec task = AgentRig::task({"echo", "pulled"});
  task.image = registry + "/pulled";
  const AttemptId present = rig.assign(task);
  task.image = registry + "/absent:1";
  const AttemptId absent = rig.assign(task);
  rig.until_phase(present, AttemptPhase::preparing);
  REQUIRE(run_program({script, "lab_engine_start", lab().folder.path()}).succeeded());

  CHECK(rig.until_phase(present, AttemptPhase::ended).outcome->succeeded());
  CHECK(rig.output(present) == "pulled\n");
  const Outcome failed = *rig.until_phase(absent, AttemptPhase::ended).outcome;
  CHECK(failed.ending == Ending::not_started);
  CHECK_MESSAGE(contains(failed.detail, "manifest unknown"), failed.detail);
}

TEST_CASE("a task over its memory limit is reported as such") {
  if (test_engine() == nullptr) return;
  AgentRig rig(*test_engine());
  const AttemptId attempt = rig.assign_command(
      {"sh", "-c",
       "until test -e /tmp/go; do sleep 0.2; done; exec dd if=/dev/zero of=/dev/null bs=200M count=1"});
  rig.until_phase(attempt, AttemptPhase::running);
  rig.engine({"cp", rig.folder.write("go", ""), AgentRig::name(attempt) + ":/tmp/go"});
  const Outcome outcome = *rig.until_phase(attempt, AttemptPhase::ended).outcome;
  CHECK(outcome.exit_code == 137);
  CHECK(outcome.ending == Ending::out_of_memory);
}

TEST_CASE("without an engine or a cluster the agent meters, and says once what it lacks") {
  if (!is_installed("busybox")) return;
  const TempDir folder;
  const auto config = folder.write("agent.toml", "[engine]\nsocket = 'absent.sock'\n");
  const auto counter = folder.write("sys/class/powercap/intel-rapl:0/energy_uj", "1000000\n");
  folder.write("sys/class/powercap/intel-rapl:0/name", "package-0\n");
  folder.write("sys/class/powercap/intel-rapl:0/max_energy_range_uj", "262143328850\n");
  const std::string address = fmt::format("127.0.0.1:{}", free_port());
  const Words arguments{"--config", config,         "--state-dir", folder / "state",
                        "--sysfs",  folder / "sys", "--metrics",   address};
  Words command = arguments;
  command.insert(command.begin(), build_dir() / "bin/wattle-agent");
  Child agent(command, folder / "log");
  const auto until_page_has = [&](std::string_view text) {
    for (int tries = 0; !contains(fetch("http://" + address + "/metrics"), text); ++tries) {
      REQUIRE_MESSAGE(tries < 600, "the page never had ", text);
      ::usleep(100'000);
    }
  };
  until_page_has("wattle_metered_seconds_total 2");
  must(platform::write_private_file(counter, "51000000\n"));
  until_page_has("wattle_rapl_joules_total{zone=\"package-0\",domain=\"package\"} 50\n");
  until_page_has("wattle_engine_up 0");

  CHECK(run_agent(arguments).code == 1);
  CHECK(agent.end(SIGTERM) == 0);
  const std::string log = must(platform::read_file(folder / "log"));
  for (const char* lack : {"no container engine answers", "in no cluster"}) {
    CHECK_MESSAGE(contains(log, lack), log);
    CHECK(log.find(lack) == log.rfind(lack));
  }
}

TEST_CASE("bad usage and a bad configuration exit with 2") {
  const TempDir folder;
  const auto config = folder.write("agent.toml", "[engine]\nsocket = 'absent.sock'\nnetwrok = 'none'\n");
  const auto exit = run_agent({"--config", config, "--state-dir", folder / "state"});
  CHECK(exit.code == 2);
  CHECK(contains(exit.err, "agent.toml:3:"));
  CHECK(!fs::exists(folder / "state"));
  CHECK(run_agent({"--config", folder / "absent.toml"}).code == 2);
  CHECK(run_agent({"--config", config, "--metrics", "9742"}).code == 2);
  CHECK(run_agent({"--config", config, "--frobnicate"}).code == 2);
  CHECK(run_agent({"--version"}).out.starts_with("wattle-agent "));
}

}  // namespace wattle::test
