#include "coordinator/logic/odts/observation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "coordinator/logic/placement/curves.hpp"

namespace wattle::coordinator {
namespace {

constexpr double exploration = 0.05;
constexpr std::size_t most_waiting_lessons = 4096;

float scaled(Duration age) {
  constexpr float log_of_a_month = 10.7F;
  return std::log(1 + static_cast<float>(to_seconds(std::max<Duration>(age, 0s)) / 60)) / log_of_a_month;
}

Watts draw_at(const Host& host, const Resources& load) {
  const Resources capacity = host.capacity();
  return whole_host_curve(*host.record.facts)
      .at(std::min(load.cores / capacity.cores, 1.0), load.memory / capacity.memory);
}

bool has_size(const Host& host) {
  const Resources capacity = host.capacity();
  return !host.record.removed && capacity.cores > Cores{} && capacity.memory > Bytes{};
}

}  // namespace

OdtsObservation::OdtsObservation(const Cluster& cluster, Time now) : cluster_(cluster), now_(now) {
  std::vector<std::pair<float, float>> used;
  used.reserve(cluster.hosts.size());
  std::size_t count = 0;
  Bytes memory;
  Watts idle;
  for (const Host& host : cluster.hosts) {
    if (!has_size(host)) continue;
    ++count;
    const PowerCurve& curve = whole_host_curve(*host.record.facts);
    idle += curve.idle;
    peak_ += curve.at(1);
    cores_ += host.capacity().cores;
    memory += host.capacity().memory;
    const Resources load = host.load();
    if (!host.empty() || host.record.power.state == PowerState::on) power_ += draw_at(host, load);
    if (host.empty()) continue;
    busy_ += std::min(load.cores, host.capacity().cores);
    used.emplace_back(load.cores / host.allowance().cores, scaled(oldest_age(host)));
  }
  if (count == 0) return;
  const double each = 1 / static_cast<double>(count);
  mean_capacity_ = {.cores = cores_ * each, .memory = memory * each};
  mean_idle_ = std::max(idle * each, mean_idle_);

  std::ranges::sort(used, std::greater{});
  for (std::size_t part = 0; part < models::odts_parts; ++part) {
    const std::size_t first = part * count / models::odts_parts;
    const std::size_t end = std::max(first + 1, (part + 1) * count / models::odts_parts);
    for (std::size_t i = first; i < std::min(end, used.size()); ++i) {
      state_.utilisation[part] += used[i].first / static_cast<float>(end - first);
      state_.oldest_age[part] += used[i].second / static_cast<float>(end - first);
    }
  }
}

// Tasks are in the order of their jobs, and a move does not make one younger.
Duration OdtsObservation::oldest_age(const Host& host) const {
  return host.tasks.empty() ? Duration{}
                            : now_ - cluster_.find_job(host.tasks.begin()->job)->record.submitted;
}

models::OdtsState OdtsObservation::state(const Resources& task, Duration age) const {
  models::OdtsState state = state_;
  state.task_cores = static_cast<float>(task.cores / mean_capacity_.cores);
  state.task_memory = static_cast<float>(task.memory / mean_capacity_.memory);
  state.task_age = scaled(age);
  return state;
}

models::OdtsOption OdtsObservation::option(const Host& host, const Resources& load,
                                           const Resources& task) const {
  const Resources room = host.allowance();
  const Resources with = load + task;
  const Watts before = load.cores > Cores{} ? draw_at(host, load) : Watts{};
  return {.cores = static_cast<float>(load.cores / room.cores),
          .memory = static_cast<float>(load.memory / room.memory),
          .cores_after = static_cast<float>(with.cores / room.cores),
          .memory_after = static_cast<float>(with.memory / room.memory),
          .oldest_age = scaled(oldest_age(host)),
          .wakes = host.availability() == Availability::asleep ? 1.0F : 0.0F,
          .added_power = static_cast<float>((draw_at(host, with) - before) / mean_idle_)};
}

double OdtsObservation::efficiency() const {
  return power_ > Watts{} ? (busy_ / cores_) * (peak_ / power_) : 0;
}

OdtsChoice choose(const models::OdtsNetwork& network, const models::OdtsState& state,
                  std::span<const models::OdtsOption> options, Random* random) {
  std::vector<float> values = network.values(state, options);
  std::ranges::replace_if(
      values, [](float value) { return std::isnan(value); }, -INFINITY);
  OdtsChoice choice{.explores = random != nullptr && random->chance(exploration), .step = {.state = state}};
  std::vector<std::size_t> order(options.size());
  std::iota(order.begin(), order.end(), 0);
  const std::size_t kept = std::min(order.size(), choice.step.best.size());
  std::partial_sort(
      order.begin(), order.begin() + static_cast<std::ptrdiff_t>(kept), order.end(),
      [&](std::size_t a, std::size_t b) { return std::pair(-values[a], a) < std::pair(-values[b], b); });
  for (std::size_t i = 0; i < choice.step.best.size(); ++i) choice.step.best[i] = options[order[i % kept]];
  choice.option = choice.explores ? std::ranges::min_element(options, {}, &models::OdtsOption::added_power) -
                                        options.begin()
                                  : order[0];
  choice.step.chosen = options[choice.option];
  return choice;
}

void hand_in(const models::OdtsStep& step, std::vector<models::OdtsStep>& lessons) {
  if (lessons.size() < most_waiting_lessons) lessons.push_back(step);
}

}  // namespace wattle::coordinator
