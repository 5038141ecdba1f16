#include "coordinator/logic/migration/plan.hpp"

#include <algorithm>

#include "coordinator/logic/migration/cost.hpp"
#include "coordinator/logic/withheld.hpp"

namespace wattle::coordinator {
namespace {

const MoveRefusal* refusal_by(HostId host, const Task& task, Time now) {
  const auto found = std::ranges::find_if(task.move_refusals, [&](const MoveRefusal& refusal) {
    return refusal.host == host && now < refusal.until;
  });
  return found == task.move_refusals.end() ? nullptr : &*found;
}

bool takes_part(const Host& host) {
  return host.availability() == Availability::awake && host.record.facts->can_hand_over;
}

bool may_be_left(const Host& host) { return takes_part(host) || is_being_emptied(host); }

}  // namespace

bool is_being_emptied(const Host& host) {
  return is_withheld(host) && host.reporting && host.not_ready.empty() && host.record.facts->can_hand_over;
}

std::optional<Immobility> immobility(const Cluster& cluster, const Task& task, Time now) {
  const Host& host = cluster.host(*task.record.host);
  if (task.spec->migrate == Migrate::stay) return Immobility::not_allowed;
  if (!task.may_move()) return Immobility::publishes_ports;
  if (task.spec->migrate == Migrate::restart && !is_withheld(host) &&
      cluster.find_job(task.record.id.job)->record.spec->kind == JobKind::service)
    return Immobility::would_stop_a_service;
  if (task.spec->migrate == Migrate::checkpoint && !host.record.facts->checkpoints)
    return Immobility::no_checkpoints;
  if (refusal_by(host.id(), task, now) != nullptr) return Immobility::host_refused;
  const std::vector<Time>& begun = task.record.moves.begun;
  const std::size_t most = cluster.settings.max_moves_per_day;
  if (most == 0 || (begun.size() >= most && now < begun[begun.size() - most] + 24h))
    return Immobility::moved_too_often;
  const MoveVerdict verdict = judge_move(cluster, task, now);
  if (verdict == MoveVerdict::misses_deadline) return Immobility::misses_deadline;
  if (verdict == MoveVerdict::ends_sooner && !is_being_emptied(host)) return Immobility::ends_sooner;
  return std::nullopt;
}

std::string describe(Immobility reason, const Task& task, Time now) {
  switch (reason) {
    case Immobility::not_allowed: return "its job allows no moves";
    case Immobility::publishes_ports: return "it publishes a port";
    case Immobility::would_stop_a_service:
      return "a service is restarted elsewhere only for a drain, never to save energy";
    case Immobility::no_checkpoints:
      return "its host cannot make checkpoints; `wattle doctor` there says why";
    case Immobility::host_refused: return refusal_by(*task.record.host, task, now)->why;
    case Immobility::moved_too_often: return "it has moved as often as a day allows (migration.max_per_day)";
    case Immobility::misses_deadline: return "a move could make it late";
    case Immobility::ends_sooner: return "a move would cost it more time than it has left to run";
  }
  return {};
}

MovePlan::MovePlan(const Cluster& cluster, Time now)
    : cluster_(&cluster), now_(now), changes_(cluster.hosts.size()) {
  for (const Host& host : cluster.hosts) {
    if (takes_part(host)) hosts_.push_back(&host);
  }
}

bool MovePlan::is_movable(const Task& task) const {
  if (task.record.state != TaskState::running || task.phase != AttemptPhase::running || task.is_to_stop() ||
      other_host(task)) {
    return false;
  }
  const std::optional<Immobility> obstacle = immobility(*cluster_, task, now_);
  met_a_passing_obstacle_ |= obstacle >= Immobility::host_refused;
  return !obstacle;
}

std::optional<HostId> MovePlan::other_host(const Task& task) const {
  if (task.second_claim) return task.second_claim->host;
  const auto planned = planned_.find(task.record.id);
  return planned == planned_.end() ? std::nullopt : std::optional(planned->second);
}

std::vector<Movable> MovePlan::movable(const Host& host) const {
  std::vector<Movable> tasks;
  if (!may_be_left(host)) return tasks;
  tasks.reserve(host.tasks.size());
  for (const TaskId id : host.tasks) {
    const Task& task = cluster_->task(id);
    if (!is_movable(task)) continue;
    tasks.push_back({.id = id,
                     .host = host.id(),
                     .size = {.cores = task.spec->cores, .memory = task.spec->memory},
                     .limit = task.limit,
                     .age = now_ - *task.record.started});
  }
  return tasks;
}

bool MovePlan::can_be_emptied(const Host& host) const {
  if (!takes_part(host) || host.strays > 0 || host.arriving > 0) return false;
  if (changes_[number(host.id())].coming.cores > Cores{}) return false;
  return std::all_of(host.tasks.begin(), host.tasks.end(), [&](TaskId id) {
    const Task& task = cluster_->task(id);
    return is_movable(task) || task.destination() || planned_.contains(id);
  });
}

Pull MovePlan::pull_on(const Movable& task) const {
  if (cluster_->traffic.empty()) return {};
  const Job& job = *cluster_->find_job(task.id.job);
  return {*cluster_, job, Unit(job, {&task.id.index, 1}), now_};
}

// What `Cluster::claim_second` will add: while a task moves, each of its links may load both its hosts.
MovePlan::Traffic MovePlan::added_traffic(const Task& task, HostId to) const {
  Traffic added;
  const auto add = [&](HostId host, BitsPerSecond traffic) {
    auto entry = std::find_if(added.begin(), added.end(), [&](const auto& one) { return one.first == host; });
    if (entry == added.end()) entry = added.insert(entry, {host, {}});
    entry->second += traffic;
  };
  const HostId from = *task.claimed_on;
  for (const Peer& peer : task.peers) {
    const Task& other = cluster_->task({task.record.id.job, peer.task});
    if (!other.claimed_on) continue;
    const std::optional<HostId> other_to = other_host(other);
    if (other.claimed_on != to || other_to) add(to, peer.traffic);
    if (other.claimed_on == from || other_to == from) add(from, peer.traffic);
  }
  return added;
}

std::optional<Misfit> MovePlan::link_misfit(const Task& task, const Host& target) const {
  for (const Peer& peer : task.peers) {
    const Task& other = cluster_->task({task.record.id.job, peer.task});
    for (const std::optional<HostId> where : {other.claimed_on, other_host(other)}) {
      if (where && !reach_each_other(cluster_->host(*where), target)) return Misfit::unreachable;
    }
  }
  for (const auto& [id, traffic] : added_traffic(task, target.id())) {
    const Host& host = cluster_->host(id);
    if (traffic > BitsPerSecond{} && load(host).bandwidth + traffic > host.capacity().bandwidth)
      return Misfit::bandwidth;
  }
  return std::nullopt;
}

std::optional<Misfit> MovePlan::misfit(const Movable& task, const Host& target) const {
  const Job* job = cluster_->find_job(task.id.job);
  if (job == nullptr || task.id.index >= job->tasks.size()) return Misfit::closed;
  const Task& known = job->tasks[task.id.index];
  if (!is_movable(known) || known.claimed_on == target.id() || !takes_part(target) ||
      !may_be_left(cluster_->host(*known.claimed_on))) {
    return Misfit::closed;
  }
  const Resources held = target.load() + changes_[number(target.id())].coming;
  if (held.cores + known.spec->cores > target.allowance().cores ||
      known.spec->cores > target.capacity().cores)
    return Misfit::cores;
  if (held.memory + known.spec->memory > target.capacity().memory) return Misfit::memory;
  if (const auto misfit = unsuited(target, *known.spec)) return misfit;
  if (known.spec->migrate == Migrate::checkpoint) {
    const std::optional<CheckpointFacts>& theirs = target.record.facts->checkpoints;
    if (!theirs || !can_restore(*theirs, *cluster_->host(*known.claimed_on).record.facts->checkpoints))
      return Misfit::checkpoint;
  }
  if (refusal_by(target.id(), known, now_) != nullptr) {
    met_a_passing_obstacle_ = true;
    return Misfit::closed;
  }
  return link_misfit(known, target);
}

void MovePlan::book(const Move& move, double sign) {
  const Task& task = cluster_->task(move.task.id);
  const Resources size{.cores = task.spec->cores * sign, .memory = task.spec->memory * sign};
  changes_[number(*task.claimed_on)].going += size;
  changes_[number(move.to)].coming += size;
  for (const auto& [host, traffic] : added_traffic(task, move.to))
    changes_[number(host)].coming.bandwidth += traffic * sign;
}

bool MovePlan::add(const Movable& task, const Host& target, std::string_view reason) {
  if (misfit(task, target)) return false;
  book(moves_.emplace_back(Move{task, target.id(), reason}), 1);
  planned_.emplace(task.id, target.id());
  return true;
}

void MovePlan::keep_first(std::size_t count) {
  for (; moves_.size() > count; moves_.pop_back()) {
    planned_.erase(moves_.back().task.id);
    book(moves_.back(), -1);
  }
}

}  // namespace wattle::coordinator
