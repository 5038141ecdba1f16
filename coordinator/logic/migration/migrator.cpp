#include "coordinator/logic/migration/migrator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "coordinator/logic/migration/handover.hpp"
#include "coordinator/logic/power/cap.hpp"

namespace wattle::coordinator {
namespace {

// Each task goes to the fullest host that takes it, so that emptier ones can still go off.
void evacuate(const Host& source, MovePlan& plan) {
  for (const Movable& task : plan.movable(source)) {
    const Host* best = nullptr;
    for (const Host* target : plan.hosts()) {
      if (!plan.misfit(task, *target) &&
          (best == nullptr || plan.load(*target).cores > plan.load(*best).cores))
        best = target;
    }
    if (best != nullptr)
      plan.add(task, *best, source.record.drained ? "its host is drained" : "its host is held off");
  }
}

void carry_out(Cluster& cluster, const Move& move, Time now) {
  Task& task = cluster.task(move.task.id);
  if (!cap_allows(cluster, std::array{move.to})) return;
  if (!cluster.settings.advises) return Handover(cluster, task, now).begin(move.to, move.reason);
  if (!std::exchange(task.move_advised, true)) {
    cluster.log(task, now, "task.would_move",
                fmt::format("would move to {}: {}", cluster.host(move.to).name(), move.reason));
  }
}

}  // namespace

void Migrator::advance(Cluster& cluster, Time now) {
  for (auto next = cluster.moving.begin(); next != cluster.moving.end();)
    Handover(cluster, cluster.task(*next++), now).advance();

  if (cluster.movable_tasks == 0 || cluster.settings.panic) {
    due_ = never;
    return;
  }
  bool time_matters = false;
  if (due_ <= now) {
    due_ = never;
    cluster.load_changed = false;
    MovePlan plan(cluster, now);
    for (const Host& host : cluster.hosts) {
      if (is_being_emptied(host)) evacuate(host, plan);
    }
    if (policy_) policy_->propose({cluster.settings, now, cluster.random, &cluster.lessons}, plan);
    for (const Move& move : plan.moves()) carry_out(cluster, move, now);
    time_matters = plan.met_a_passing_obstacle();
  }
  if (due_ == never && (cluster.load_changed || time_matters || (policy_ && policy_->runs_every_slot()))) {
    const Duration slot = cluster.settings.slot;
    due_ = now - now.time_since_epoch() % slot + slot;
  }
}

}  // namespace wattle::coordinator
