// `Moves` keeps nothing in memory, so a second call is what an agent does after a crash.

#include "agent/daemon/engine/runner.hpp"
#include "agent/daemon/moves/offers.hpp"
#include "platform/files.hpp"
#include "platform/transport/identity.hpp"
#include "tests/agent_daemon/fake_engine.hpp"
#include "tests/checkpoints/sample.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {
namespace {

using namespace agent;
namespace fs = std::filesystem;
using Fake = FakeEngine::State;
using State = ContainerSighting::State;
using Kind = MoveFiles::Kind;

constexpr AttemptId first{1};
constexpr AttemptId second{2};

Assignment attempt_of(AttemptId attempt, Migrate way = Migrate::checkpoint) {
  return {.attempt = attempt,
          .spec = std::make_shared<const TaskSpec>(TaskSpec{.image = "present", .migrate = way})};
}

Ending ending_of(const TaskContainer& container) { return container.sighting.outcome.ending; }

struct MoveHost {
  MoveHost() {
    fake.change([](Fake& state) { state.archive = packed(sample_checkpoint()); });
  }

  FakeEngine::Container container(AttemptId attempt) {
    return fake.state().containers.at(container_name(attempt));
  }
  [[nodiscard]] bool has_files() const {
    return !fs::is_empty(moves.files().path(first, Kind::draft).parent_path());
  }

  FakeEngine fake;
  Engine engine{{fake.socket()}};
  TaskContainers tasks{engine, {}, "me", "/proc"};
  TempDir folder;
  Moves moves{engine, tasks, {}, folder.path()};
};

struct Source : MoveHost {
  Source() { REQUIRE((tasks.create(attempt_of(first)) && tasks.start(first))); }

  HandOver hand_over(Migrate way = Migrate::checkpoint, Bytes memory = {}) {
    return moves.hand_over(attempt_of(first, way), memory).value();
  }
  void end_with(int code) {
    REQUIRE(tasks.stop(first));
    fake.change([&](Fake& state) { state.containers["wattle-1"].exit_code = code; });
  }
  void check_runs_on(const HandOver& result, std::string_view why) {
    CHECK_MESSAGE(contains(result.refusal, why), result.refusal);
    CHECK(container(first).status == "running");
    CHECK(!moves.files().has(first, Kind::draft));
    CHECK(!moves.files().has(first, Kind::outgoing));
  }
};

// It has handed the task over, and takes it back.
struct Returning : Source {
  Returning() {
    REQUIRE(ending_of(hand_over().container) == Ending::moved);
    assignment.resumes = {.from = first};
    REQUIRE(!moves.fetch(assignment).value());
  }

  void die_while_restoring() {
    fake.change([](Fake& state) { state.lose_reply = {"restore"}; });
    REQUIRE(!moves.restore(assignment));
  }

  Assignment assignment = attempt_of(second);
};

std::string enrol(const MoveHost& host) {
  const platform::Identity identity{platform::KeyPair::generate(),
                                    {.coordinator = {"127.0.0.1", 1}, .host_name = "host"}};
  must(platform::store_as_enrolled(host.folder.path(), identity));
  return to_text(identity.keys.public_key);
}

}  // namespace

TEST_CASE_FIXTURE(Source, "a task that is stopped for a move has moved, however often that is asked") {
  for (int call = 0; call < 2; ++call)
    CHECK(ending_of(hand_over(Migrate::restart).container) == Ending::moved);
  CHECK(container(first).status == "exited");
  CHECK(moves.remove(first).value());
  CHECK(!has_files());
}

TEST_CASE_FIXTURE(Source, "a task that ended before its hand-over keeps its own outcome") {
  end_with(7);
  for (const Migrate way : {Migrate::restart, Migrate::checkpoint})
    CHECK(hand_over(way).container.sighting.outcome == Outcome{.exit_code = 7});
}

TEST_CASE_FIXTURE(Source, "a task that ends just before the signal has not moved") {
  fake.change([](Fake& state) { state.ends_before_a_stop = true; });
  CHECK(hand_over(Migrate::restart).container.sighting.outcome.succeeded());
}

