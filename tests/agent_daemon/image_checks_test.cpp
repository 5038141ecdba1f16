#include "agent/daemon/engine/image_checks.hpp"

#include "tests/agent_daemon/engine_fixtures.hpp"

namespace wattle::test {
namespace {

using namespace agent;
using Fake = FakeEngine::State;

std::string archive_of(std::string_view groups) {
  constexpr std::size_t type_place = 156;
  std::string header(512, '\0');
  header[type_place] = '0';
  return header.append(groups);
}

struct Made : Connected {
  Made() { REQUIRE(engine.create(request)); }
  EngineResult<std::optional<Outcome>> check(const Lines& emulated = {}) {
    return check_image(engine, request, emulated);
  }

  ContainerRequest request{.name = "made",
                           .task = {.image = "present", .submitter = Submitter{"ada", {100}}}};
};

}  // namespace

TEST_CASE_FIXTURE(Made, "an image for another architecture starts only where that is emulated") {
  fake.change([](Fake& state) { state.architecture = "vax"; });
  const Outcome outcome = check().value().value();
  CHECK(outcome.obstacle == Obstacle::image_architecture);
  CHECK(outcome.detail.starts_with("present is made for vax; build it for"));
  CHECK(!check({"vax"}).value());
}

TEST_CASE_FIXTURE(Made, "an image's groups are checked also if the first answer is lost") {
  fake.change([](Fake& script) {
    script.group_file = archive_of("100:x:0:\n");
    script.unanswered = {"archive"};
    script.before_a_call = [](Fake& state, const std::string& call) {
      if (call != "archive") state.unanswered.clear();
    };
  });
  CHECK(contains(check().value().value().detail, "it has a group called 100"));
  fake.change([](Fake& state) {
    state.group_file = archive_of("users:x:100:\n");
    state.unanswered = {"archive"};
  });
  CHECK(!check().value());
}

TEST_CASE_FIXTURE(Made, "an engine that dies in the check ends no task, but a file that never comes does") {
  fake.change([](Fake& state) { state.unanswered = {"archive", "json"}; });
  const auto checked = check();
  REQUIRE(!checked);
  CHECK(checked.error().unanswered());

  fake.change([](Fake& state) { state.unanswered = {"archive"}; });
  CHECK(check().value().value().detail.starts_with("cannot read /etc/group"));
}

}  // namespace wattle::test
