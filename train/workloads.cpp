#include "train/workloads.hpp"

#include <algorithm>
#include <cmath>

namespace wattle::train {
namespace {

using sim::Episode;
using sim::EpisodeTask;

struct HostType {
  Cores cores;
  Bytes memory;
  double idle_watts;
  double dynamic_watts;
};

constexpr HostType standard_host{68_cores, 68_GiB, 136, 264};
constexpr HostType old_host{32_cores, 64_GiB, 120, 160};
constexpr HostType dense_host{128_cores, 192_GiB, 200, 400};
constexpr HostType small_host{0.6_cores, 2_GiB, 20, 40};

/// The dynamic watts split 100:100:48:16 over CPU, its square, memory and network.
Episode empty_episode(const HostType& type) {
  const Watts part{type.dynamic_watts / 264};
  return {.capacity = {.cores = type.cores, .memory = type.memory},
          .curve = {{type.idle_watts}, part * 100, part * 100, part * 48, part * 16}};
}

Cores in_steps(double cores) { return core_step * std::max(1.0, std::round(cores / core_count(core_step))); }

/// It speeds up in proportion, and its estimate is exact.
EpisodeTask ideal_task(const Episode& host, Cores request, Bytes memory, Duration runtime) {
  return {.spec = {.cores = request, .memory = memory, .runtime = runtime},
          .program = {.runtime = runtime, .max_cores = host.capacity.cores}};
}

EpisodeTask server_task(Random& random, const Episode& host, Duration runtime) {
  const double cores = random.pick({{1, 38}, {2, 33}, {4, 19}, {8, 8}, {16, 2}});
  const double gib_per_core = random.pick({{0.5, 45}, {1, 40}, {1.5, 10}, {2, 5}});
  return ideal_task(host, to_cores(cores), 1_GiB * (cores * gib_per_core), runtime);
}

void blur_estimate(Random& random, EpisodeTask& task, double sigma, double missing_share) {
  task.spec.runtime = from_seconds(to_seconds(task.program.runtime) * random.log_normal(sigma));
  if (random.chance(missing_share)) task.spec.runtime.reset();
}

void set_deadline(EpisodeTask& task, double stretch) {
  task.deadline = task.arrival + from_seconds(to_seconds(task.program.runtime) * stretch);
}

Time arrival_within(Random& random, Duration span) {
  return Time{from_seconds(random.uniform(0, to_seconds(span)))};
}

/// Adds tasks until the next would take the requests past `load` of the cores, or not fit the memory.
template <class MakeTask>
Episode filled(Episode episode, double load, MakeTask make_task) {
  Resources taken;
  while (true) {
    EpisodeTask task = make_task(episode);
    taken += {.cores = task.spec.cores, .memory = task.spec.memory};
    const bool fits = taken.cores <= episode.capacity.cores * load && taken.memory <= episode.capacity.memory;
    if (!fits && !episode.tasks.empty()) break;
    episode.tasks.push_back(std::move(task));
  }
  std::ranges::stable_sort(episode.tasks, {}, &EpisodeTask::arrival);
  return episode;
}

Episode training_host(Random& random) {
  const auto is_held_out = [](double cores) {
    return std::ranges::any_of(
        std::array{standard_host, old_host, dense_host, small_host},
        [&](const HostType& type) { return std::abs(cores / core_count(type.cores) - 1) < 0.05; });
  };
  double cores = random.log_uniform(0.5, 256);
  while (is_held_out(cores)) cores = random.log_uniform(0.5, 256);

  const Watts peak{100};
  const Watts idle = peak * random.uniform(0.25, 0.6);
  const Watts memory = (peak - idle) * random.uniform(0.05, 0.25);
  const Watts squared = (peak - idle - memory) * random.uniform(0.2, 0.6);
  return {.capacity = {.cores = in_steps(cores), .memory = 64_GiB},
          .curve = {.idle = idle,
                    .cpu = peak - idle - memory - squared,
                    .cpu_squared = squared,
                    .memory = memory},
          .slot = from_seconds(random.log_uniform(1, 60))};
}

/// What the tasks of one training episode have in common.
struct Mix {
  double cores;
  double seconds;
  double spread;
  double memory_per_core_share;
  bool linear;
  double estimate_error;
  double missing_share;
  double later_share;
  double deadline_share;
};

EpisodeTask training_task(Random& random, const Episode& host, const Mix& mix) {
  const Cores request = std::min(in_steps(mix.cores * random.log_normal(0.6)), host.capacity.cores);
  const double memory_share =
      request / host.capacity.cores * mix.memory_per_core_share * random.uniform(0.5, 1);
  EpisodeTask task = ideal_task(host, request, host.capacity.memory * std::min(memory_share, 1.0),
                                from_seconds(mix.seconds * random.log_normal(mix.spread)));
  if (!mix.linear) {
    task.program.max_cores = request * (random.chance(0.25) ? 1 : random.log_uniform(1, 12));
    task.program.parallel = 1 - random.log_uniform(0.002, 0.4);
  }
  if (random.chance(0.1)) task.spec.max_cores = request * random.log_uniform(1, 8);
  blur_estimate(random, task, mix.estimate_error, mix.missing_share);
  if (random.chance(mix.later_share)) task.arrival = arrival_within(random, from_seconds(mix.seconds / 2));
  if (random.chance(mix.deadline_share)) set_deadline(task, random.uniform(0.8, 2.5));
  return task;
}

}  // namespace

Episode training_episode(Random& random) {
  const Episode host = training_host(random);
  const double cores = core_count(host.capacity.cores);
  const double load = random.chance(0.15) ? random.log_uniform(0.01, 0.2) : random.uniform(0.15, 1);
  const double count = random.log_uniform(1, std::min(40.0, 10 * cores));
  const bool linear = random.chance(0.45);
  const Mix mix{.cores = cores * load / count,
                .seconds = to_seconds(host.slot) * random.log_uniform(3, 60),
                .spread = random.uniform(0.1, 1.1),
                .memory_per_core_share = random.uniform(0.1, 1.3),
                .linear = linear,
                .estimate_error = linear && random.chance(0.6) ? 0 : random.uniform(0, 0.6),
                .missing_share = random.pick({{0, 6}, {0.2, 3}, {1, 1}}),
                .later_share = random.pick({{0, 1}, {0.3, 1}}),
                .deadline_share = random.pick({{0, 1}, {0.5, 1}, {1, 2}})};
  const auto can_grow = [&](const EpisodeTask& task) {
    return task.spec.cores < std::min(task.spec.max_cores.value_or(host.capacity.cores), host.capacity.cores);
  };
  // Where no task can go above its request, the agent decides nothing, and there is nothing to learn from.
  while (true) {
    Episode episode =
        filled(host, load, [&](const Episode& empty) { return training_task(random, empty, mix); });
    if (std::ranges::any_of(episode.tasks, can_grow)) return episode;
  }
}

Episode publication_episode(Random& random) {
  const double load = random.uniform(0.2, 1);
  return filled(empty_episode(standard_host), load, [&](const Episode& host) {
    const auto slots = 167 + static_cast<int>(random.exponential(36.5));
    EpisodeTask task = server_task(random, host, slots * host.slot);
    if (random.chance(0.3)) task.arrival = Time{static_cast<int>(random.below(20)) * host.slot};
    set_deadline(task, random.uniform(1.1, 1.5));
    return task;
  });
}

Episode realistic_episode(Random& random) {
  const HostType type = std::array{old_host, standard_host, dense_host}.at(random.below(3));
  const double load = random.uniform(0.2, 1);
  return filled(empty_episode(type), load, [&](const Episode& host) {
    const double seconds = std::clamp(1800 * random.log_normal(1), 60.0, 21600.0);
    EpisodeTask task = server_task(random, host, from_seconds(seconds));
    task.program.max_cores = task.spec.cores * random.pick({{1, 30}, {2, 35}, {4, 25}, {8, 10}});
    task.program.parallel = random.pick({{0.7, 15}, {0.9, 30}, {0.97, 30}, {0.995, 25}});
    blur_estimate(random, task, 0.4, 0.1);
    if (random.chance(0.3)) task.arrival = arrival_within(random, 30min);
    // Below 1 stands for slack that was spent in a queue.
    set_deadline(task, random.uniform(0.9, 2.5));
    return task;
  });
}

Episode small_episode(Random& random) {
  Episode empty = empty_episode(small_host);
  empty.slot = 2s;
  const double load = random.uniform(0.3, 1);
  return filled(empty, load, [&](const Episode& host) {
    const Cores request = in_steps(random.uniform(0.1, 0.3));
    EpisodeTask task = ideal_task(host, request, 64_MiB, from_seconds(random.uniform(4, 20)));
    blur_estimate(random, task, 0.2, 0.2);
    if (random.chance(0.3)) task.arrival = arrival_within(random, 4s);
    set_deadline(task, random.uniform(0.9, 2.5));
    return task;
  });
}

}  // namespace wattle::train