TEST_CASE_FIXTURE(Source, "a whole checkpoint is private, made once, and goes with its attempt") {
  for (int call = 0; call < 2; ++call) CHECK(ending_of(hand_over().container) == Ending::moved);
  CHECK(container(first).runs == 1);
  const fs::path file = moves.files().path(first, Kind::outgoing);
  CHECK((must(platform::read_file(file)) == fake.state().archive));
  CHECK(fs::status(file).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(moves.remove(first).value());
  CHECK(!has_files());
}

TEST_CASE_FIXTURE(Source, "a task whose checkpoint fails runs on, with the cause") {
  SUBCASE("CRIU refuses") {
    fake.change([](Fake& state) {
      state.dump_failure = "(00.1) Dumping\n(00.2) Error (criu/sk-inet.c:189): inet: Connected TCP socket\n";
    });
    check_runs_on(hand_over(), "CRIU says: inet: Connected TCP socket; an open TCP connection cannot move");
  }
  SUBCASE("there is no room") { check_runs_on(hand_over(Migrate::checkpoint, 100'000_GiB), "no room"); }
  SUBCASE("the archive breaks off") {
    fake.change([](Fake& state) { state.lose_reply = {"checkpoint"}; });
    check_runs_on(hand_over(), "the connection broke");
  }
  SUBCASE("the engine dumps it, and cannot write the archive") {
    fake.change([](Fake& state) { state.archive.clear(); });
    check_runs_on(hand_over(), "no space left");
  }
  SUBCASE("it could not return from the archive") {
    fake.change([](Fake& state) { state.archive.resize(10'000); });
    check_runs_on(hand_over(), "cut short");
  }
  SUBCASE("the agent died, and the engine went on") {
    REQUIRE(engine.checkpoint("wattle-1", [](std::string_view) { return true; }));
    must(moves.files().mark(first, Kind::draft));
    check_runs_on(hand_over(), "interrupted");
  }
}

TEST_CASE_FIXTURE(Source,
                  "a checkpoint that the engine makes after the move is off is undone, not a success") {
  fake.change([](Fake& state) { state.dump_failure = "not now"; });
  check_runs_on(hand_over(), "runc checkpoint failed");
  fake.change([](Fake& state) { state.dump_failure.clear(); });
  REQUIRE(engine.checkpoint("wattle-1", [](std::string_view) { return true; }));
  CHECK(moves.look(first).value().sighting.state == State::running);
  CHECK(container(first).status == "running");
  end_with(0);
  CHECK(moves.look(first).value().sighting.outcome.succeeded());
}

TEST_CASE_FIXTURE(Source, "a hand-over that is asked for again while it fails is not done again") {
  fake.change([](Fake& state) { state.lose_reply = {"checkpoint"}; });
  platform::Mailbox mailbox;
  int answers = 0;
  bool looked = false;
  Runner runner(tasks, moves, mailbox,
                {.sighted = [&](AttemptId, const TaskContainer&) { looked = true; },
                 .handed_over = [&](AttemptId, const HandOver&) { ++answers; }});
  for (int call = 0; call < 2; ++call) runner.hand_over(attempt_of(first), {});
  runner.look(first);
  deliver_until(mailbox, [&] { return looked; });
  CHECK(answers == 1);
  CHECK(container(first).status == "running");
}

TEST_CASE_FIXTURE(Returning,
                  "a task returns under its new name, once, also if its image's name has moved on") {
  fake.change([](Fake& state) { state.images = {"id-of-present"}; });
  for (int call = 0; call < 2; ++call)
    CHECK(moves.restore(assignment).value().sighting.state == State::running);
  CHECK(container(second).runs == 1);
  CHECK(container(first).status == "exited");
  CHECK(moves.remove(first).value());
  CHECK(!has_files());
}

TEST_CASE_FIXTURE(Returning, "a failed restore has not started, and leaves no container") {
  fake.change([](Fake& state) { state.restores_fail = true; });
  CHECK(!moves.restore(assignment));
  CHECK(ending_of(moves.restore(assignment, 3).value()) == Ending::not_started);
  CHECK(fake.state().containers.size() == 1);
  CHECK(moves.remove(second).value());
}

TEST_CASE_FIXTURE(Returning, "a restore that outlives its agent never makes a second copy") {
  die_while_restoring();
  SUBCASE("it is done first") { fake.finish_stray_restore(); }
  SUBCASE("it has made its container, and then finds it gone") { fake.finish_stray_restore(false); }
  SUBCASE("it comes last") {}
  CHECK(!moves.fetch(assignment).value());
  CHECK(moves.restore(assignment).value().sighting.state == State::running);
  fake.finish_stray_restore();
  CHECK(container(second).runs == 1);
  CHECK(moves.remove(second).value());
}

TEST_CASE_FIXTURE(Returning, "once it is said not to have started, a stray restore cannot start it") {
  die_while_restoring();
  fake.change([](Fake& state) { state.restores_fail = true; });
  for (int call = 0; call < 2; ++call)
    CHECK(ending_of(moves.restore(assignment, 3).value()) == Ending::not_started);
  CHECK(!moves.remove(second).value());
  fake.change([](Fake& state) { state.restores_fail = false; });
  fake.finish_stray_restore();
  CHECK(container(second).runs == 0);

  fs::last_write_time(moves.files().path(second, Kind::restoring),
                      fs::file_time_type::clock::now() - Moves::stray_restore_life);
  CHECK((moves.remove(second).value() && moves.remove(first).value()));
  CHECK(fake.state().containers.empty());
  CHECK(!has_files());
}

TEST_CASE_FIXTURE(Returning, "a task that is cancelled during a stray restore does not stay behind") {
  die_while_restoring();
  CHECK(!moves.remove(second).value());
  fake.finish_stray_restore();
  CHECK(moves.remove(second).value());
  CHECK(!fake.state().containers.contains("wattle-2"));
}

TEST_CASE_FIXTURE(Returning, "a restore that the engine has no record of is not repeated") {
  die_while_restoring();
  fake.finish_stray_restore(false);
  must(platform::write_private_file(fake.socket().parent_path() / "wattle-2.pid", "1"));
  CHECK(ending_of(moves.restore(assignment).value()) == Ending::lost);
}

TEST_CASE_FIXTURE(Source, "a target takes a checkpoint only with the same image and network, and room") {
  MoveHost target;
  std::uint16_t port =
      must(platform::CheckpointServer::listen({"127.0.0.1", 0}, platform::KeyPair::generate())).port();
  const PeerAgent source{"127.0.0.1:" + std::to_string(port), enrol(*this)};
  Description description;
  CheckpointOffers offers({.listen = {"127.0.0.1", port}}, folder.path(),
                          [&](AttemptId) { return description; });
  const Offer offer{first, enrol(target)};
  Assignment assignment = attempt_of(second);
  const auto answer = [&](const Description& given) {
    description = given;
    offers.replace({offer});
    const auto ready = target.moves.expect({first, assignment.spec, source});
    return ready ? "ready" : ready.error().what;
  };
  CHECK(answer({"other"}) == "present is another image here");
  CHECK(answer({"id-of-present", "host"}) == "tasks get another network here");
  CHECK(answer({"id-of-present", "", 100'000_GiB}) == "there is no room for the checkpoint");
  CHECK(answer({"id-of-present"}) == "ready");

  hand_over();
  assignment.resumes = {.from = first, .source = source};
  CHECK(!target.moves.fetch(assignment).value());
  CHECK(target.moves.restore(assignment).value().sighting.state == State::running);
  CHECK(!target.has_files());

  offers.replace({});
  CHECK(platform::CheckpointServer::listen({"127.0.0.1", port}, platform::KeyPair::generate()));
}

TEST_CASE_FIXTURE(MoveHost, "a host that expects a task checks its allow-lists, and then pulls its image") {
  fake.change([](Fake& state) { state.registry = {"far"}; });
  const auto expect = [&](const TaskSpec& spec) {
    return moves.expect({first, std::make_shared<TaskSpec>(spec)});
  };
  CHECK(contains(expect({.image = "far", .mounts = {{"/etc", "/etc"}}}).error().what, "does not allow /etc"));
  CHECK(fake.state().pulls.empty());
  CHECK(expect({.image = "far"}));
  CHECK(!expect({.image = "absent"}));
  CHECK(fake.state().images.contains("far"));
}

}  // namespace wattle::test
