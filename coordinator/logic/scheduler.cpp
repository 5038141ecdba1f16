#include "coordinator/logic/scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "coordinator/logic/tasks.hpp"

namespace wattle::coordinator {
namespace {

using Kind = PlacementReason::Kind;

bool is_unheard(const Host& host) {
  return !host.record.removed && host.record.facts && host.record.power.state == PowerState::on &&
         !host.reporting && !host.silence_noted;
}

// A task leaves `queued` behind the scheduler's back when it is cancelled, or found running on a host.
// Then the rest of its unit is queued anew.
bool is_intact(Cluster& cluster, JobId job_id, const Unit& unit, Time now) {
  if (cluster.find_job(job_id) == nullptr) return false;
  Job& job = cluster.job(job_id);
  const auto queued = [&](const UnitTask& task) {
    return job.tasks[task.index].record.state == TaskState::queued;
  };
  if (std::all_of(unit.tasks.begin(), unit.tasks.end(), queued)) return true;
  for (const UnitTask& task : unit.tasks) {
    if (!queued(task)) continue;
    cluster.release(job.tasks[task.index], now);
    cluster.newly_queued.push_back({job_id, task.index});
  }
  return false;
}

// The least available of the hosts that the unit holds room on.
Availability availability_for(Cluster& cluster, JobId job, const Unit& unit) {
  Availability worst = Availability::awake;
  for (const UnitTask& task : unit.tasks) {
    worst = std::max(worst, cluster.host(*cluster.task({job, task.index}).claimed_on).availability());
  }
  return worst;
}

}  // namespace

void Scheduler::advance(Cluster& cluster, Time now) {
  if (holds_queue_ && std::none_of(cluster.hosts.begin(), cluster.hosts.end(), is_unheard)) {
    holds_queue_ = false;
    cluster.review_all_hosts();
  }
  if (holds_queue_) {
    enqueue(cluster);
    cluster.room_changed = false;
    return;
  }
  while (cluster.room_changed || !cluster.newly_queued.empty() || queue_.next_due() <= now) {
    const bool room_changed = std::exchange(cluster.room_changed, false);
    if (room_changed) review_reservations(cluster, now);
    enqueue(cluster);
    queue_.offer(room_changed, now, [&](TaskId first, Waiting& waiting) {
      return !is_intact(cluster, first.job, waiting.unit, now) || offer(cluster, first, waiting, now);
    });
  }
}

void Scheduler::enqueue(Cluster& cluster) {
  std::vector<std::tuple<JobId, std::uint32_t, std::uint32_t>> by_group;
  for (const TaskId id : cluster.newly_queued) {
    const Job* job = cluster.find_job(id.job);
    if (job == nullptr || job->tasks[id.index].record.state != TaskState::queued) continue;
    by_group.emplace_back(id.job, job->tasks[id.index].group, id.index);
  }
  cluster.newly_queued.clear();
  std::sort(by_group.begin(), by_group.end());
  by_group.erase(std::unique(by_group.begin(), by_group.end()), by_group.end());

  std::vector<std::uint32_t> members;
  for (auto next = by_group.begin(); next != by_group.end(); members.clear()) {
    const auto [id, group, first] = *next;
    const Job& job = cluster.job(id);
    Time not_before;
    for (; next != by_group.end() && get<0>(*next) == id && get<1>(*next) == group; ++next) {
      members.push_back(get<2>(*next));
      not_before = std::max(not_before, job.tasks[members.back()].record.not_before);
    }
    queue_.add({id, first}, {.unit = Unit(job, members), .not_before = not_before});
  }
}

void Scheduler::review_reservations(Cluster& cluster, Time now) {
  for (auto entry = reserved_.begin(); entry != reserved_.end();) {
    const JobId job = entry->first.job;
    const Unit& unit = entry->second.unit;
    if (is_intact(cluster, job, unit, now)) {
      const Availability availability = availability_for(cluster, job, unit);
      if (availability == Availability::booting) {
        ++entry;
        continue;
      }
      for (const UnitTask& member : unit.tasks) {
        Task& task = cluster.task({job, member.index});
        if (availability == Availability::awake) {
          assign_task(cluster, task);
        } else {
          cluster.log(task, now, "task.requeued",
                      "goes back to the queue: a host that it waited for has closed");
          cluster.release(task, now);
          cluster.newly_queued.push_back(task.record.id);
        }
      }
    }
    entry = reserved_.erase(entry);
  }
}

bool Scheduler::offer(Cluster& cluster, TaskId first, Waiting& waiting, Time now) {
  if (now < waiting.not_before) {
    waiting.reason = {.kind = Kind::retry_pause};
    waiting.offer_again = waiting.not_before;
    waiting.room_matters = true;
    return false;
  }
  if (!waiting.first_offered) waiting.first_offered = now;
  Proposal proposal = policy_->place(
      {cluster.hosts, cluster.settings, now, *waiting.first_offered, cluster.random}, waiting.unit);
  if (!proposal.hosts.empty()) {
    const auto misfit = check_proposal(cluster.hosts, waiting.unit, proposal.hosts);
    if (!misfit) {
      carry_out(cluster, first, waiting, proposal, now);
      return true;
    }
    proposal = {.reason = {.kind = Kind::proposal_refused}, .offer_again = now + cluster.settings.slot};
    proposal.reason.misfits.count(*misfit);
  }
  waiting.reason = proposal.reason;
  waiting.room_matters = proposal.room_matters || proposal.offer_again == never;
  waiting.offer_again = std::max(proposal.offer_again, now + Duration{1});

  Job& job = cluster.job(first.job);
  // A task that has run before was accepted for good.
  const bool rejected = proposal.offer_again == never && job.record.spec->on_full == OnFull::reject &&
                        job.tasks[first.index].record.tries == 0;
  if (!rejected) return false;
  for (const UnitTask& task : waiting.unit.tasks) {
    reject_task(cluster, job.tasks[task.index], describe(proposal.reason), now);
  }
  return true;
}

void Scheduler::carry_out(Cluster& cluster, TaskId first, Waiting& waiting, const Proposal& proposal,
                          Time now) {
  const Unit& unit = waiting.unit;
  for (std::size_t position = 0; position < unit.tasks.size(); ++position) {
    const HostId host = proposal.hosts[position];
    if (cluster.host(host).availability() == Availability::asleep) {
      policy_->on_wake({cluster.hosts, cluster.settings, now, *waiting.first_offered, cluster.random});
      cluster.room_changed = true;
    }
    Task& task = cluster.task({first.job, unit.tasks[position].index});
    cluster.claim(task, host, claim_of(unit, proposal.hosts, position));
    if (cluster.keeps_records)
      cluster.log(task, now, "task.placed", fmt::format("goes here: {}", describe(proposal.reason)));
  }
  if (availability_for(cluster, first.job, unit) == Availability::awake) {
    for (const UnitTask& task : unit.tasks) assign_task(cluster, cluster.task({first.job, task.index}));
  } else {
    waiting.reason = {.kind = Kind::host_booting};
    reserved_.emplace(first, std::move(waiting));
  }
}

const PlacementReason* Scheduler::why_waiting(const Job& job, const Task& task) const {
  if (task.record.state != TaskState::queued) return nullptr;
  const std::map<TaskId, Waiting>& queue = task.claimed_on ? reserved_ : queue_.units();
  for (const std::uint32_t first : job.groups[task.group]) {
    const auto found = queue.find({job.record.id, first});
    if (found == queue.end()) continue;
    const auto& members = found->second.unit.tasks;
    const auto is_it = [&](const UnitTask& member) { return member.index == task.record.id.index; };
    if (std::any_of(members.begin(), members.end(), is_it))
      return task.claimed_on ? &found->second.reason : &queue_.reason_of(found->second);
  }
  return nullptr;
}

}  // namespace wattle::coordinator
