#include "agent/daemon/metrics.hpp"

#include <set>
#include <sstream>

#include "platform/process.hpp"
#include "tests/agent_daemon/fake_machine.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {
namespace {

using namespace agent;

std::vector<std::string> series_of(const std::string& page) {
  std::vector<std::string> series;
  std::istringstream lines(page);
  for (std::string line; std::getline(lines, line);)
    if (!line.starts_with('#')) series.push_back(line.substr(0, line.rfind(' ')));
  return series;
}

}  // namespace

TEST_CASE("odd names are label values, no series appears twice, and promtool accepts the page") {
  const Powercap tree;
  tree.add("intel-rapl:0", "package-1-die-3");
  tree.add("intel-rapl:0:0", "dram");
  tree.add("intel-rapl:1", "package-12");
  tree.add("intel-rapl:1:0", "dram");
  tree.add("intel-rapl:2", "psys");
  Sampler sampler({}, {}, Meter({4_cores, 4_cores}, tree.rapl()), at(0s));
  sampler.sample(at(1s));
  MetricsSnapshot snapshot = snapshot_of(sampler);
  snapshot.coordinator_up = true;
  const MetricsSnapshot::Container odd{
      "a\"} 1\nforged{x=\"\\", "\xff\x1b", "t", {{2}, 3, 1}, Joules{5}, 1_cores, 2_cores};
  snapshot.containers = {odd, odd, {.name = "unmetered"}};

  const std::string page = metrics_page(snapshot);
  CHECK(contains(page, R"(wattle_rapl_joules_total{zone="package-1-die-3",domain="dram"})"));
  CHECK(contains(page, R"(wattle_rapl_joules_total{zone="package-12",domain="package"})"));
  CHECK(!contains(page, "joules_total{container=\"unmetered\""));
  const auto series = series_of(page);
  CHECK(std::set(series.begin(), series.end()).size() == series.size());
  for (const std::string& name : series) CHECK_MESSAGE(name.starts_with("wattle_"), name);

  if (!platform::run({.argv = {"promtool", "--version"}})) return skip_aloud("promtool is not installed");
  const auto checked = must(
      platform::run({.argv = {"sh", "-c", "promtool check metrics <\"$0\"", tree.root.write("page", page)},
                     .deadline = 2min}));
  CHECK_MESSAGE(checked.succeeded(), checked.out, checked.err);
}

TEST_CASE("5,000 short containers leave no series behind, and their energy reaches the totals") {
  FakeMachine machine;
  Sampler& sampler = machine.sampler;
  const std::size_t descriptors = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  std::size_t most_series = 0;
  for (int round = 0; round < 500; ++round) {
    for (int i = 0; i < 10; ++i) {
      REQUIRE(sampler.add(machine.start(round * 10 + i), Sampler::Since::its_start, {}) != nullptr);
      machine.use(round * 10 + i, 2);
    }
    sampler.sample(at((round + 1) * 2s));
    const std::string page = metrics_page(snapshot_of(sampler));
    REQUIRE(!contains(page, "pid"));
    most_series = std::max(most_series, series_of(page).size());
    for (int i = 0; i < 10; ++i) sampler.remove(FakeMachine::id(round * 10 + i));
  }
  CHECK(most_series < 100);
  CHECK(!contains(metrics_page(snapshot_of(sampler)), "wattle_container"));
  CHECK(std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}) <= descriptors);
  CHECK(sampler.meter().energy().value().containers.value == doctest::Approx(10'000));
}

}  // namespace wattle::test
