// The real agent follows its configuration under running containers.

#include <fmt/core.h>

#include "platform/files.hpp"
#include "tests/agent_daemon/kernel_view.hpp"

namespace wattle::test {
namespace {

/// Changes the first `old` in its configuration, and waits until the agent has read that.
void reload(AgentRig& rig, std::string_view old, const std::string& fresh) {
  std::string config = must(platform::read_file(rig.folder / "agent.toml"));
  rig.folder.write("agent.toml", config.replace(config.find(old), old.size(), fresh));
  const std::size_t before = rig.agent_log().size();
  rig.agent->signal(SIGHUP);
  rig.until("it has reloaded", [&] { return contains(rig.agent_log().substr(before), "is reloaded"); });
}

}  // namespace

TEST_CASE("a host that is alone only watches, and a reload starts and stops the resizing") {
  if (test_engine() == nullptr) return;
  AgentRig rig(*test_engine(), "scaling.advise_alone = true", AgentRig::Cluster::none);
  rig.run_script("web", {"--label=wattle.cores.min=0.1"}, "exec sleep 1000");
  const KernelView web(rig, "web");
  rig.until("it advises", [&] { return contains(rig.agent_log(), "would get 0.1 cores"); });
  rig.serve_for(1100ms);
  CHECK(web.limit() == KernelView::unlimited);

  reload(rig, "advise_alone = true", "advise = false");
  rig.until("the advice is taken", [&] { return web.limit() == 0.1_cores; });
  reload(rig, "advise = false", "advise = true");
  rig.until("the original is back", [&] { return web.limit() == KernelView::unlimited; });
  // Unlike the coordinator's word, the file's must not outlive the file.
  CHECK(!std::filesystem::exists(rig.folder / "state/hands-off"));
}

TEST_CASE("a reload changes the policy, labels, allow-list and readiness under a running task") {
  if (test_engine() == nullptr) return;
  const TempDir data;
  AgentRig rig(*test_engine(),
               fmt::format("scaling = {{policy = 'none', advise_alone = true}}\nallow.mounts = ['{}']",
                           data.path().string()));
  rig.orders.scaling.clear();
  const AttemptId running = rig.assign_command({"sleep", "1000"});
  rig.until_phase(running, AttemptPhase::running);
  const KernelView kernel(rig, AgentRig::name(running));
  CHECK(kernel.limit() == 0.4_cores);
  const std::uint64_t boot = rig.report->stamp.boot;

  reload(rig, "'none'", "'uncapped'");
  rig.until("the new policy rules", [&] { return kernel.limit() == AgentRig::host_cores; });
  reload(rig, "[host]", "[host]\nlabels.rack = 'b'");
  rig.until("the label is reported", [&] { return rig.report->facts.labels == Labels{{"rack", "b"}}; });

  reload(rig, "allow.mounts", "# allow.mounts");
  TaskSpec mounting = AgentRig::task({"true"});
  mounting.cores = 0.1_cores;
  mounting.mounts = {{.source = data.path(), .target = "/data"}};
  const AttemptStatus refused = rig.until_phase(rig.assign(mounting), AttemptPhase::ended);
  CHECK(contains(refused.outcome.value_or(Outcome{}).detail, "allow"));
  CHECK(rig.report->facts.allowed.mounts.empty());

  reload(rig, "# allow.mounts", "readiness.devices = ['/dev/absent0'] #");
  rig.until("it takes no work", [&] { return contains(rig.report->not_ready, "/dev/absent0"); });
  reload(rig, "readiness.devices", "#");
  rig.until("it takes work", [&] { return rig.report->not_ready.empty(); });

  CHECK(rig.report->stamp.boot == boot);
  CHECK(rig.status(running)->phase == AttemptPhase::running);
  CHECK(kernel.limit() == AgentRig::host_cores);
}

TEST_CASE("a reload that changes [power] calls off a shutdown that the host has agreed to") {
  if (test_engine() == nullptr) return;
  const TempDir marks;
  AgentRig rig(*test_engine(), fmt::format(R"(history = false
[power]
shutdown = "command"
shutdown_command = ["touch", '{0}/off']
veto_command = ["sh", "-c", 'cd {0}; test -e first || exec touch first; until test -e go; do sleep 0.02; done'])",
                                           marks.path().string()));
  REQUIRE(rig.ask_to_shut_down().empty());
  reload(rig, "[power]", "[power]\nignore_containers = ['other']");
  marks.write("go", "");
  CHECK(rig.until_it_objects() == "its configuration was changed");
  rig.serve_for(500ms);
  CHECK(!std::filesystem::exists(marks / "off"));
}

}  // namespace wattle::test
