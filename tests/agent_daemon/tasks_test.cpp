#include <fmt/core.h>

#include "platform/files.hpp"
#include "tests/agent_daemon/rig.hpp"

namespace wattle::test {

TEST_CASE("a task's code, output, CPU time and energy are collected, and then its container goes") {
  if (test_engine() == nullptr) return;
  AgentRig rig(*test_engine());
  TaskSpec task =
      AgentRig::task({"sh", "-c", "echo $WORD $WATTLE_INDEX; burn 1.5 >&2; printf unended; exit 7"});
  task.env = {{"WORD", "two words"}};
  const AttemptId attempt = rig.assign(task);
  const AttemptStatus status = rig.until_phase(attempt, AttemptPhase::ended);
  CHECK(status.outcome == Outcome{.ending = Ending::exited, .exit_code = 7});
  // The two streams are read apart, so their order is not kept.
  CHECK(rig.output(attempt).starts_with("two words 0\n"));
  CHECK(contains(rig.output(attempt), "burned"));
  CHECK(contains(rig.output(attempt), "unended"));
  CHECK(status.consumed.cpu > CoreSeconds{1.3});
  REQUIRE(status.consumed.energy);
  CHECK(*status.consumed.energy > Joules{});
  CHECK(status.consumed.energy->value == doctest::Approx(rig.report->energy->containers.value));

  rig.orders.forget = {attempt};
  rig.until("it is forgotten", [&] { return !rig.status(attempt); });
  CHECK(!contains(rig.engine({"ps", "--all"}), AgentRig::name(attempt)));
}

TEST_CASE("output is followed while a task runs, and a stop ends it") {
  if (test_engine() == nullptr) return;
  AgentRig rig(*test_engine());
  const AttemptId attempt = rig.assign_command({"sh", "-c", "echo early; exec burn 1000"});
  rig.orders.follow_logs = {attempt};
  rig.until("its output comes", [&] { return rig.output(attempt) == "early\n"; });
  CHECK(rig.status(attempt)->phase == AttemptPhase::running);
  rig.orders.stop = {attempt};
  CHECK(rig.until_phase(attempt, AttemptPhase::ended).outcome->ending == Ending::stopped);
  CHECK(rig.output(attempt) == "early\n");
}

TEST_CASE("a task that cannot start says why") {
  if (test_engine() == nullptr) return;
  AgentRig rig(*test_engine());
  TaskSpec mounting = AgentRig::task({"true"});
  mounting.mounts = {{rig.folder.path(), "/data"}};
  const std::pair<AttemptId, const char*> rows[] = {
      {rig.assign_command({"no-such-program"}), "no-such-program"}, {rig.assign(mounting), "[allow] mounts"}};
  for (const auto& row : rows) {
    const Outcome outcome = *rig.until_phase(row.first, AttemptPhase::ended).outcome;
    CHECK(outcome.ending == Ending::not_started);
    CHECK_MESSAGE(contains(outcome.detail, row.second), outcome.detail);
  }
}

TEST_CASE("a task that ends while its agent is dead has run once, and keeps its code") {
  if (test_engine() == nullptr) return;
  const TempDir data;
  AgentRig rig(*test_engine(), fmt::format("[allow]\nmounts = ['{}']", data.path().string()));
  TaskSpec task =
      AgentRig::task({"sh", "-c", "echo ran >>/data/lines; until test -e /data/go; do sleep 0.2; done"});
  task.mounts = {{data.path(), "/data"}};
  const AttemptId attempt = rig.assign(task);
  const Assignment assignment = rig.orders.run.front();
  rig.until("it runs", [&] { return std::filesystem::exists(data / "lines"); });
  rig.agent->end(SIGKILL);
  data.write("go", "");
  CHECK(rig.engine({"wait", AgentRig::name(attempt)}) == "0");

  rig.orders.run = {assignment};
  rig.start_agent();
  CHECK(rig.until_phase(attempt, AttemptPhase::ended).outcome->succeeded());
  CHECK(must(platform::read_file(data / "lines")) == "ran\n");
}

}  // namespace wattle::test
