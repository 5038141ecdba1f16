#include "coordinator/logic/users/earmarks.hpp"

#include <algorithm>

#include "coordinator/logic/planner/survey.hpp"
#include "coordinator/logic/power/cap.hpp"

namespace wattle::coordinator {
namespace {

using Earmark = Earmarks::Earmark;

// How far into a lane the search goes: for a unit to keep room for, and for units to fill that room
// meanwhile.
constexpr int most_sizes_tried = 8;
constexpr int backfill_depth = 256;

Resources least_of(const Resources& a, const Resources& b) {
  const auto least = [](auto one, auto other) { return std::max(std::min(one, other), decltype(one){}); };
  return {least(a.cores, b.cores), least(a.memory, b.memory), least(a.bandwidth, b.bandwidth),
          least(a.gpus, b.gpus)};
}

bool is_service(const Cluster& cluster, JobId job) {
  return cluster.find_job(job)->record.spec->kind == JobKind::service;
}

Time expected_end(const Cluster& cluster, const Task& task, Time now) {
  if (is_service(cluster, task.record.id.job)) return never;
  const std::optional<Duration>& limit = task.spec->time_limit;
  const Time stopped = limit ? task.record.started.value_or(now) + *limit : never;
  if (limit && !task.expected.runtime) return std::max(now, stopped);
  const double seconds =
      expected_work_left(cluster, task, now).value / core_count(std::max(task.limit, task.spec->cores));
  return std::max(now, std::min(stopped, now + from_seconds(seconds)));
}

/// When the host will have that much free, if it takes nothing more. `never` if services or strangers leave
/// too little.
Time free_at(const Cluster& cluster, const Host& host, const Resources& needs, Time now) {
  std::multimap<Time, Resources> ends;
  for (const TaskId id : host.tasks)
    ends.emplace(expected_end(cluster, cluster.task(id), now), cluster.task(id).claim);
  Resources load = host.in_use() + needs;
  Time when = now;
  for (auto end = ends.begin(); !load.fits_in(host.allowance()); ++end) {
    if (end == ends.end()) return never;
    when = end->first;
    load -= end->second;
  }
  return when;
}

// A port may be held for ever, so no room is kept where one is.
bool has_ports_free(const Host& host, const TaskSpec& spec) {
  return std::ranges::none_of(spec.ports,
                              [&](const Port& port) { return host.ports.contains(port_key(port)); });
}

std::map<HostId, Resources> needs_by_host(const Unit& unit, std::span<const HostId> hosts) {
  std::map<HostId, Resources> needs;
  for (std::size_t position = 0; position < hosts.size(); ++position)
    needs[hosts[position]] += claim_of(unit, hosts, position);
  return needs;
}

/// `never` if the unit cannot start there, however long it waits.
Time due_on(const Cluster& cluster, const Unit& unit, std::span<const HostId> hosts, Time now) {
  for (std::size_t position = 0; position < hosts.size(); ++position) {
    const Host& host = cluster.host(hosts[position]);
    const TaskSpec& spec = *unit.tasks[position].spec;
    if (host.availability() == Availability::closed || unsuited(host, spec) || !has_ports_free(host, spec))
      return never;
  }
  Time due = now;
  for (const auto& [host, needs] : needs_by_host(unit, hosts))
    due = std::max(due, free_at(cluster, cluster.host(host), needs, now));
  return due;
}

/// The hosts on which the unit could start soonest.
Earmark plan(const Cluster& cluster, TaskId first, const Unit& unit, const std::set<HostId>& taken,
             Time now) {
  std::multimap<Time, const Host*> by_room;
  const Resources one = unit.tasks.front().spec->needs();
  for (const Host& host : cluster.hosts)
    if (host.availability() != Availability::closed && !taken.contains(host.id()))
      by_room.emplace(free_at(cluster, host, unit.total.fits_in(host.capacity()) ? unit.total : one, now),
                      &host);
  std::vector<HostId> hosts =
      Spread::place_all(cluster.hosts, unit, true, [&](const Spread& spread) -> const Host* {
        for (const auto& [when, host] : by_room) {
          if (!spread.misfit(*host) && has_ports_free(*host, *unit.tasks[spread.position()].spec) &&
              free_at(cluster, *host, spread.load_with(*host), now) != never)
            return host;
        }
        return nullptr;
      });
  const Time due = hosts.empty() ? never : due_on(cluster, unit, hosts, now);
  return {first, std::move(hosts), due};
}

void lift(Cluster& cluster, const Earmark& earmark) {
  for (const HostId host : earmark.hosts) cluster.host(host).earmarked = {};
}

void keep(Cluster& cluster, const Earmark& earmark, const Unit& unit) {
  for (const auto& [id, needs] : needs_by_host(unit, earmark.hosts)) {
    Host& host = cluster.host(id);
    host.earmarked = least_of(needs, host.allowance() - host.in_use());
  }
}

/// Null if it no longer waits for room. One that has yet to be offered was queued anew, perhaps with fewer
/// tasks, and the room was not kept for it.
const Waiting* waiting_for(const Earmarks::Turn& turn, TaskId first) {
  const Job* job = turn.cluster.find_job(first.job);
  const Waiting* waiting = job == nullptr ? nullptr : turn.lanes.find(*job, first);
  if (waiting == nullptr || !waiting->first_offered) return nullptr;
  return waiting->reason.kind == PlacementReason::Kind::capped ? nullptr : waiting;
}

bool is_over_by(const Cluster& cluster, TaskId first, const Unit& unit, Time due, Time now) {
  return !is_service(cluster, first.job) && std::ranges::all_of(unit.tasks, [&](const UnitTask& task) {
    const std::optional<Duration> lasts = task.spec->time_limit ? task.spec->time_limit : task.spec->runtime;
    return lasts && now + cluster.images.pull_time(*task.spec) + *lasts <= due;
  });
}

bool may_start(const Waiting& waiting, Time now) {
  return waiting.first_offered && waiting.not_before <= now &&
         waiting.reason.kind != PlacementReason::Kind::better_hours;
}

void backfill(const Earmarks::Turn& turn, LaneKey key, const Earmark& earmark, const Host& host) {
  const Cluster& cluster = turn.cluster;
  const HostId id = host.id();
  if (host.availability() != Availability::awake || host.load().cores >= host.allowance().cores) return;
  for (const Lanes::Entry* lane : turn.lanes.in_order(cluster, turn.now)) {
    const std::map<TaskId, Waiting>& units = lane->second.queue.units();
    const bool outranks = lane->first.priority > key.priority;
    int depth = 0;
    for (auto next = units.begin(); next != units.end() && ++depth <= backfill_depth;) {
      const auto& [first, waiting] = *next++;
      if (first == earmark.first || !may_start(waiting, turn.now) ||
          misfit_whole(cluster.hosts, host, waiting.unit) || !cap_allows(cluster, {&id, 1}))
        continue;
      if (!outranks && !is_over_by(cluster, first, waiting.unit, earmark.due, turn.now)) continue;
      turn.start(first,
                 {.hosts = std::vector(waiting.unit.tasks.size(), id),
                  .reason = by_score(
                      outranks ? "it outranks the job that this room is kept for"
                               : "it should be over before the job that this room is kept for can start")});
    }
  }
}

}  // namespace

void Earmarks::note_start(const Job& job, TaskId first, const Unit& unit) {
  Passers& passers = passers_.try_emplace(LaneKey::of(job), first, unit.total).first->second;
  passers = {std::max(passers.youngest, first), least_of(passers.least, unit.total)};
}

void Earmarks::serve(const Turn& turn) {
  Cluster& cluster = turn.cluster;
  std::erase_if(earmarks_, [&](const auto& entry) {
    const Earmark& earmark = entry.second;
    lift(cluster, earmark);
    const Waiting* waiting = waiting_for(turn, earmark.first);
    if (waiting != nullptr && !check_proposal(cluster.hosts, waiting->unit, earmark.hosts) &&
        cap_allows(cluster, earmark.hosts)) {
      turn.start(earmark.first, {.hosts = earmark.hosts, .reason = by_score("this room was kept for it")});
    } else if (waiting != nullptr && due_on(cluster, waiting->unit, earmark.hosts, turn.now) != never) {
      keep(cluster, earmark, waiting->unit);
      return false;
    }
    cluster.room_changed.insert(earmark.hosts.begin(), earmark.hosts.end());
    return true;
  });
}

bool Earmarks::was_passed(LaneKey key, TaskId first, const Unit& unit) const {
  return std::ranges::any_of(passers_, [&](const auto& entry) {
    const auto& [other, passers] = entry;
    return other.priority <= key.priority && (other != key || passers.youngest > first) &&
           !unit.total.fits_in(passers.least);
  });
}

void Earmarks::earmark_for(const Turn& turn, const Lanes::Entry& lane) {
  Cluster& cluster = turn.cluster;
  const Queue& queue = lane.second.queue;
  int tried = 0;
  for (const auto& blocked : queue.blocked()) {
    const TaskId first = blocked.first;
    const Waiting& waiting = queue.units().at(first);
    if (turn.now < waiting.first_offered.value_or(turn.now) + cluster.settings.patience ||
        !was_passed(lane.first, first, waiting.unit))
      continue;
    if (++tried > most_sizes_tried) return;
    std::set<HostId> taken;
    for (const auto& other : earmarks_) taken.insert(other.second.hosts.begin(), other.second.hosts.end());
    Earmark earmark = plan(cluster, first, waiting.unit, taken, turn.now);
    if (earmark.due == never) continue;
    keep(cluster, earmark, waiting.unit);
    cluster.room_changed.insert(earmark.hosts.front());
    cluster.log(cluster.task(first), turn.now, "task.room_kept",
                "has been passed for too long, so room is kept for it on " +
                    cluster.host(earmark.hosts.front()).name());
    earmarks_.emplace(lane.first, std::move(earmark));
    return;
  }
}

void Earmarks::review(const Turn& turn) {
  Cluster& cluster = turn.cluster;
  if (!passers_.empty() && turn.now >= next_look_) {
    next_look_ = turn.now + cluster.settings.slot;
    for (const Lanes::Entry* lane : turn.lanes.in_order(cluster, turn.now))
      if (!earmarks_.contains(lane->first)) earmark_for(turn, *lane);
    passers_.clear();
  }
  for (const auto& [key, earmark] : earmarks_) {
    lift(cluster, earmark);
    for (const HostId host : std::set(earmark.hosts.begin(), earmark.hosts.end()))
      backfill(turn, key, earmark, cluster.host(host));
    if (const Waiting* waiting = waiting_for(turn, earmark.first))
      keep(cluster, earmark, waiting->unit);
    else
      cluster.room_changed.insert(earmark.hosts.front());
  }
}

const Earmarks::Earmark* Earmarks::find(const Job& job, TaskId first) const {
  const auto found = earmarks_.find(LaneKey::of(job));
  return found != earmarks_.end() && found->second.first == first ? &found->second : nullptr;
}

}  // namespace wattle::coordinator
