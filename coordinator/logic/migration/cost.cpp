#include "coordinator/logic/migration/cost.hpp"

#include <algorithm>

namespace wattle::coordinator {
namespace {

constexpr std::size_t moves_remembered = 32;
// Until a move has been measured: this, and the task's whole memory over its host's link.
constexpr Duration assumed_pause = 10s;
// A task with no estimate is taken to run as long again as it has, and at least this.
constexpr Duration least_assumed_rest = 10min;

double ratio(Bytes one, Bytes other) {
  return static_cast<double>(std::max<std::int64_t>(one.value, 1)) /
         static_cast<double>(std::max<std::int64_t>(other.value, 1));
}

}  // namespace

std::optional<CoreSeconds> work_left(const Task& task) {
  if (!task.spec->runtime) return std::nullopt;
  const CoreSeconds left =
      task.record.moves.work_left.value_or(task.spec->cores * *task.spec->runtime) - task.record.consumed.cpu;
  return left.value > 0 ? std::optional(left) : std::nullopt;
}

Duration expected_pause(const Cluster& cluster, const Task& task) {
  const TaskSpec& spec = *task.spec;
  const auto distance = [&](const MeasuredMove& move) {
    return std::max(ratio(spec.memory, move.memory), ratio(move.memory, spec.memory));
  };
  const MeasuredMove* nearest = nullptr;
  for (const MeasuredMove& move : cluster.measured_moves) {
    if (move.way == spec.migrate && (nearest == nullptr || distance(move) <= distance(*nearest)))
      nearest = &move;
  }
  if (spec.migrate == Migrate::restart) return nearest != nullptr ? nearest->pause : assumed_pause;
  if (nearest != nullptr)
    return from_seconds(to_seconds(nearest->pause) * std::max(1.0, ratio(spec.memory, nearest->memory)));
  const Bytes each_second{cluster.host(*task.record.host).capacity().bandwidth.value / 8};
  return assumed_pause + from_seconds(ratio(spec.memory, std::max(each_second, 1_MiB)));
}

void note_pause(Cluster& cluster, const Task& task, Duration pause) {
  if (cluster.modelled_move_cost) return;
  std::vector<MeasuredMove>& moves = cluster.measured_moves;
  moves.push_back({task.spec->migrate, task.spec->memory, pause});
  if (moves.size() > moves_remembered) moves.erase(moves.begin());
  cluster.changed_measured_moves();
}

MoveVerdict judge_move(const Cluster& cluster, const Task& task, Time now) {
  if (cluster.modelled_move_cost) return MoveVerdict::pays;
  const JobRecord& job = cluster.find_job(task.record.id.job)->record;
  if (job.spec->kind == JobKind::service) return MoveVerdict::pays;

  const bool restarts = task.spec->migrate == Migrate::restart;
  const Duration age = now - *task.record.started + task.record.moves.ran;
  const Duration cost = expected_pause(cluster, task) + (restarts ? age : Duration::zero());
  const std::optional<CoreSeconds> left = work_left(task);
  const Duration rest =
      left ? from_seconds(left->value / core_count(task.spec->cores)) : std::max(age, least_assumed_rest);
  if (job.deadline && now + cost + rest > *job.deadline) return MoveVerdict::misses_deadline;
  return cost < rest ? MoveVerdict::pays : MoveVerdict::ends_sooner;
}

}  // namespace wattle::coordinator
