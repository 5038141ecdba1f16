#include <csignal>

#include "core/text.hpp"
#include "platform/files.hpp"
#include "tests/cluster/site.hpp"

namespace wattle::test {
namespace {

/// 0 while the coordinator has none.
int learner_of(const Site& site) {
  const std::string coordinator(trimmed(site.lab("lab_pid", {"coordinator"})));
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    const std::string status = platform::read_file(process.path() / "status").value_or("");
    if (contains(status, "Name:\twattle-train\n") && contains(status, "\nPPid:\t" + coordinator + "\n") &&
        !contains(status, "State:\tZ"))
      return std::stoi(process.path().filename());
  }
  return 0;
}

/// Runs a container, and gives the reason for its host.
std::string place_one(const Site& site) {
  CHECK(site.wattle(site.run("burn 0.1")).code == 0);
  const std::string events = site.ok({"events", "--last", "8"});
  return events.substr(std::min(events.rfind("task.placed"), events.size()));
}

TEST_CASE("each learned policy places real containers, and odts goes on when its learner is killed") {
  const auto site = Site::open();
  if (!site) return;
  site->start_coordinator();
  for (const char* host : {"a", "b"}) site->add_host(host);
  // For gnn, the earlier runs are the signature.
  for (const auto& [policy, reason] : {std::pair("evolved", "evolved rule"),
                                       {"unreal", "UNREAL-CP"},
                                       {"gnn", "predicted energy"},
                                       {"gnn-aware", "predicted energy"},
                                       {"gnn-packing", "predicted energy"},
                                       {"odts", "ODTS"}}) {
    site->ok({"policy", "set", "placement", policy});
    const std::string said = place_one(*site);
    CHECK_MESSAGE(contains(said, reason), said);
  }

  site->ok({"policy", "set", "slot", "500ms"});
  site->until("it has learned", [&] {
    place_one(*site);
    return std::ranges::any_of(
        std::filesystem::recursive_directory_iterator(site->folder / "coordinator"),
        [](const auto& file) { return file.path().filename().native().starts_with("odts-"); });
  });
  const int learner = learner_of(*site);
  REQUIRE(learner != 0);
  ::kill(learner, SIGKILL);
  site->until("it says so", [&] {
    CHECK(contains(place_one(*site), "ODTS"));
    return contains(site->read("coordinator.log"), "odts decides without its learner");
  });
  site->until("it learns again",
              [&] { return contains(site->read("coordinator.log"), "odts learns again"); });

  const int second = learner_of(*site);
  REQUIRE(second != 0);
  ::kill(second, SIGSTOP);
  for (int job = 0; job < 2; ++job) CHECK(contains(place_one(*site), "ODTS"));
  if (learner_of(*site) == second) ::kill(second, SIGCONT);
}

}  // namespace
}  // namespace wattle::test
