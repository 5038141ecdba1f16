#include "coordinator/logic/migration/migrator.hpp"

#include "coordinator/logic/tasks.hpp"

namespace wattle::coordinator {

void Migrator::advance(Cluster& cluster, Time now) {
  if (!policy_ || cluster.movable_tasks == 0) {
    due_ = never;
    return;
  }
  if (due_ <= now) {
    due_ = never;
    cluster.load_changed = false;
    MovePlan plan(cluster, now);
    policy_->propose({cluster.settings, now, cluster.random}, plan);
    for (const Move& move : plan.moves())
      move_task(cluster, cluster.task(move.task.id), move.to, move.reason, now);
  }
  if (due_ == never && (cluster.load_changed || policy_->runs_every_slot())) {
    const Duration slot = cluster.settings.slot;
    due_ = now - now.time_since_epoch() % slot + slot;
  }
}

}  // namespace wattle::coordinator
