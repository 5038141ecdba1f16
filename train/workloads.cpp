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

EpisodeTask server_task(Random& random, const Episode& host, Duration runtime) {
  const double cores = random.pick({{1, 38}, {2, 33}, {4, 19}, {8, 8}, {16, 2}});
  const double gib_per_core = random.pick({{0.5, 45}, {1, 40}, {1.5, 10}, {2, 5}});
  return ideal_task(host, to_cores(cores), 1_GiB * (cores * gib_per_core), runtime);
}

}  // namespace

bool is_held_out_size(Cores cores) {
  return std::ranges::any_of(std::array{standard_host, old_host, dense_host, small_host},
                             [&](const HostType& type) { return std::abs(cores / type.cores - 1) < 0.05; });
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
