#pragma once

// Small clusters whose energy can be worked out on paper.

#include "agent/logic/scaling/factory.hpp"
#include "sim/simulation.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {

/// It knows its run time, and cannot use more than its request.
inline sim::WorkloadTask rigid(Cores cores, Duration runtime, Bytes memory = 1_GiB) {
  return {.cores = cores,
          .memory = memory,
          .estimate = runtime,
          .program = {.runtime = runtime, .max_cores = cores}};
}

struct PaperCluster {
  /// On, a host draws 100 W + 80 W·u + 40 W·u² + 20 W·memory + 10 W·network. Its transitions cost 1500 J
  /// (boot), 200 J (shutdown), 600 J (resume) and 900 J (suspend).
  explicit PaperCluster(std::size_t hosts) {
    fleet.types = {{.capacity = {10_cores, 10_GiB, BitsPerSecond{100}},
                    .power = {.curve = {.idle{100}, .cpu{80}, .cpu_squared{40}, .memory{20}, .network{10}}},
                    .asleep{60},
                    .boot = {30s, Watts{50}},
                    .shutdown = {10s, Watts{20}},
                    .resume = {6s, Watts{100}},
                    .suspend = {9s, Watts{100}}}};
    fleet.hosts.resize(hosts);
  }

  sim::WorkloadJob& add(Duration arrival, std::vector<sim::WorkloadTask> tasks) {
    for (sim::WorkloadTask& task : tasks) task.id = next_id++;
    return workload.jobs.emplace_back(sim::WorkloadJob{.arrival = Time{arrival}, .tasks = std::move(tasks)});
  }

  sim::RunResult run(std::unique_ptr<coordinator::PlacementPolicy> own_placement = nullptr) {
    schedule.clear();
    const models::Weights weights = must(models::shipped_weights());
    return must(sim::simulate(
        workload, fleet,
        {.settings = settings,
         .seed = seed,
         .scaling_of_host = [&](std::uint64_t own) { return agent::scaling_factory(weights, own); },
         .models = models,
         .learn = learn,
         .own_placement = std::move(own_placement),
         .write_schedule = [&](std::string_view rows) { schedule += rows; }}));
  }

  sim::Fleet fleet;
  sim::Workload workload;
  coordinator::Settings settings{.placement = "first-fit",
                                 .scaling = "none",
                                 .migration = "none",
                                 .idle = "off",
                                 .min_on = 0s,
                                 .min_off = 0s};
  models::Library models;
  decltype(sim::RunSetup::learn) learn;
  std::uint64_t seed = 1;
  std::uint64_t next_id = 0;
  std::string schedule;
};

}  // namespace wattle::test
