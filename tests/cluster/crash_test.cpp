#include <algorithm>
#include <sstream>

#include "tests/cluster/site.hpp"

namespace wattle::test {
namespace {

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

constexpr const char* until_released =
    "echo began >>/shared/lines; until test -e /shared/go; do sleep 0.1; done; echo out";

TEST_CASE("kill -9 of the coordinator and of agents, again and again, loses no job and repeats none") {
  const auto site = Site::open();
  if (!site) return;
  site->start_coordinator();
  site->add_host("a");
  site->add_host("b");
  Words jobs;
  for (int each = 0; each < 30; ++each) {
    jobs.push_back(
        site->ok(site->run("echo $WATTLE_JOB >>/shared/lines; sleep 2; echo job $WATTLE_JOB", {"--detach"})));
  }

  // Each blow falls just as another task has begun, while others are being created, running and ending.
  std::size_t begun = 0;
  for (const std::string victim : {"coordinator", "a", "coordinator", "b", "a", "coordinator"}) {
    site->until("another task begins", [&] {
      const std::size_t now_begun = lines_of(site->read("shared/lines")).size();
      return now_begun > begun || now_begun >= jobs.size();
    });
    site->lab("lab_stop", {victim, "KILL"});
    begun = lines_of(site->read("shared/lines")).size();
    victim == "coordinator" ? site->start_coordinator() : site->start_agent(victim);
  }

  site->ok(Words{"wait"} + jobs);
  const Words lines = lines_of(site->read("shared/lines"));
  CHECK(std::is_permutation(lines.begin(), lines.end(), jobs.begin(), jobs.end()));
  for (const std::string& job : jobs) CHECK(site->ok({"logs", job}) == "job " + job);
}

TEST_CASE("a job that ends while its agent is dead is done, once, with its exit code and its log") {
  const auto site = Site::open();
  if (!site) return;
  site->start_coordinator();
  site->add_host("a");
  const std::string id = site->ok(site->run(until_released, {"--detach"}));
  site->until("it runs", [&] { return !site->read("shared/lines").empty(); });
  site->lab("lab_stop", {"a", "KILL"});
  site->folder.write("shared/go", "");
  site->until("it ends", [&] { return site->lab("lab_podman", {"ps", "--quiet"}).empty(); });
  site->start_agent("a");

  CHECK(site->wattle({"wait", id}).code == 0);
  CHECK(site->read("shared/lines") == "began\n");
  CHECK(site->ok({"logs", id}) == "out");
}

TEST_CASE(
    "a coordinator on an empty store stops no running container, before or after its host joins again") {
  const auto site = Site::open();
  if (!site) return;
  site->start_coordinator();
  site->add_host("a");
  site->ok(site->run(until_released, {"--detach"}));
  site->until("it runs", [&] { return !site->read("shared/lines").empty(); });
  const std::string container = site->lab("lab_podman", {"ps", "--quiet"});

  site->lab("lab_stop", {"coordinator", "KILL"});
  for (const char* part : {"", "-wal", "-shm"})
    std::filesystem::remove(site->folder / (std::string("coordinator/store.sqlite") + part));
  site->start_coordinator();
  CHECK(site->field({"jobs"}, "") == "[]");
  site->until("the host is turned away", [&] { return contains(site->read("coordinator.log"), "refused"); });
  CHECK(site->lab("lab_podman", {"ps", "--quiet"}) == container);

  site->invite("a");
  site->lab("lab_stop", {"a"});
  site->start_agent("a");
  site->until("the host reports it", [&] { return site->first_host("/unknown_tasks") == "1"; });
  // This job has the number that the old one had.
  CHECK(site->ok(site->run("echo $WATTLE_JOB")) == "1");
  CHECK(contains(site->lab("lab_podman", {"ps", "--quiet"}), container));
  CHECK(site->read("shared/lines") == "began\n");
}

}  // namespace
}  // namespace wattle::test
