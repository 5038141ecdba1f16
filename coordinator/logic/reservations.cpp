#include "coordinator/logic/reservations.hpp"

#include <algorithm>
#include <utility>

#include "coordinator/logic/placement/haste.hpp"
#include "coordinator/logic/tasks.hpp"

namespace wattle::coordinator {
namespace {

using Kind = PlacementReason::Kind;

// So that a long queue for boots costs no more than a short one.
constexpr int most_hurried_in_vain = 64;

// The least available of the hosts that the unit holds room on.
Availability availability_for(Cluster& cluster, JobId job, const Unit& unit) {
  Availability worst = Availability::awake;
  for (const UnitTask& task : unit.tasks) {
    worst = std::max(worst, cluster.host(*cluster.task({job, task.index}).claimed_on).availability());
  }
  return worst;
}

// False while a host still boots.
bool conclude(Cluster& cluster, JobId job, const Unit& unit, Time now) {
  const Availability availability = availability_for(cluster, job, unit);
  if (availability == Availability::booting) return false;
  for (const UnitTask& member : unit.tasks) {
    Task& task = cluster.task({job, member.index});
    if (availability == Availability::awake) {
      assign_task(cluster, task, now);
    } else {
      cluster.log(task, now, "task.requeued", "goes back to the queue: a host that it waited for has closed");
    }
  }
  if (availability != Availability::awake) requeue(cluster, job, unit, now);
  return true;
}

}  // namespace

void requeue(Cluster& cluster, JobId job, const Unit& unit, Time now) {
  for (const UnitTask& member : unit.tasks) {
    Task& task = cluster.task({job, member.index});
    if (task.record.state != TaskState::queued) continue;
    cluster.release(task, now);
    cluster.newly_queued.push_back(task.record.id);
  }
}

void Reservations::assign_or_keep(Cluster& cluster, TaskId first, Waiting& waiting, const Proposal& proposal,
                                  Time now) {
  const Unit& unit = waiting.unit;
  if (availability_for(cluster, first.job, unit) == Availability::awake) {
    for (const UnitTask& task : unit.tasks) assign_task(cluster, cluster.task({first.job, task.index}), now);
    return;
  }
  waiting.reason = {.kind = Kind::host_booting};
  for (const HostId host : proposal.hosts) by_host_[host].insert(first);
  if (proposal.hurries) {
    hurried_[first] = never;
  } else if (const Time latest = latest_start(cluster, unit);
             is_too_late(cluster, proposal.hosts, latest, now)) {
    hurried_[first] = latest;
  }
  units_.emplace(first, std::move(waiting));
}

// A service or a linked task comes back where its users know to find it, and no other work takes its room
// meanwhile.
bool Reservations::rest_in_place(Cluster& cluster, TaskId first, Waiting& waiting, Time now) {
  const Job& job = cluster.job(first.job);
  std::vector<HostId> hosts;
  for (const UnitTask& member : waiting.unit.tasks) {
    const Task& task = job.tasks[member.index];
    if (!task.record.started || (job.record.spec->kind != JobKind::service && task.peers.empty()) ||
        cluster.host(*task.record.host).availability() != Availability::awake)
      return false;
    hosts.push_back(*task.record.host);
  }
  if (check_proposal(cluster.hosts, waiting.unit, hosts)) return false;
  for (std::size_t position = 0; position < hosts.size(); ++position)
    cluster.claim(cluster.task({first.job, waiting.unit.tasks[position].index}), hosts[position],
                  claim_of(waiting.unit, hosts, position), now);
  waiting.reason = {.kind = Kind::retry_pause};
  resting_.emplace(waiting.not_before, first);
  units_.emplace(first, std::move(waiting));
  return true;
}

void Reservations::end_rests(Cluster& cluster, Time now) {
  while (!resting_.empty() && resting_.begin()->first <= now) {
    const TaskId first = resting_.extract(resting_.begin()).value().second;
    const auto entry = units_.find(first);
    if (entry == units_.end()) continue;
    if (conclude(cluster, first.job, entry->second.unit, now)) {
      units_.erase(entry);
      continue;
    }
    for (const UnitTask& member : entry->second.unit.tasks)
      by_host_[*cluster.task({first.job, member.index}).claimed_on].insert(first);
  }
}

void Reservations::review(Cluster& cluster, const std::set<HostId>& changed, Time now) {
  for (const HostId host : changed) {
    const auto units = by_host_.find(host);
    if (units == by_host_.end() || cluster.host(host).availability() == Availability::booting) continue;
    std::erase_if(units->second, [&](TaskId first) {
      const auto entry = units_.find(first);
      if (entry == units_.end()) return true;
      if (now < entry->second.not_before) return true;
      if (!conclude(cluster, first.job, entry->second.unit, now)) return false;
      units_.erase(entry);
      return true;
    });
  }
}

void Reservations::hurry(Cluster& cluster, const std::set<HostId>& changed, Time now, const Start& start) {
  int in_vain = 0;
  for (auto next = hurried_.begin(); next != hurried_.end() && in_vain < most_hurried_in_vain;) {
    const auto [first, until] = *next;
    if (const auto entry = units_.find(first); entry != units_.end() && now <= until) {
      const std::optional<Proposal> proposal = at_once_on(cluster, entry->second.unit, changed);
      if (!proposal) {
        ++next;
        ++in_vain;
        continue;
      }
      // It is taken out first: if the power cap closes its new host, `start` reserves it anew.
      auto taken = units_.extract(entry);
      for (const UnitTask& member : taken.mapped().unit.tasks)
        cluster.release(cluster.task({first.job, member.index}), now);
      start(first, taken.mapped(), *proposal);
    }
    next = hurried_.erase(next);
  }
}

const Waiting* Reservations::find(TaskId first) const {
  const auto found = units_.find(first);
  return found == units_.end() ? nullptr : &found->second;
}

}  // namespace wattle::coordinator
