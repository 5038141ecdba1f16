// The time that each learned policy takes for one placement, in a simulated cluster whose hosts are all on.

#include <benchmark/benchmark.h>

#include <algorithm>

#include "agent/logic/scaling/factory.hpp"
#include "sim/inputs/generator.hpp"
#include "sim/simulation.hpp"

namespace wattle::sim {
namespace {

using coordinator::PlacementPolicy;

class Timed final : public PlacementPolicy {
 public:
  Timed(std::string_view name, std::vector<double>& milliseconds)
      : policy_(coordinator::make_placement_policy(name)), milliseconds_(milliseconds) {}

  coordinator::Proposal place(const coordinator::PlacementView& view,
                              const coordinator::Unit& unit) override {
    const auto begun = std::chrono::steady_clock::now();
    coordinator::Proposal proposal = policy_->place(view, unit);
    milliseconds_.push_back(
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - begun).count());
    return proposal;
  }

 private:
  std::unique_ptr<PlacementPolicy> policy_;
  std::vector<double>& milliseconds_;
};

/// In order. The first half is left out: the hosts are still filling, and no signature is known yet.
std::vector<double> decision_times(const Scenario& scenario, std::string_view policy) {
  std::vector<double> times;
  simulate(scenario.workload, scenario.fleet,
           {.settings =
                {.placement = std::string(policy), .scaling = "none", .migration = "none", .idle = "stay-on"},
            .scaling_of_host = [](std::uint64_t seed) { return agent::scaling_factory(nullptr, seed); },
            .own_placement = std::make_unique<Timed>(policy, times)})
      .value();
  times.erase(times.begin(), times.begin() + std::ssize(times) / 2);
  std::ranges::sort(times);
  return times;
}

void decide(benchmark::State& state, const char* policy) {
  const auto hosts = static_cast<std::uint32_t>(state.range(0));
  const Scenario scenario =
      generate({.kind = WorkloadKind::large, .tasks = 60 * hosts, .hosts = hosts, .span = 12h});
  while (state.KeepRunning()) {
    const std::vector<double> own = decision_times(scenario, policy);
    const std::vector<double> plain = decision_times(scenario, "best-fit");
    state.counters["median_ms"] = own[own.size() / 2];
    state.counters["p99_ms"] = own[own.size() * 99 / 100];
    state.counters["times_best_fit"] = own[own.size() / 2] / plain[plain.size() / 2];
  }
}

BENCHMARK_CAPTURE(decide, odts, "odts")->Arg(600)->Unit(benchmark::kSecond)->Iterations(1);
BENCHMARK_CAPTURE(decide, evolved, "evolved")->Arg(600)->Unit(benchmark::kSecond)->Iterations(1);
BENCHMARK_CAPTURE(decide, gnn, "gnn")->Arg(100)->Unit(benchmark::kSecond)->Iterations(1);
BENCHMARK_CAPTURE(decide, gnn_aware, "gnn-aware")->Arg(100)->Unit(benchmark::kSecond)->Iterations(1);
BENCHMARK_CAPTURE(decide, unreal, "unreal")->Arg(100)->Unit(benchmark::kSecond)->Iterations(1);

}  // namespace
}  // namespace wattle::sim
