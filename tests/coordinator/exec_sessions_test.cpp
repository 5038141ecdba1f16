#include "coordinator/daemon/exec_sessions.hpp"

#include "core/random.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {
namespace {

using coordinator::ExecSessions;

constexpr platform::SessionId session{7};
constexpr HostId host{3};
constexpr std::uint32_t ada = 1001;

TEST_CASE("output arrives whole and once, whichever answers are lost, and the exit code comes last") {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    Random random{seed};
    std::string written(1'000'000, 0);
    for (char& byte : written) byte = static_cast<char>(random.next());
    ExecSessions sessions;
    must(sessions.open(session, ada, host, {}));
    std::uint64_t sent = 0;
    std::string read;
    for (std::optional<int> code; !code;) {
      platform::ExecOutput output{session, sent, written.substr(sent, random.below(200'000))};
      if (sent + output.bytes.size() == written.size()) output.exit_code = 3;
      if (const auto input = sessions.on_host(host, output, {}); random.chance(0.7))
        sent = input.output_taken;
      if (random.chance(0.5)) continue;
      const auto reply = must(sessions.on_user(session, ada, {.output_taken = read.size()}, {}));
      REQUIRE(reply.output.size() <= ExecSessions::most_buffered);
      if (random.chance(0.7)) read += reply.output;
      code = reply.exit_code;
    }
    CHECK((read == written));
  }
}

TEST_CASE("a session answers only its own user and its own host") {
  ExecSessions sessions;
  must(sessions.open(session, ada, host, {}));
  CHECK(!sessions.on_user(session, ada + 1, {.input = "rm -r /work\n"}, {}));
  must(sessions.on_user(session, ada, {.input = "secret"}, {}));
  CHECK(sessions.on_host(HostId{4}, {session}, {}) ==
        platform::ExecInput{.session = session, .closed = true});
  CHECK(sessions.on_host(host, {session}, {}).bytes == "secret");
}

TEST_CASE("sessions are few, and end when either side goes quiet") {
  ExecSessions sessions;
  for (std::uint64_t id = 0; id < ExecSessions::most_per_user; ++id)
    must(sessions.open(platform::SessionId{id}, ada, host, {}));
  CHECK(!sessions.open(platform::SessionId{99}, ada, host, {}));
  const Time later{ExecSessions::patience + 1s};
  CHECK(contains(sessions.on_user(session, ada, {}, later).error().what, "host does not answer"));
  CHECK(sessions.on_host(host, {platform::SessionId{1}}, later).closed);
  CHECK(sessions.open(platform::SessionId{99}, ada, host, later));
}

}  // namespace
}  // namespace wattle::test
