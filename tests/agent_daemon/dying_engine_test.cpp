// A Podman that is killed in the middle of a call, and what the next one shows.

#include "tests/agent_daemon/engine_fixtures.hpp"

namespace wattle::test {
namespace {

using namespace agent;
using Fake = FakeEngine::State;
using State = ContainerSighting::State;

// The flags of runc's process before a start and after it.
constexpr int waiting = 0x400140;
constexpr int executed = 0x400100;

/// A container that the engine calls new, though it has given it a process.
struct HalfStarted : Connected {
  HalfStarted() {
    REQUIRE(tasks.create(assignment(one)));
    fake.change([](Fake& state) { state.containers.at("wattle-1").pid = 42; });
  }

  void show_process(std::string_view name, int flags, std::string_view monitored = "wattle-1") const {
    procfs.write("42/stat", fmt::format("42 ({}) S 41 42 42 0 -1 {} 0 0", name, flags));
    procfs.write("41/cmdline", fmt::format("conmon{0}-c{0}{1}{0}-n{0}{1}{0}", '\0', monitored));
  }
  int starts() { return fake.state().containers.at("wattle-1").runs; }
};

}  // namespace

TEST_CASE_FIXTURE(HalfStarted,
                  "a task that runs without the engine's knowledge is not started again, whatever its name") {
  for (const char* name : {"render", "exe", "3", "a) S (b"}) {
    show_process(name, executed);
    CHECK_MESSAGE(tasks.start_again(one).value().sighting.state == State::running, name);
  }
  CHECK(starts() == 0);
}

TEST_CASE_FIXTURE(HalfStarted, "a task whose runtime still waits is started, whatever the runtime's name") {
  for (const char* name : {"runc:[2:INIT]", "crun", "3", "memfd:crun_clon"}) {
    show_process(name, waiting);
    CHECK_MESSAGE(tasks.look(one).value().sighting.state == State::created, name);
  }
  CHECK(tasks.start_again(one).value().sighting.state == State::running);
  CHECK(starts() == 1);
}

TEST_CASE_FIXTURE(HalfStarted,
                  "a task that may have run without the engine's knowledge is lost, and not started again") {
  SUBCASE("its process has gone") {}
  SUBCASE("its pid has passed to a stranger") { show_process("sh", waiting, "another"); }
  const ContainerSighting sighting = tasks.start_again(one).value().sighting;
  CHECK(sighting.state == State::exited);
  CHECK(sighting.outcome == Outcome{.ending = Ending::lost, .detail = "the engine died as it started it"});
  CHECK(starts() == 0);
}

TEST_CASE_FIXTURE(HalfStarted,
                  "an end that the engine notes late, with no time of start, keeps its exit code") {
  fake.change([](Fake& script) {
    script.before_a_call = [calls = 0](Fake& state, const std::string& /*call*/) mutable {
      if (++calls != 3) return;
      FakeEngine::Container& container = state.containers.at("wattle-1");
      container.status = "exited";
      container.ended = "2020-01-01T08:00:05Z";
      container.exit_code = 7;
    };
  });
  const ContainerSighting sighting = tasks.start_again(one).value().sighting;
  CHECK(sighting.started);
  CHECK(sighting.outcome == Outcome{.ending = Ending::exited, .exit_code = 7});
  CHECK(starts() == 0);
}

TEST_CASE_FIXTURE(Running, "a start that broke off is repeated past its leftovers, but not for ever") {
  const struct {
    int leftovers;
    const char* heard;
    int runs;
  } rows[] = {{1, "started", 1}, {2, "started", 1}, {3, "cannot start the container: it exists already", 0}};
  AttemptId attempt{};
  for (const auto& row : rows) {
    attempt = after(attempt);
    heard.clear();
    fake.change([&](Fake& state) { state.leftovers_of_a_start = row.leftovers; });
    REQUIRE(tasks.create(assignment(attempt)));
    runner.start(attempt);
    until_heard(1);
    CHECK(heard.at(0) == fmt::format("{} {}", number(attempt), row.heard));
    CHECK(fake.state().containers.at(container_name(attempt)).runs == row.runs);
  }
}

TEST_CASE_FIXTURE(Running, "a first start that the engine refuses is not repeated") {
  REQUIRE(tasks.create(assignment(one)));
  fake.change([](Fake& state) { state.containers.at("wattle-1").leftovers = 1; });
  runner.start(one);
  until_heard(1);
  CHECK(heard == Lines{"1 cannot start the container: it exists already"});
  CHECK(fake.state().containers.at("wattle-1").runs == 0);
}

TEST_CASE_FIXTURE(Connected, "a name that a half-made container holds is freed, and a whole one's is not") {
  fake.change([](Fake& state) {
    state.status_of_a_taken_name = 500;
    state.names_in_storage = {"wattle-1"};
    state.containers["wattle-2"].labels = {{"whose", "a stranger's"}};
  });
  CHECK(!tasks.create(assignment(one)).value());
  CHECK(fake.state().names_in_storage.empty());
  CHECK(tasks.look(one).value().sighting.state == State::created);

  CHECK(tasks.create(assignment(AttemptId{2})).value().value().ending == Ending::not_started);
  CHECK(fake.state().containers.at("wattle-2").labels.contains("whose"));
}

TEST_CASE_FIXTURE(Running, "a removal that broke off is finished") {
  REQUIRE(tasks.create(assignment(one)));
  fake.change([](Fake& state) { state.containers.at("wattle-1").half_removed = true; });
  REQUIRE(!tasks.look(one));
  runner.remove(one);
  until_heard(1);
  CHECK(heard == Lines{"1 removed"});
  CHECK(fake.state().containers.empty());
}

}  // namespace wattle::test
