#include "agent/daemon/power.hpp"

#include "tests/support/check.hpp"

namespace wattle::test {
namespace {

using namespace agent;
using platform::AgentConfig;
using Sentences = std::vector<std::string>;

// Always confined, so that this machine's logind is never asked.
Sentences objections(const AgentConfig::Power& power) {
  return host_objections({.host = {.cgroup_parent = "/test"}, .power = power});
}

}  // namespace

TEST_CASE("a veto command objects by failing, and so does one that cannot run") {
  CHECK(objections({.veto_command = {"true"}}).empty());
  CHECK(objections({.veto_command = {"sh", "-c", "echo backup running; echo more; exit 1"}}) ==
        Sentences{"the veto command objects: backup running"});
  CHECK(objections({.veto_command = {"/absent/veto"}}).size() == 1);
}

TEST_CASE("an interface that cannot wake the host keeps it on") {
  for (const char* interface : {"lo", "absent0"})
    CHECK(contains(objections({.wake_interface = interface}).at(0), "Wake-on-LAN"));
}

TEST_CASE("containers keep a host on unless they are ignored, and so does an engine that cannot be asked") {
  const AgentConfig config{.power = {.ignore_containers = {"exporter-*"}}};
  Survey survey{.own = {{AttemptId{1}, false}}, .foreign = {{"a", "exporter-node"}}};
  CHECK(container_objections(config, survey).empty());
  survey.foreign.push_back({"b", "database"});
  CHECK(container_objections(config, survey) == Sentences{"the container database is running"});
  survey.foreign.resize(1000, {"c", "many"});
  CHECK(container_objections(config, survey).size() == 6);
  CHECK(container_objections(config, tl::unexpected(EngineError{})).size() == 1);
}

TEST_CASE("there is no shutdown without a method, and a failed command says why") {
  CHECK(!shut_down({}));
  const auto failed =
      shut_down({AgentConfig::Power::Shutdown::command, {"sh", "-c", "echo busy >&2; exit 3"}});
  CHECK(failed.error().cause == "busy");
}

}  // namespace wattle::test
