#include "agent/daemon/engine/survey.hpp"
#include "platform/clock.hpp"
#include "tests/agent_daemon/engine_fixtures.hpp"
#include "tests/support/stderr_capture.hpp"

namespace wattle::test {
namespace {

using namespace agent;
using Fake = FakeEngine::State;
using State = ContainerSighting::State;

}  // namespace

TEST_CASE_FIXTURE(Connected, "the version is one that the engine accepts, also after an upgrade") {
  for (const auto& range : {std::pair(24, 41), std::pair(44, 52), std::pair(47, 60), std::pair(12, 40)}) {
    fake.change([&](Fake& state) { std::tie(state.oldest_version, state.newest_version) = range; });
    CHECK((engine.list() || engine.list()));
  }
}

TEST_CASE("an engine that is not there is named, with the cure") {
  const TempDir folder;
  const EngineError error = Engine({folder / "absent.sock"}).list().error();
  CHECK(error.unanswered());
  CHECK(contains(describe(error.error), "absent.sock (No such file"));
  CHECK(contains(error.error.cure, "[engine] socket"));
}

TEST_CASE_FIXTURE(Connected, "a pull names one tag, and finds a failure inside a successful reply") {
  for (const char* image : {"a", "a:4", "host:5000/a", "host:5000/a:4@sha256:0f"})
    CHECK(engine.pull(image).error().error.cause == "no space left");
  CHECK(fake.state().pulls == Lines{"a latest", "a 4", "host:5000/a latest", "host:5000/a sha256:0f"});
}

TEST_CASE_FIXTURE(Connected, "a container is made with quota, weight and bounds, and only once") {
  for (const int status : {409, 500}) {
    fake.change([&](Fake& state) { state.status_of_a_taken_name = status; });
    for (int call = 0; call < 2; ++call) CHECK(!tasks.create(assignment(one)).value());
  }
  const std::string body = fake.state().containers.at("wattle-1").create_body;
  for (const char* field : {"\"CpuQuota\":150000", "\"CpuPeriod\":100000", "\"CpuShares\":1536",
                            "\"Memory\":1073741824", "\"max-size\""})
    CHECK_MESSAGE(contains(body, field), field);
  CHECK(!contains(body, "NanoCpus"));
}

TEST_CASE_FIXTURE(Connected, "another agent's container is never started, stopped or removed") {
  TaskContainers other(engine, {}, "other", procfs.path());
  REQUIRE(other.create(assignment(one)));
  REQUIRE(other.start(one));
  CHECK(tasks.create(assignment(one)).value().value().ending == Ending::lost);
  CHECK(tasks.stop(one).value().sighting.state == State::missing);
  CHECK(tasks.remove(one));
  CHECK(fake.state().containers.at("wattle-1").status == "running");
  CHECK(survey(engine, tasks, {}, {}, {}).value().foreign.size() == 1);
}

TEST_CASE_FIXTURE(Connected, "starting or stopping twice is no error") {
  REQUIRE(tasks.create(assignment(one)));
  for (int call = 0; call < 2; ++call) CHECK(engine.start("wattle-1"));
  for (int call = 0; call < 2; ++call) CHECK(engine.stop("wattle-1", 1s));
}

TEST_CASE_FIXTURE(Connected,
                  "what an engine shows after a power cut is neither a success nor a fresh start") {
  REQUIRE(tasks.create(assignment(one)));
  const FakeEngine::Container shown[] = {
      {.status = "created"},
      {.status = "exited"},
      {.status = "exited", .ended = "2200-01-01T00:00:00Z", .exit_code = 255}};
  for (FakeEngine::Container container : shown) {
    container.labels = {{"wattle.agent", "me"}};
    container.started = "2020-01-01T00:00:00Z";
    fake.change([&](Fake& state) { state.containers["wattle-1"] = container; });
    const ContainerSighting sighting = tasks.start(one).value().sighting;
    CHECK(sighting.outcome.ending == Ending::lost);
    CHECK(!sighting.ended);
    CHECK(fake.state().containers.at("wattle-1").runs == 0);
  }
}

TEST_CASE_FIXTURE(Connected, "events of both engines name their containers") {
  fake.change([](Fake& state) {
    for (const char* action : {"die", "exec_die", "died", "remove"})
      state.events +=
          fmt::format(R"({{"Type":"container","Action":"{0}","Actor":{{"Attributes":{{"name":"{0}"}}}}}})"
                      "\nnot json\n[]\n",
                      action);
  });
  Lines names;
  CHECK(engine.events([&](const std::string& name) { names.push_back(name); }));
  CHECK(names == Lines{"die", "died", "remove"});
}

TEST_CASE_FIXTURE(Running, "lost replies to create and start make a quick task run once") {
  fake.change([](Fake& state) {
    state.lose_reply = {"create", "start"};
    state.exits_at_once = true;
  });
  runner.prepare(assignment(one));
  runner.start(one);
  until_heard(2);
  CHECK(heard == Lines{"1 prepared", "1 started"});
  CHECK(fake.state().containers.at("wattle-1").runs == 1);
}

TEST_CASE_FIXTURE(Running, "pulls that hang delay no other task, and an attempt's answers keep their order") {
  fake.change([](Fake& state) {
    state.pulls_hang = true;
    state.registry = {"slow"};
  });
  for (std::uint64_t id = 10; id < 20; ++id) runner.prepare(assignment(AttemptId{id}, "slow"));
  runner.remove(AttemptId{10});
  runner.prepare(assignment(one));
  runner.start(one);
  runner.look(one);
  runner.stop(one);
  runner.remove(one);
  until_heard(5);
  CHECK(heard == Lines{"1 prepared", "1 started", "1 runs", "1 does not run", "1 removed"});

  fake.change([](Fake& state) { state.pulls_hang = false; });
  until_heard(5 + 11);
  CHECK(fake.state().containers.size() == 9);
  CHECK(fake.state().pulls.size() <= 2);
}

TEST_CASE_FIXTURE(Running, "a failed pull ends the attempt with the engine's words") {
  runner.prepare(assignment(one, "absent"));
  until_heard(1);
  CHECK(heard.at(0).starts_with("1 cannot pull absent: no space left; check its name"));
}

TEST_CASE_FIXTURE(Supervised,
                  "a listed container without a cgroup gets one warning, and leftovers that never ran go") {
  fake.change([](Fake& state) { state.containers["stranger"].status = "running"; });
  for (const AttemptId leftover : {one, AttemptId{2}}) REQUIRE(tasks.create(assignment(leftover)));
  REQUIRE((tasks.start(one) && tasks.stop(one)));

  const StderrCapture log;
  Time time = platform::now();
  int ticks_since = 0;
  deliver_until(mailbox, [&] {
    supervisor.tick(time += 1min);
    return contains(log.text(), "stranger, but its cgroup is not found") &&
           !fake.state().containers.contains("wattle-2") && ++ticks_since > 50;
  });
  engine.close();
  CHECK(log.text().find("stranger") == log.text().rfind("stranger"));
  CHECK(fake.state().containers.size() == 2);
}

}  // namespace wattle::test
