#include "coordinator/logic/scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include "coordinator/logic/placement/curves.hpp"
#include "coordinator/logic/placement/haste.hpp"
#include "coordinator/logic/power/cap.hpp"
#include "coordinator/logic/tasks.hpp"

namespace wattle::coordinator {
namespace {

using Kind = PlacementReason::Kind;

bool is_unheard(const Host& host) {
  return !host.record.removed && host.record.facts && host.record.power.state == PowerState::on &&
         !host.reporting && !host.silence_noted;
}

// The unit that the task waits in.
auto find_unit(const std::map<TaskId, Waiting>& units, const Job& job, const Task& task) {
  const auto is_it = [&](const UnitTask& member) { return member.index == task.record.id.index; };
  for (const std::uint32_t first : job.groups[task.group]) {
    const auto found = units.find({job.record.id, first});
    if (found == units.end()) continue;
    const std::vector<UnitTask>& members = found->second.unit.tasks;
    if (std::any_of(members.begin(), members.end(), is_it)) return found;
  }
  return units.end();
}

void requeue(Cluster& cluster, JobId job, const Unit& unit, Time now) {
  for (const UnitTask& member : unit.tasks) {
    Task& task = cluster.task({job, member.index});
    if (task.record.state != TaskState::queued) continue;
    cluster.release(task, now);
    cluster.newly_queued.push_back(task.record.id);
  }
}

// A unit that has been refused can fare better only if one of its tasks fits where room has come free.
Resources most_room(const Cluster& cluster, const std::set<HostId>& changed) {
  Resources most;
  for (const HostId id : changed) {
    const Host& host = cluster.host(id);
    if (host.availability() == Availability::closed) continue;
    const Resources room = host.allowance() - host.load();
    most.cores = std::max(most.cores, room.cores);
    most.memory = std::max(most.memory, room.memory);
  }
  return most;
}

// Counting takes a pass over all hosts, so it waits until the reason is to be read.
PlacementReason with_misfits(PlacementReason reason, const Cluster& cluster, const Unit& unit) {
  if (reason.kind != Kind::no_room && reason.kind != Kind::waits_a_slot) return reason;
  for (const Host& host : cluster.hosts) {
    // The policy has passed over every host, so one that the unit fits was past the threshold.
    if (!host.record.removed)
      reason.misfits.count(misfit_whole(cluster.hosts, host, unit).value_or(Misfit::threshold));
  }
  return reason;
}

// The least available of the hosts that the unit holds room on.
Availability availability_for(Cluster& cluster, JobId job, const Unit& unit) {
  Availability worst = Availability::awake;
  for (const UnitTask& task : unit.tasks) {
    worst = std::max(worst, cluster.host(*cluster.task({job, task.index}).claimed_on).availability());
  }
  return worst;
}

bool is_too_late(const Cluster& cluster, std::span<const HostId> hosts, Time latest, Time now) {
  return latest != never && now <= latest && std::ranges::any_of(hosts, [&](HostId id) {
           return ready_at(cluster.host(id), cluster.settings, now) > latest;
         });
}

// The first of these hosts that is on and has room for the whole unit, even room that a policy would keep.
std::optional<Proposal> at_once_on(const Cluster& cluster, const Unit& unit, const auto& hosts) {
  for (const HostId id : hosts) {
    const Host& host = cluster.host(id);
    if (host.availability() == Availability::awake && !misfit_whole(cluster.hosts, host, unit))
      return Proposal{.hosts = std::vector(unit.tasks.size(), id), .reason = {.kind = Kind::cannot_wait}};
  }
  return std::nullopt;
}

Time start_by(const Cluster& cluster, const Unit& unit, Time now) {
  const Time latest = latest_start(cluster, unit);
  return now <= latest ? latest : never;
}

Proposal ask(PlacementPolicy& policy, Cluster& cluster, TaskId first, const Waiting& waiting, Time now) {
  PlacementView view{cluster.hosts, cluster.settings, now, *waiting.first_offered, cluster.random};
  if (cluster.has_seen_fits) view.curves = comparable_scope(cluster.hosts);
  if (!cluster.traffic.empty()) view.pull = Pull(cluster, cluster.job(first.job), waiting.unit, now);
  view.latest_start = start_by(cluster, waiting.unit, now);
  view.cluster = &cluster;
  view.first = first;
  view.lessons = &cluster.lessons;
  return policy.place(view, waiting.unit);
}

// What takes the place of a proposal that may not be carried out as it is.
std::optional<Proposal> overrule(const Proposal& proposal, const Cluster& cluster, const Unit& unit,
                                 Time now) {
  if (proposal.hosts.empty()) return std::nullopt;
  std::optional<Misfit> misfit = check_proposal(cluster.hosts, unit, proposal.hosts);
  if (!misfit && !cap_allows(cluster, proposal.hosts)) misfit = Misfit::power_cap;
  if (misfit) {
    Proposal refusal{.reason = {.kind = Kind::proposal_refused}, .offer_again = now + cluster.settings.slot};
    refusal.reason.misfits.count(*misfit);
    return refusal;
  }
  if (!is_too_late(cluster, proposal.hosts, start_by(cluster, unit, now), now)) return std::nullopt;
  return at_once_on(cluster, unit, cluster.hosts | std::views::transform(&Host::id));
}

}  // namespace

void Scheduler::set_policy(Cluster& cluster, std::unique_ptr<PlacementPolicy> policy) {
  policy_ = std::move(policy);
  cluster.held_back = {};
  reconsider();
}

void Scheduler::advance(Cluster& cluster, Time now) {
  if (holds_queue_ && std::none_of(cluster.hosts.begin(), cluster.hosts.end(), is_unheard)) {
    holds_queue_ = false;
    cluster.review_all_hosts();
  }
  while (has_news(cluster) || next_wakeup() <= now) {
    withdraw(cluster, now);
    const std::set<HostId> changed = std::exchange(cluster.room_changed, {});

    review_reservations(cluster, changed, now);
    enqueue(cluster);
    if (holds_queue_) continue;

    hurry(cluster, changed, now);

    queue_.offer(
        now, [&] { return most_room(cluster, changed); },
        [&](TaskId first, Waiting& waiting) { return offer(cluster, first, waiting, now); });
    call_up(cluster, now);
  }
}

void Scheduler::call_up(Cluster& cluster, Time now) {
  const PlacementPolicy::Round round =
      policy_->call_up(cluster, now, [&](TaskId id, const Proposal& proposal) {
        return queue_.offer_one(id, [&](TaskId first, Waiting& waiting) {
          return settle(cluster, first, waiting, proposal, now);
        });
      });
  round_due_ = std::max(round.again, now + Duration{1});
  cluster.held_back = round.held_back;
}

// The rest of a withdrawn task's unit is queued anew.
void Scheduler::withdraw(Cluster& cluster, Time now) {
  for (const TaskId id : std::exchange(cluster.withdrawn, {})) {
    const Job& job = cluster.job(id.job);
    if (const auto unit = find_unit(queue_.units(), job, job.tasks[id.index]); unit != queue_.units().end()) {
      requeue(cluster, id.job, unit->second.unit, now);
      policy_->on_withdrawn(unit->first);
      queue_.remove(unit->first);
    }
    if (const auto unit = find_unit(reserved_, job, job.tasks[id.index]); unit != reserved_.end()) {
      requeue(cluster, id.job, unit->second.unit, now);
      reserved_.erase(unit);
    }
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

void Scheduler::review_reservations(Cluster& cluster, const std::set<HostId>& changed, Time now) {
  for (const HostId host : changed) {
    const auto units = reserved_on_.find(host);
    if (units == reserved_on_.end() || cluster.host(host).availability() == Availability::booting) continue;
    std::erase_if(units->second, [&](TaskId first) {
      const auto entry = reserved_.find(first);
      if (entry == reserved_.end()) return true;
      if (!review(cluster, first.job, entry->second.unit, now)) return false;
      reserved_.erase(entry);
      return true;
    });
  }
}

// A unit that its host would boot too late for takes the first room that comes free on one that is on.
void Scheduler::hurry(Cluster& cluster, const std::set<HostId>& changed, Time now) {
  // So that a long queue for boots costs no more than a short one.
  int tries_left = 64;
  for (auto next = hurried_.begin(); next != hurried_.end() && tries_left > 0;) {
    const auto [first, until] = *next;
    if (const auto entry = reserved_.find(first); entry != reserved_.end() && now <= until) {
      const std::optional<Proposal> proposal = at_once_on(cluster, entry->second.unit, changed);
      if (!proposal) {
        ++next;
        --tries_left;
        continue;
      }
      for (const UnitTask& member : entry->second.unit.tasks)
        cluster.release(cluster.task({first.job, member.index}), now);
      carry_out(cluster, first, entry->second, *proposal, now);
      reserved_.erase(entry);
    }
    next = hurried_.erase(next);
  }
}

bool Scheduler::review(Cluster& cluster, JobId job, const Unit& unit, Time now) {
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

bool Scheduler::offer(Cluster& cluster, TaskId first, Waiting& waiting, Time now) {
  if (now < waiting.not_before) {
    waiting.reason = {.kind = Kind::retry_pause};
    waiting.offer_again = waiting.not_before;
    waiting.room_matters = false;
    return false;
  }
  if (!waiting.first_offered) waiting.first_offered = now;
  return settle(cluster, first, waiting, ask(*policy_, cluster, first, waiting, now), now);
}

bool Scheduler::settle(Cluster& cluster, TaskId first, Waiting& waiting, const Proposal& wish, Time now) {
  const std::optional<Proposal> other = overrule(wish, cluster, waiting.unit, now);
  const Proposal& proposal = other ? *other : wish;
  if (!proposal.hosts.empty()) {
    carry_out(cluster, first, waiting, proposal, now);
    return true;
  }
  waiting.reason = proposal.reason;
  waiting.rank = proposal.rank;
  waiting.room_matters = proposal.room_matters || proposal.offer_again == never;
  waiting.offer_again = std::max(proposal.offer_again, now + Duration{1});

  Job& job = cluster.job(first.job);
  // A task that has run before was accepted for good.
  const bool rejected = proposal.offer_again == never && job.record.spec->on_full == OnFull::reject &&
                        job.tasks[first.index].record.tries == 0;
  if (!rejected) return false;
  const std::string why = describe(with_misfits(proposal.reason, cluster, waiting.unit));
  for (const UnitTask& task : waiting.unit.tasks) reject_task(cluster, job.tasks[task.index], why, now);
  return true;
}

void Scheduler::carry_out(Cluster& cluster, TaskId first, Waiting& waiting, const Proposal& proposal,
                          Time now) {
  const Unit& unit = waiting.unit;
  for (std::size_t position = 0; position < unit.tasks.size(); ++position) {
    const HostId host = proposal.hosts[position];
    if (cluster.host(host).availability() == Availability::asleep) {
      policy_->on_wake({cluster.hosts, cluster.settings, now, *waiting.first_offered, cluster.random});
      cluster.room_changed.insert(host);
    }
    Task& task = cluster.task({first.job, unit.tasks[position].index});
    cluster.claim(task, host, claim_of(unit, proposal.hosts, position));
    if (cluster.keeps_records)
      cluster.log(task, now, "task.placed", fmt::format("goes here: {}", describe(proposal.reason)));
  }
  if (cluster.settings.power_cap && !cluster.power_changed.empty()) apply_power_cap(cluster);
  if (availability_for(cluster, first.job, unit) == Availability::awake) {
    for (const UnitTask& task : unit.tasks) assign_task(cluster, cluster.task({first.job, task.index}), now);
  } else {
    waiting.reason = {.kind = Kind::host_booting};
    for (const HostId host : proposal.hosts) reserved_on_[host].insert(first);
    if (proposal.hurries) {
      hurried_[first] = never;
    } else if (const Time latest = latest_start(cluster, unit);
               is_too_late(cluster, proposal.hosts, latest, now)) {
      hurried_[first] = latest;
    }
    reserved_.emplace(first, std::move(waiting));
  }
}

std::optional<PlacementReason> Scheduler::why_waiting(const Cluster& cluster, const Job& job,
                                                      const Task& task) const {
  if (task.record.state != TaskState::queued) return std::nullopt;
  const std::map<TaskId, Waiting>& units = task.claimed_on ? reserved_ : queue_.units();
  const auto found = find_unit(units, job, task);
  if (found == units.end()) return std::nullopt;
  return with_misfits(found->second.reason, cluster, found->second.unit);
}

}  // namespace wattle::coordinator
