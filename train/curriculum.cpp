#include "train/curriculum.hpp"

#include <algorithm>
#include <cmath>

#include "train/workloads.hpp"

namespace wattle::train {
namespace {

using sim::Episode;
using sim::EpisodeTask;

Episode training_host(Random& random) {
  const auto draw = [&] {
    return random.chance(0.15) ? random.log_uniform(0.5, 4) : random.log_uniform(4, 256);
  };
  double cores = draw();
  while (is_held_out_size(to_cores(cores))) cores = draw();

  const Watts peak{100};
  const Watts idle = peak * random.uniform(0.2, 0.6);
  const Watts memory = (peak - idle) * random.uniform(0.02, 0.25);
  const Watts squared = (peak - idle - memory) * random.uniform(0, 0.65);
  return {.capacity = {.cores = in_steps(cores), .memory = 64_GiB},
          .curve = {.idle = idle,
                    .cpu = peak - idle - memory - squared,
                    .cpu_squared = squared,
                    .memory = memory},
          .slot = from_seconds(random.log_uniform(1, 60))};
}

/// What the tasks of one episode have in common.
struct Mix {
  /// What earlier runs have shown of the speed-up. One image may run many programs, and so show their mean.
  enum class Known { nothing, the_mean, each };

  double cores;
  double seconds;
  double spread;
  double memory_per_core_share;
  double serial_share;  ///< The median. At zero, all speed up in proportion.
  Known known;
  double estimate_error;
  double missing_share;
  double deadline_share;
};

Mix training_mix(Random& random, const Episode& host, double load) {
  const double cores = core_count(host.capacity.cores);
  // Crowded hosts are rare, since an episode takes time in proportion to its containers.
  const double count =
      random.chance(0.03) ? random.log_uniform(40, most_containers) : random.log_uniform(1, 40);
  const bool linear = random.chance(0.3);
  return {.cores = std::max(cores * load / count, 0.05),
          .seconds = to_seconds(host.slot) * random.log_uniform(3, 100),
          .spread = random.uniform(0.1, 1.1),
          .memory_per_core_share = random.uniform(0.1, 1.3),
          .serial_share = linear ? 0 : random.log_uniform(0.01, 0.15),
          .known = static_cast<Mix::Known>(random.pick({{0, 3}, {1, 4}, {2, 3}})),
          .estimate_error = linear && random.chance(0.6) ? 0 : random.uniform(0, 0.6),
          .missing_share = random.pick({{0, 6}, {0.2, 3}, {1, 1}}),
          .deadline_share = random.pick({{0, 1}, {0.5, 1}, {1, 2}})};
}

void draw_speed_up(Random& random, const Mix& mix, EpisodeTask& task) {
  constexpr double spread = 1.2;
  constexpr double most_serial = 0.5;
  double serial = 0;
  if (mix.serial_share > 0) {
    serial = std::min(mix.serial_share * random.log_normal(spread), most_serial);
    task.program.max_cores = task.spec.cores * (random.chance(0.25) ? 1 : random.log_uniform(1, 12));
    task.program.parallel = 1 - serial;
  }
  if (mix.known == Mix::Known::nothing) return;
  if (mix.known == Mix::Known::the_mean) serial = mix.serial_share * std::exp(spread * spread / 2);
  // The coordinator gives the most that it cannot rule out.
  task.precedent.serial_share = serial * random.uniform(0.8, 1.4) + random.pick({{0, 2}, {0.002, 1}});
}

EpisodeTask training_task(Random& random, const Episode& host, const Mix& mix) {
  const Cores request = std::min(in_steps(mix.cores * random.log_normal(0.7)), host.capacity.cores * 0.75);
  const double memory_share =
      request / host.capacity.cores * mix.memory_per_core_share * random.uniform(0.5, 1);
  EpisodeTask task = ideal_task(host, request, host.capacity.memory * memory_share,
                                from_seconds(mix.seconds * random.log_normal(mix.spread)));
  draw_speed_up(random, mix, task);
  if (random.chance(0.1)) task.spec.max_cores = request * random.log_uniform(1, 8);
  blur_estimate(random, task, mix.estimate_error, mix.missing_share);
  if (random.chance(mix.deadline_share)) set_deadline(task, random.uniform(0.8, 2.5));
  return task;
}

/// Its load wanders around its request, which leaves room for the widest task.
EpisodeTask training_service(Random& random, const Episode& host) {
  const Cores request = host.capacity.cores * random.uniform(0.03, 0.24);
  sim::Demand demand{.step = host.slot * 3};
  for (int step = 0; step < 16; ++step) demand.levels.push_back(request * (0.7 * random.log_normal(0.5)));
  return {.spec = {.cores = request},
          .program = {.max_cores = host.capacity.cores, .demand = std::make_shared<sim::Demand>(demand)}};
}

}  // namespace

Episode training_episode(Random& random) {
  const Episode host = training_host(random);
  const double load = random.chance(0.15) ? random.log_uniform(0.01, 0.2) : random.uniform(0.15, 1);
  const Mix mix = training_mix(random, host, load);
  const MakeTask make_task = [&](const Episode& empty) { return training_task(random, empty, mix); };
  Episode episode;
  while (!has_room_to_grow(episode)) episode = filled(host, load, make_task);
  if (random.chance(share_with_later_work)) add_later_work(episode, random, make_task);
  if (random.chance(0.1)) episode.tasks.insert(episode.tasks.begin(), training_service(random, host));
  return episode;
}

}  // namespace wattle::train
