#include "coordinator/logic/migration/by_load.hpp"

#include <algorithm>
#include <cmath>

#include "coordinator/logic/migration/round.hpp"
#include "coordinator/logic/placement/elastic.hpp"

namespace wattle::coordinator {
namespace {

constexpr std::string_view underloaded = "its host is underloaded";

/// Scores a task by the host that it leaves behind, and a target by what it becomes.
template <double (*unevenness)(const Resources& load, const Resources& capacity)>
constexpr Criteria keeping_even{
    [](const Standing& source, std::span<const Movable> tasks) {
      return scores_of(
          tasks, [&](const Movable& task) { return unevenness(source.load - task.size, source.capacity); });
    },
    [](const Standing& /*source*/, const Movable& task, std::span<Standing* const> targets) {
      return scores_of(
          targets, [&](const Standing* host) { return unevenness(host->load + task.size, host->capacity); });
    }};

/// The standard deviation of the two utilisations over their mean.
double variation(const Resources& load, const Resources& capacity) {
  const double cpu = load.cores / capacity.cores;
  const double memory = load.memory / capacity.memory;
  return cpu + memory > 0 ? std::abs(cpu - memory) / (cpu + memory) : 0;
}

/// Shares of a host's cores and memory.
using Point = std::array<double, 2>;

/// From this share on, RIAL counts memory as overused too.
constexpr double heavy_use = 0.8;

/// An overused resource weighs more than 1, the more so the less is left. Any other weighs what is left.
Point weights_of(const Standing& source, const std::array<bool, 2>& overused) {
  Point weights{1 - source.cpu_share(), 1 - source.memory_share()};
  for (std::size_t k = 0; k < weights.size(); ++k) {
    if (overused[k]) weights[k] = 1 / std::max(weights[k], 0.01);
  }
  return weights;
}

/// The ideal has the most of each resource that is `wanted`, and the least of the others.
std::vector<double> distances_to_ideal(const std::vector<Point>& points, const Point& weights,
                                       const std::array<bool, 2>& wanted) {
  Point ideal = points.front();
  for (const Point& point : points) {
    for (std::size_t k = 0; k < ideal.size(); ++k)
      ideal[k] = wanted[k] ? std::max(ideal[k], point[k]) : std::min(ideal[k], point[k]);
  }
  return scores_of(points, [&](const Point& point) {
    const double cpu = weights[0] * (point[0] - ideal[0]);
    const double memory = weights[1] * (point[1] - ideal[1]);
    return cpu * cpu + memory * memory;
  });
}

constexpr Criteria nearest_ideal{
    [](const Standing& source, std::span<const Movable> tasks) {
      const std::array overused{true, source.memory_share() >= heavy_use};
      std::vector<Point> points;
      for (const Movable& task : tasks)
        points.push_back(
            {task.size.cores / source.capacity.cores, task.size.memory / source.capacity.memory});
      return distances_to_ideal(points, weights_of(source, overused), overused);
    },
    [](const Standing& source, const Movable& /*task*/, std::span<Standing* const> targets) {
      const std::array overused{source.cpu_share() >= heavy_use, source.memory_share() >= heavy_use};
      std::vector<Point> points;
      for (const Standing* host : targets) points.push_back({host->cpu_share(), host->memory_share()});
      return distances_to_ideal(points, weights_of(source, overused), {false, false});
    }};

void move_by_load(const MigrationView& view, MovePlan& plan, Criteria criteria) {
  Round round(view.settings, plan, criteria, Round::Targets::not_underloaded);
  round.relieve_overloaded();
  for (Standing* host : round.loaded_up_to(view.settings.underload_percent))
    round.evacuate(*host, underloaded);
}

/// A host that has just been given work may still be filling, and a task that has just moved stays put.
constexpr int slots_to_settle = 10;
/// A host that scaling keeps this busy works about as cheaply as a full one does after the cost of a move.
constexpr double busy_share = 0.6;

}  // namespace

void ElasticMigration::propose(const MigrationView& view, MovePlan& plan) {
  waits_ = false;
  if (view.settings.overload_percent <= 100) return move_by_load(view, plan, keeping_even<imbalance>);
  if (view.settings.idle == "stay-on") return;
  Round round(view.settings, plan, keeping_even<imbalance>, Round::Targets::fuller);
  for (Standing* source : round.loaded_up_to(view.settings.underload_percent)) {
    if (pays_to_empty(view, plan, *source->host)) round.evacuate(*source, underloaded);
  }
}

bool ElasticMigration::pays_to_empty(const MigrationView& view, const MovePlan& plan, const Host& host) {
  const PowerRecord& power = host.record.power;
  if (!power.consent || power.hold == Hold::on) return false;
  Cores granted;
  for (const Movable& task : plan.movable(host)) {
    if (task.age < slots_to_settle * view.settings.slot) {
      waits_ = true;
      return false;
    }
    granted += task.limit;
  }
  return granted / host.capacity().cores < busy_share;
}

void Cvffc::propose(const MigrationView& view, MovePlan& plan) {
  move_by_load(view, plan, keeping_even<variation>);
}

void Rial::propose(const MigrationView& view, MovePlan& plan) { move_by_load(view, plan, nearest_ideal); }

}  // namespace wattle::coordinator
