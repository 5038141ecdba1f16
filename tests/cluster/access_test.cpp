#include <fmt/core.h>

#include "platform/clock.hpp"
#include "platform/control.hpp"
#include "platform/files.hpp"
#include "platform/transport/enrolment.hpp"
#include "platform/transport/uplink.hpp"
#include "tests/cluster/site.hpp"

namespace wattle::test {
namespace {

// Returns once the coordinator has answered the report, and so has acted on it.
void report_until_answered(const Site& site, platform::Uplink& uplink, HostReport report) {
  site.until("the report is answered", [&] {
    ++report.stamp.generation;
    report.sent = platform::now();
    uplink.send(report, platform::now());
    return !uplink.receive(platform::now()).empty();
  });
}

TEST_CASE("a peer with an unknown key is refused, though it knows the coordinator's") {
  const auto site = Site::open();
  if (!site) return;
  site->start_coordinator();
  site->invite("a");
  auto token = must(platform::read_token_file(site->folder / "a.token"));
  token.one_time_key = platform::KeyPair::generate();
  must(platform::write_private_file(site->folder / "a.token", to_text(token)));
  site->configure_agent("a");
  site->start_agent("a");
  site->until("it is refused", [&] { return contains(site->read("coordinator.log"), "refused"); });
  CHECK(site->first_host() == "invited");
}

TEST_CASE("a host cannot end another's task, write its log, or use its spent token") {
  const auto site = Site::open();
  if (!site) return;
  site->start_coordinator();
  site->add_host("a");
  const std::string id =
      site->ok(site->run("until test -e /shared/go; do sleep 0.1; done; echo mine; exit 7", {"--detach"}));
  site->until("it runs", [&] { return site->job(id) == "running"; });
  const AttemptId attempt{std::stoull(site->job(id, "/tasks/0/attempt"))};

  site->invite("liar");
  const TempDir state;
  const auto holder_of = [&](const std::string& file) {
    return platform::Identity{platform::KeyPair::generate(),
                              must(platform::read_token_file(site->folder / file))};
  };
  const platform::Identity identity = holder_of("liar.token");
  REQUIRE(platform::enrol(identity, "other", 1min));
  must(platform::store_as_enrolled(state.path(), identity));
  auto liar = must(platform::Uplink::open({.state_folder = state.path(), .hardware_id = "other"}));
  const AttemptStatus forged{.attempt = attempt,
                             .task = {JobId{1}, 0},
                             .phase = AttemptPhase::ended,
                             .request = 0.1_cores,
                             .memory = 32_MiB,
                             .limit = 0.1_cores,
                             .outcome = Outcome{.exit_code = 0}};
  report_until_answered(*site, liar,
                        {.stamp = {.boot = 1},
                         .facts = {.hardware_id = "other",
                                   .address = "127.0.0.1",
                                   .capacity = {1_cores, 1_GiB, BitsPerSecond{1}}},
                         .attempts = {forged}});
  CHECK(must(liar.log_channel().send({attempt, 0, "forged"}, 1min)).refused);
  CHECK(site->job(id) == "running");

  const auto theft = platform::enrol(holder_of("a.token"), "third", 1min);
  REQUIRE(!theft);
  CHECK(contains(theft.error().error.cause, "used already"));

  site->folder.write("shared/go", "");
  CHECK(site->wattle({"wait", id}).code == 7);
  CHECK(site->ok({"logs", id}) == "mine");
}

TEST_CASE("a local caller may do what its role allows, and a malformed request harms nothing") {
  const auto site = Site::open();
  if (!site) return;
  site->coordinator_config = "[access]\nsubmit_group = \"users\"\n";
  site->start_coordinator();
  using std::filesystem::perms;
  std::filesystem::permissions(site->folder.path(), perms::others_exec, std::filesystem::perm_options::add);
  std::filesystem::copy_file(build_dir() / "bin/wattle", site->folder / "wattle");
  const auto as = [&](const std::string& uid, const std::string& groups, const Words& arguments) {
    return must(
        platform::run({.argv = Words{"setpriv", "--reuid", uid, "--regid", uid, groups,
                                     site->folder / "wattle", "--socket", site->folder / "wattle.sock"} +
                               arguments}));
  };
  const auto viewer = [&](const Words& arguments) { return as("60001", "--clear-groups", arguments); };
  const auto member = [&](const Words& arguments) { return as("60002", "--groups=users", arguments); };

  CHECK(member({"run", "--detach", "image", "secret-argument"}).out == "1\n");
  CHECK(site->job("1", "/owner") == "uid 60002");
  CHECK(contains(member({"status", "1", "--json"}).out, "secret-argument"));
  CHECK(contains(member({"policy", "set", "slot", "5s"}).err, "operator_group"));
  CHECK(member({"host", "add", "mine"}).code == 1);

  const auto seen = viewer({"status", "1", "--json"});
  CHECK((seen.succeeded() && !contains(seen.out, "secret-argument")));
  CHECK(contains(viewer({"run", "--detach", "image"}).err, "submit_group"));
  CHECK(contains(viewer({"logs", "1"}).err, "belongs to"));
  CHECK(contains(viewer({"cancel", "1"}).err, "belongs to"));

  const auto call = [&](const std::string& request) {
    return platform::call_control(site->folder / "wattle.sock", request, 1min).value_or("");
  };
  for (const std::string& request :
       Words{"", "[]", std::string(1'000'000, '['), R"({"version":1,"command":"job.show","job":"x"})",
             R"({"version":1,"command":"job.show","job":1e308})",
             R"({"version":1,"command":"job.show","job":1.5})"}) {
    CHECK(contains(call(request), "malformed"));
  }
  CHECK(call(std::string(9'000'000, ' ')).empty());
  // A client that lost the answer asks again.
  const std::string submit =
      R"({"version":1,"command":"job.submit","request":"k","text":"[[task]]\nimage='a'"})";
  CHECK(call(submit) == "{\"result\":{\"id\":2}}\n");
  site->lab("lab_stop", {"coordinator", "KILL"});
  site->start_coordinator();
  CHECK(call(submit) == "{\"result\":{\"id\":2}}\n");
  CHECK(member({"cancel", "1"}).succeeded());
}

}  // namespace
}  // namespace wattle::test
