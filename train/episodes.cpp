#include "train/episodes.hpp"

#include <algorithm>
#include <cmath>

namespace wattle::train {

using sim::Episode;
using sim::EpisodeTask;

Cores in_steps(double cores) { return core_step * std::max(1.0, std::round(cores / core_count(core_step))); }

EpisodeTask ideal_task(const Episode& host, Cores request, Bytes memory, Duration runtime) {
  return {.spec = {.cores = request, .memory = memory, .runtime = runtime},
          .program = {.runtime = runtime, .max_cores = host.capacity.cores}};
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

Episode filled(Episode host, double load, const MakeTask& make_task) {
  Resources taken;
  while (host.tasks.size() < most_containers) {
    EpisodeTask task = make_task(host);
    taken += {.cores = task.spec.cores, .memory = task.spec.memory};
    const bool fits = taken.cores <= host.capacity.cores * load && taken.memory <= host.capacity.memory;
    if (!fits && !host.tasks.empty()) break;
    host.tasks.push_back(std::move(task));
  }
  std::ranges::stable_sort(host.tasks, {}, &EpisodeTask::arrival);
  return host;
}

void add_later_work(Episode& episode, Random& random, const MakeTask& make_task) {
  const auto count = static_cast<double>(episode.tasks.size());
  double seconds = 0;
  for (const EpisodeTask& task : episode.tasks) seconds += to_seconds(task.program.runtime);
  const double gap = seconds / (count * count) * random.uniform(0.7, 1.5);
  Duration clock{};
  for (auto left = static_cast<int>(1 + count * random.uniform(0.5, 2)); left > 0; --left) {
    EpisodeTask task = make_task(episode);
    clock += from_seconds(random.exponential(gap));
    task.arrival += clock;
    if (task.deadline) *task.deadline += clock;
    episode.tasks.push_back(std::move(task));
  }
  std::ranges::stable_sort(episode.tasks, {}, &EpisodeTask::arrival);
}

bool has_room_to_grow(const Episode& episode) {
  const Cores host = episode.capacity.cores;
  return std::ranges::any_of(episode.tasks, [&](const EpisodeTask& task) {
    return !task.is_service() && task.spec.cores < std::min(task.spec.max_cores.value_or(host), host);
  });
}

}  // namespace wattle::train
