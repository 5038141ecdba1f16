// Containers that the agent did not start.

#include <fmt/core.h>

#include "core/text.hpp"
#include "tests/agent_daemon/kernel_view.hpp"

namespace wattle::test {
namespace {

constexpr Cores minimum = 0.1_cores;
constexpr const char* minimum_label = "--label=wattle.cores.min=0.1";
// It sleeps until a signal makes it busy.
constexpr const char* sleeper = "trap 'exec burn 1000' USR1; trap exit TERM; sleep 1000 & wait";

void until_limit(AgentRig& rig, const KernelView& kernel, Cores limit) {
  rig.until(fmt::format("the limit is {}", core_count(limit)), [&] { return kernel.limit() == limit; });
}

/// Empty if the container has no such series.
std::string gauge(const AgentRig& rig, std::string_view metric, std::string_view container) {
  const std::string page = rig.metrics();
  for (const std::string_view line : split(page, '\n'))
    if (line.starts_with(metric) && contains(line, fmt::format("container=\"{}\"", container)))
      return std::string(line.substr(line.rfind(' ') + 1));
  return {};
}

}  // namespace

TEST_CASE("alone, the agent resizes a labelled service, and no limit comes back after a crash or a stop") {
  if (test_engine() == nullptr) return;
  AgentRig rig(*test_engine(), "", AgentRig::Cluster::none);
  rig.run_script("web", {minimum_label, "--label=wattle.cores.max=0.4"}, sleeper);
  rig.run_script("typo", {"--label=wattle.cores.min=half"}, sleeper);
  const KernelView web(rig, "web");
  until_limit(rig, web, minimum);
  rig.until("the metrics show it",
            [&] { return gauge(rig, "wattle_container_cpu_limit_cores", "web") == "0.1"; });
  CHECK(gauge(rig, "wattle_container_cpu_request_cores", "web") == "0.1");
  CHECK(gauge(rig, "wattle_container_resizable", "web") == "1");

  rig.engine({"kill", "--signal=USR1", "web"});
  until_limit(rig, web, 0.4_cores);

  rig.engine({"restart", "-t", "0", "web"});
  const KernelView restarted(rig, "web");
  until_limit(rig, restarted, minimum);

  const std::string log = rig.agent_log();
  CHECK_MESSAGE(contains(log, "is left alone: its label \"wattle.cores.min\" is wrong"), log);
  CHECK(log.find("is left alone") == log.rfind("is left alone"));
  CHECK(KernelView(rig, "typo").limit() == KernelView::unlimited);

  rig.agent->end(SIGKILL);
  CHECK(restarted.limit() == minimum);
  CHECK(rig.run_agent({"--restore-limits"}).code == 0);
  CHECK(restarted.limit() == KernelView::unlimited);

  for (const int signal : {SIGKILL, SIGTERM}) {
    rig.start_agent();
    until_limit(rig, restarted, minimum);
    rig.agent->end(signal);
  }
  CHECK(restarted.limit() == KernelView::unlimited);
}

TEST_CASE("in a cluster, a labelled job's cores are not offered, and its owner's limits are its ceiling") {
  if (test_engine() == nullptr) return;
  AgentRig rig(*test_engine());
  rig.orders.scaling = "water-fill";
  rig.orders.slot = 1s;
  rig.run_script("job",
                 {minimum_label, "--label=wattle.runtime=1h", "--cpu-period=100000", "--cpu-quota=30000"},
                 sleeper);
  const KernelView job(rig, "job");
  until_limit(rig, job, minimum);
  CHECK(rig.report->facts.capacity.cores == AgentRig::host_cores - minimum);
  CHECK(contains(rig.metrics(), "\nwattle_limit_owner_changes_total 0"));

  rig.engine({"kill", "--signal=USR1", "job"});
  until_limit(rig, job, 0.3_cores);
  rig.engine({"update", "--cpu-period=100000", "--cpu-quota=20000", "job"});
  rig.until("the owner is noticed",
            [&] { return contains(rig.metrics(), "\nwattle_limit_owner_changes_total 1"); });
  rig.serve_for(1500ms);
  CHECK(job.limit() <= 0.2_cores);
  CHECK(rig.agent->end(SIGTERM) == 0);
  CHECK(job.limit() == 0.2_cores);

  rig.start_agent();
  CHECK(rig.report->facts.capacity.cores == AgentRig::host_cores - minimum);
  rig.engine({"kill", "job"});
  rig.until("its cores are offered again",
            [&] { return rig.report->facts.capacity.cores == AgentRig::host_cores; });
}

TEST_CASE("in advice mode the agent says what it would do, and writes no limit") {
  if (test_engine() == nullptr) return;
  AgentRig rig(*test_engine(), "", AgentRig::Cluster::none);
  rig.agent->end(SIGTERM);
  rig.run_script("web", {minimum_label}, sleeper);
  rig.start_agent({"--advise"});
  rig.until("it advises", [&] { return contains(rig.agent_log(), "would get 0.1 cores"); });
  rig.serve_for(1100ms);
  CHECK(KernelView(rig, "web").limit() == KernelView::unlimited);
  CHECK(gauge(rig, "wattle_container_resizable", "web") == "0");
  CHECK(gauge(rig, "wattle_container_cpu_limit_cores", "web").empty());
  CHECK(contains(rig.metrics(), "\nwattle_resizes_total 0"));
}

}  // namespace wattle::test
