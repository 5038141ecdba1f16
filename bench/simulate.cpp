// The simulator's speed and memory on one core. Each time includes generating the workload.

#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <ctime>

#include "agent/logic/scaling/factory.hpp"
#include "sim/inputs/generator.hpp"
#include "sim/simulation.hpp"

namespace wattle::sim {
namespace {

using coordinator::Settings;

const Settings plain_best_fit{.placement = "best-fit", .scaling = "none", .migration = "none"};

// As generated, the month fills 44.5% of the cores. Longer tasks make that half.
void stretch(Workload& workload) {
  for (WorkloadJob& job : workload.jobs) {
    for (WorkloadTask& task : job.tasks) task.estimate = task.program.runtime = task.program.runtime * 9 / 8;
    job.deadline = job.arrival + (*job.deadline - job.arrival) * 9 / 8;
  }
}

/// Returns the CPU seconds that it took.
double play(benchmark::State& state, const Recipe& recipe, const Settings& settings) {
  const std::clock_t begun = std::clock();
  Scenario scenario = generate(recipe);
  if (recipe.span) stretch(scenario.workload);
  const models::Weights weights = models::shipped_weights().value();
  const auto result = simulate(scenario.workload, scenario.fleet,
                               {.settings = settings, .scaling_of_host = [&](std::uint64_t seed) {
                                  return agent::scaling_factory(weights, seed);
                                }});
  if (!result) {
    state.SkipWithError(describe(result.error()).c_str());
    return 0;
  }
  Cores fleet_cores;
  for (const FleetHost& host : scenario.fleet.hosts)
    fleet_cores += scenario.fleet.types[host.type].capacity.cores;
  state.counters["tasks"] = static_cast<double>(result->tasks);
  state.counters["rejected"] = static_cast<double>(result->rejected);
  if (recipe.span) state.counters["load"] = result->work / (fleet_cores * *recipe.span);
  return static_cast<double>(std::clock() - begun) / CLOCKS_PER_SEC;
}

Recipe month_with(std::uint32_t tasks, Duration span) {
  return {.kind = WorkloadKind::large, .tasks = tasks, .hosts = 600, .span = span};
}

void large(benchmark::State& state, const char* scaling) {
  while (state.KeepRunning()) play(state, {.kind = WorkloadKind::large}, {.scaling = scaling});
}

// A tenth of the tasks is played both ways: in a tenth of the time, and at a tenth of the load.
void month(benchmark::State& state) {
  constexpr std::uint32_t tasks = 2'700'000;
  constexpr Duration span = std::chrono::days(29);
  constexpr int repeats = 3;
  double shorter = 0;
  double thinner = 0;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    shorter += play(state, month_with(tasks / 10, span / 10), plain_best_fit) / repeats;
    thinner += play(state, month_with(tasks / 10, span), plain_best_fit) / repeats;
  }
  while (state.KeepRunning()) {
    const double whole = play(state, month_with(tasks, span), plain_best_fit);
    state.counters["times_a_tenth_as_long"] = whole / shorter;
    state.counters["times_a_tenth_as_busy"] = whole / thinner;
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_MB"] = static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

BENCHMARK_CAPTURE(large, water_fill, "water-fill")->Unit(benchmark::kSecond)->Iterations(1);
BENCHMARK_CAPTURE(large, qmix, "qmix")->Unit(benchmark::kSecond)->Iterations(1);
BENCHMARK(month)->Unit(benchmark::kSecond)->Iterations(1);

}  // namespace
}  // namespace wattle::sim
