// What must hold of `wattle simulate` under every built-in policy.

#include <fmt/core.h>

#include "cli/study/variant.hpp"
#include "coordinator/logic/migration/policy.hpp"
#include "coordinator/logic/placement/policy.hpp"
#include "coordinator/logic/power/policy.hpp"
#include "core/policy_names.hpp"
#include "tests/study/programs.hpp"

namespace wattle::test {
namespace {

namespace fs = std::filesystem;
using doctest::Approx;

/// Each name in the tables once, beside policies that are quick to simulate.
std::vector<study::Assignments> each_policy() {
  std::vector<study::Assignments> all;
  const auto add = [&](const std::string& key, const auto& names) {
    for (const std::string_view name : names)
      all.push_back({{"scaling", "uncapped"}, {key, std::string(name)}});
  };
  add("placement", coordinator::placement_policy_names());
  add("scaling", scaling_policy_names);
  add("migration", coordinator::migration_policy_names());
  add("idle", coordinator::idle_policy_names());
  return all;
}

Json simulate(const std::string& input, const study::Assignments& policies, Words more) {
  more.insert(more.begin(), {"simulate", input});
  for (const auto& [key, name] : policies)
    more.insert(more.end(), {"--set", fmt::format("{}={}", key, name)});
  return json_of(more);
}

TEST_CASE("a policy that compare runs only once does not depend on the seed") {
  const TempDir folder;
  const std::string input = folder.write("small.json", wattle({"generate", "small"}).out);
  int checked = 0;
  for (const study::Assignments& policies : each_policy()) {
    const Json first = simulate(input, policies, {"--seed", "1"});
    if (first["depends_on_seed"]) continue;
    ++checked;
    CHECK_MESSAGE(simulate(input, policies, {"--seed", "2"})["energy_kwh"] == first["energy_kwh"],
                  policies.back().value);
  }
  CHECK(checked > 10);
}

TEST_CASE("the referee accepts the schedule of every policy, and agrees on its energy") {
  const fs::path referee = source_dir().parent_path() / "shared/referee";
  if (!fs::exists(referee) || !platform::run({.argv = {"python3", "--version"}}))
    return skip_aloud("the referee's check needs ../shared and python3");
  const TempDir folder;
  for (const std::string kind : {"small", "realistic"}) {
    Json scenario = Json::parse(run({"python3", "-B", referee / "generate.py", kind, "1"}).out);
    const auto cut = [](Json& list, std::size_t most) {
      if (list.size() > most) list.erase(list.begin() + static_cast<std::ptrdiff_t>(most), list.end());
    };
    cut(scenario["jobs"], kind == "small" ? 50 : 120);
    cut(scenario["hosts"], kind == "small" ? 25 : 14);
    const std::string input = folder.write("scenario.json", scenario.dump());
    for (const study::Assignments& policies : each_policy()) {
      INFO(kind, ": ", policies.back().key, " ", policies.back().value);
      Words flags{"--schedule", folder / "schedule.csv"};
      if (kind == "small") flags.emplace_back("--as-published");
      const Json own = simulate(input, policies, flags);
      const platform::Exit verdict =
          run({"python3", "-B", referee / "referee.py", input, folder / "schedule.csv"});
      REQUIRE_MESSAGE(verdict.code == 0, verdict.out, verdict.err);
      const Json score = Json::parse(verdict.out);
      CHECK(number(own, "/energy_kwh") / number(score, "/energy_kwh") == Approx(1).epsilon(5e-4));
      CHECK(std::abs(number(own, "/late_share") - number(score, "/violation_rate")) < 1e-4);
      CHECK(std::abs(number(own, "/rejected_share") - number(score, "/rejection_rate")) < 1e-4);
      CHECK(own["moves"] == score["moves"]);
    }
  }
}

}  // namespace
}  // namespace wattle::test
