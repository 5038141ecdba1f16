#include "coordinator/logic/planner/migration.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "coordinator/logic/migration/cost.hpp"
#include "coordinator/logic/planner/ticket.hpp"

namespace wattle::coordinator {
namespace {

constexpr Duration too_brief_to_move = 2min;
constexpr Duration longest_stay = 5min;
// As time at the host's idle draw.
constexpr Duration least_gain = 10min;

struct Leaver {
  Movable task;
  CoreSeconds left;
  Duration lasts{};
  double growth = 1;  ///< What a move multiplies its remaining work by.
};

Duration elapsed(const Task& task, Time now) { return now - *task.record.started + task.record.moves.ran; }

double growth_by_move(const Cluster& cluster, const Task& task, Duration lasts, Time now) {
  if (cluster.modelled_move_cost) return 1 + *cluster.modelled_move_cost;
  const Duration redone = task.spec->migrate == Migrate::restart ? elapsed(task, now) : Duration::zero();
  // Both hosts hold room for it while it stands still.
  return 1 + to_seconds(redone + 2 * expected_pause(cluster, task)) / std::max(to_seconds(lasts), 1.0);
}

bool keeps_deadline(const Cluster& cluster, const Task& task, const Leaver& leaver, Time now) {
  const JobRecord& job = cluster.find_job(task.record.id.job)->record;
  if (!job.deadline) return true;
  const std::optional<Duration> longest = longest_run(cluster, job, *task.spec, task.expected);
  double rest =
      longest ? std::max(to_seconds(*longest - elapsed(task, now)), 0.0) : 2 * to_seconds(leaver.lasts);
  if (cluster.modelled_move_cost)
    rest *= std::pow(leaver.growth, task.record.moves.done + 1);
  else
    rest += (leaver.growth - 1) * to_seconds(leaver.lasts);
  return now + from_seconds(rest) <= *job.deadline;
}

const Berth* cheapest_target(std::span<const Berth* const> targets, MovePlan& plan, const Leaver& leaver,
                             Time now) {
  const Berth* best = nullptr;
  Joules least;
  const Pull pull = plan.pull_on(leaver.task);
  for (const Berth* target : targets) {
    const Cores coming = plan.load(*target->host).cores - target->host->load().cores;
    if (target->free() < leaver.task.size.cores + coming) continue;
    const Duration beyond = std::max(now + leaver.lasts - target->end, Duration::zero());
    const Joules cost = (Joules{target->price * leaver.left.value * leaver.growth} +
                         target->curve->idle * beyond * outlasting_weight) *
                        (1 - pull.towards(target->host->id()) / 2);
    if ((best != nullptr && cost >= least) || plan.misfit(leaver.task, *target->host)) continue;
    best = target;
    least = cost;
  }
  return best;
}

}  // namespace

void PlannerMigration::propose(const MigrationView& view, MovePlan& plan) {
  const Cluster& cluster = plan.cluster();
  survey_.take(cluster, cluster.held_back, view.now);
  Survey::Takers takers(survey_);
  const auto is_filled = [&](const Berth& berth) {
    return plan.load(*berth.host).cores - berth.host->load().cores + one_core > berth.free();
  };
  for (const Berth* berth : std::views::reverse(survey_.on())) {
    if (!berth->open && !berth->host->tasks.empty()) evacuate(*berth, takers.next(is_filled), plan, view.now);
  }
}

void PlannerMigration::evacuate(const Berth& source, std::span<const Berth* const> targets, MovePlan& plan,
                                Time now) {
  const Cluster& cluster = plan.cluster();
  const Host& host = *source.host;
  if (host.strays > 0 || host.arriving > 0 || !host.moves.empty()) return;
  const std::vector<Movable> movable = plan.movable(host);
  std::vector<Leaver> leavers;
  Duration stays{};  // For the tasks that do not move.
  for (const TaskId id : host.tasks) {
    const Task& task = cluster.task(id);
    const CoreSeconds left = expected_work_left(cluster, task, now);
    Leaver leaver{.left = left,
                  .lasts = from_seconds(left.value / core_count(std::max(task.limit, task.spec->cores)))};
    const auto found = std::ranges::find(movable, id, &Movable::id);
    if (found != movable.end() && leaver.lasts > too_brief_to_move) {
      leaver.task = *found;
      leaver.growth = growth_by_move(cluster, task, leaver.lasts, now);
      if (keeps_deadline(cluster, task, leaver, now)) {
        leavers.push_back(leaver);
        continue;
      }
    }
    stays = std::max(stays, leaver.lasts);
  }
  // While the host has to stay on, its other tasks run there for less than anywhere else.
  if (leavers.empty() || stays > longest_stay) return;

  std::ranges::stable_sort(leavers, std::greater{}, [](const Leaver& one) { return one.task.size.cores; });
  const std::size_t before = plan.moves().size();
  const Resources load{.cores = source.taken, .memory = host.load().memory};
  const double dynamic_price = (source.draw(load) - source.curve->idle).value / core_count(source.taken);
  Watts draw_elsewhere;
  Duration longest{};
  Joules gain;
  for (const Leaver& leaver : leavers) {
    const Berth* best = cheapest_target(targets, plan, leaver, now);
    if (best == nullptr) return plan.keep_first(before);
    plan.add(leaver.task, *best->host, "its host can then go off, which saves more than the move costs");
    const double price = best->price * leaver.growth;
    draw_elsewhere += Watts{price * core_count(leaver.task.size.cores)};
    gain += Joules{(dynamic_price - price) * leaver.left.value};
    longest = std::max(longest, leaver.lasts);
  }
  gain += source.curve->idle * (longest - stays);
  // As long as the host works more cheaply than the others would, moving later is better.
  if (source.draw(load) <= draw_elsewhere || gain < source.curve->idle * least_gain) plan.keep_first(before);
}

}  // namespace wattle::coordinator
