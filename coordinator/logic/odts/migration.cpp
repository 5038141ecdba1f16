#include "coordinator/logic/odts/migration.hpp"

#include <algorithm>

#include "coordinator/logic/odts/observation.hpp"

namespace wattle::coordinator {
namespace {

constexpr int slots_per_round = 60;
constexpr std::size_t percent_that_may_move = 2;

std::vector<Movable> oldest_tasks(const MovePlan& plan, Time now) {
  std::vector<Movable> oldest;
  std::size_t tasks = 0;
  for (const Host* host : plan.hosts()) {
    tasks += host->tasks.size();
    const std::vector<Movable> movable = plan.movable(*host);
    if (movable.empty()) continue;
    // A move does not make a task younger.
    oldest.emplace_back(movable.front()).age =
        now - plan.cluster().find_job(movable.front().id.job)->record.submitted;
  }
  std::ranges::stable_sort(oldest, std::greater{}, &Movable::age);
  oldest.resize(std::min(oldest.size(), std::max<std::size_t>(1, tasks * percent_that_may_move / 100)));
  return oldest;
}

}  // namespace

void OdtsMigration::close_round(const MigrationView& view) {
  for (models::OdtsStep& step : steps_) {
    // Less that of full hosts, so that an untrained network's values of about 0 are no worse than the best.
    step.reward = static_cast<float>(efficiency_sum_ / slots_ - 1);
    hand_in(step, view.lessons->migration);
  }
  steps_.clear();
  efficiency_sum_ = slots_ = 0;
}

void OdtsMigration::propose(const MigrationView& view, MovePlan& plan) {
  const Cluster& cluster = plan.cluster();
  const OdtsObservation seen(cluster, view.now);
  efficiency_sum_ += seen.efficiency();
  ++slots_;
  if (view.now < next_round_) return;
  next_round_ = view.now + slots_per_round * view.settings.slot;
  close_round(view);

  const bool learns = view.settings.learns && view.lessons != nullptr;
  for (const Movable& task : oldest_tasks(plan, view.now)) {
    const Host& source = cluster.host(task.host);
    std::vector<const Host*> hosts{&source};
    std::vector options{seen.option(source, plan.load(source) - task.size, task.size)};
    options[0].stays = 1;
    for (const Host* target : plan.hosts()) {
      if (!(plan.load(*target) + task.size).fits_in(target->allowance()) || plan.misfit(task, *target))
        continue;
      hosts.push_back(target);
      options.push_back(seen.option(*target, plan.load(*target), task.size));
    }
    const OdtsChoice choice = choose(cluster.models.odts()->migration, seen.state(task.size, task.age),
                                     options, learns ? &view.random : nullptr);
    if (learns) steps_.push_back(choice.step);
    if (choice.option > 0) plan.add(task, *hosts[choice.option], "ODTS values that host higher");
  }
}

}  // namespace wattle::coordinator
