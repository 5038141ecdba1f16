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
#include "coordinator/logic/users/caps.hpp"
#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

using Kind = PlacementReason::Kind;

// With more changed hosts than this, their room is counted once in a turn, and not after each start.
constexpr std::size_t most_hosts_recounted = 1000;

bool is_unheard(const Host& host) {
  return !host.record.removed && host.record.facts && host.record.power.state == PowerState::on &&
         !host.reporting && !host.silence_noted;
}

// A store that was restored may take a host to be off that has since been woken for a task that it takes to
// be queued. Such a host reports within a few heartbeats.
std::optional<Time> end_of_listening(const Cluster& cluster) {
  constexpr int heartbeats = 3;
  const auto is_down = [](const Host& host) {
    return !host.record.removed && host.record.power.state != PowerState::on;
  };
  const auto has_queued_task = [](const auto& entry) {
    return std::ranges::any_of(entry.second.tasks,
                               [](const Task& task) { return task.record.state == TaskState::queued; });
  };
  if (std::ranges::none_of(cluster.hosts, is_down) || std::ranges::none_of(cluster.jobs, has_queued_task))
    return std::nullopt;
  return cluster.started + heartbeats * cluster.settings.heartbeat;
}

// The unit that the task waits in, with its first task. `find` gives the unit that a task is the first of, or
// null.
std::pair<TaskId, const Waiting*> find_unit(const Job& job, const Task& task, const auto& find) {
  const auto is_it = [&](const UnitTask& member) { return member.index == task.record.id.index; };
  for (const std::uint32_t index : job.groups[task.group]) {
    const TaskId first{job.record.id, index};
    const Waiting* waiting = find(first);
    if (waiting != nullptr && std::ranges::any_of(waiting->unit.tasks, is_it)) return {first, waiting};
  }
  return {};
}

auto find_unit_in(const Lanes& lanes, const Job& job, const Task& task) {
  return find_unit(job, task, [&](TaskId first) { return lanes.find(job, first); });
}

auto find_unit_in(const Reservations& reservations, const Job& job, const Task& task) {
  return find_unit(job, task, [&](TaskId first) { return reservations.find(first); });
}

bool has_barred_image(const Cluster& cluster, const Unit& unit) {
  return !cluster.barred_images.empty() && std::ranges::any_of(unit.tasks, [&](const UnitTask& task) {
    return cluster.barred_images.contains(image_key(task.spec->image));
  });
}

std::string why_capped(const Cluster& cluster, const Owner& owner, const Unit& unit) {
  if (const auto excess = excess_of(cluster, owner, holding_of(unit)))
    return describe(cluster, *excess, owner, holding_of(unit));
  const std::vector<const Cap*> caps = caps_over(cluster.caps, owner);
  const bool of_group = !caps.empty() && caps.back()->over == Cap::Over::group;
  return fmt::format("the cap on the user {}{}, behind work whose turn comes first", owner.name,
                     of_group ? " or the group " + printable(caps.back()->name) : "");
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

Time start_by(const Cluster& cluster, const Unit& unit, Time now) {
  const Time latest = latest_start(cluster, unit);
  return now <= latest ? latest : never;
}

Proposal ask(PlacementPolicy& policy, Cluster& cluster, TaskId first, const Waiting& waiting, bool contested,
             Time now) {
  PlacementView view{cluster.hosts, cluster.settings, now, *waiting.first_offered, cluster.random};
  if (cluster.has_seen_fits && policy.reads_curves()) view.curves = comparable_scope(cluster.hosts);
  if (!cluster.traffic.empty()) view.pull = Pull(cluster, cluster.job(first.job), waiting.unit, now);
  view.latest_start = start_by(cluster, waiting.unit, now);
  view.cluster = &cluster;
  view.first = first;
  view.lessons = &cluster.lessons;
  view.contested = contested;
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

Scheduler::Scheduler(const Cluster& cluster, std::unique_ptr<PlacementPolicy> policy)
    : policy_(std::move(policy)), listens_until_(end_of_listening(cluster)) {}

void Scheduler::set_policy(Cluster& cluster, std::unique_ptr<PlacementPolicy> policy) {
  policy_ = std::move(policy);
  cluster.held_back = {};
  reconsider();
}

void Scheduler::advance(Cluster& cluster, Time now) {
  if (listens_until_ && now >= *listens_until_) listens_until_.reset();
  if (holds_queue_ && !listens_until_ &&
      std::none_of(cluster.hosts.begin(), cluster.hosts.end(), is_unheard)) {
    holds_queue_ = false;
    cluster.review_all_hosts();
  }
  while (has_news(cluster) || next_wakeup() <= now) {
    withdraw(cluster, now);
    const std::set<HostId> changed = std::exchange(cluster.room_changed, {});

    reservations_.review(cluster, changed, now);
    enqueue(cluster, now);
    if (holds_queue_) continue;
    reservations_.end_rests(cluster, now);
    take_turns(cluster, changed, now);
  }
}

void Scheduler::take_turns(Cluster& cluster, const std::set<HostId>& changed, Time now) {
  const Earmarks::Start start = [&](TaskId first, const Proposal& proposal) {
    policy_->on_withdrawn(first);
    revise(cluster, first, proposal, now);
  };
  const Earmarks::Turn turn{cluster, lanes_, now, start};
  earmarks_.serve(turn);
  reservations_.hurry(cluster, changed, now, [&](TaskId first, Waiting& waiting, const Proposal& proposal) {
    carry_out(cluster, first, waiting, proposal, now);
  });
  const bool admitted = lanes_.admit(cluster, now);
  // Room only shrinks meanwhile, so an old figure costs at most one vain offer for each size.
  const auto at_first =
      changed.size() > most_hosts_recounted ? std::optional(most_room(cluster, changed)) : std::nullopt;
  lanes_.offer(
      cluster, now, [&] { return at_first ? *at_first : most_room(cluster, changed); },
      [&](TaskId first, Waiting& waiting) { return offer(cluster, first, waiting, now); });
  call_up(cluster, now);
  earmarks_.review(turn);
  lanes_.prune();
  // Those that have not started leave their caps' room to the next.
  if (admitted) round_due_ = at_once;
}

bool Scheduler::revise(Cluster& cluster, TaskId first, const Proposal& proposal, Time now) {
  return lanes_.offer_one(cluster.job(first.job), first, [&](TaskId, Waiting& waiting) {
    return settle(cluster, first, waiting, proposal, now);
  });
}

void Scheduler::call_up(Cluster& cluster, Time now) {
  const PlacementPolicy::Round round = policy_->call_up(
      cluster, now, [&](TaskId id, const Proposal& proposal) { return revise(cluster, id, proposal, now); });
  round_due_ = std::max(round.again, now + Duration{1});
  cluster.held_back = round.held_back;
}

// The rest of a withdrawn task's unit is queued anew.
void Scheduler::withdraw(Cluster& cluster, Time now) {
  for (const TaskId id : std::exchange(cluster.withdrawn, {})) {
    const Job& job = cluster.job(id.job);
    if (const auto [first, waiting] = find_unit_in(lanes_, job, job.tasks[id.index]); waiting != nullptr) {
      requeue(cluster, id.job, waiting->unit, now);
      policy_->on_withdrawn(first);
      lanes_.remove(job, first);
    }
    if (const auto [first, waiting] = find_unit_in(reservations_, job, job.tasks[id.index]);
        waiting != nullptr) {
      requeue(cluster, id.job, waiting->unit, now);
      reservations_.remove(first);
    }
  }
}

void Scheduler::enqueue(Cluster& cluster, Time now) {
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
    Waiting waiting{.unit = Unit(job, members), .not_before = not_before};
    if (holds_queue_ || !reservations_.rest_in_place(cluster, {id, first}, waiting, now))
      lanes_.add(cluster, {id, first}, std::move(waiting));
  }
}

bool Scheduler::offer(Cluster& cluster, TaskId first, Waiting& waiting, Time now) {
  if (now < waiting.not_before) {
    waiting.reason = {.kind = Kind::retry_pause};
    waiting.offer_again = waiting.not_before;
    waiting.room_matters = false;
    return false;
  }
  if (hold_if_capped(cluster, first, waiting)) return true;
  if (!waiting.first_offered) waiting.first_offered = now;
  waiting.unit.constrained |= has_barred_image(cluster, waiting.unit);
  return settle(cluster, first, waiting, ask(*policy_, cluster, first, waiting, lanes_.is_contested(), now),
                now);
}

bool Scheduler::hold_if_capped(const Cluster& cluster, TaskId first, Waiting& waiting) {
  if (cluster.caps.empty()) return false;
  const Job& job = *cluster.find_job(first.job);
  if (!excess_of(cluster, job.record.owner, holding_of(waiting.unit))) return false;
  policy_->on_withdrawn(first);
  lanes_.add_capped(job, first, std::move(waiting));
  return true;
}

bool Scheduler::settle(Cluster& cluster, TaskId first, Waiting& waiting, const Proposal& wish, Time now) {
  const std::optional<Proposal> other = overrule(wish, cluster, waiting.unit, now);
  const Proposal& proposal = other ? *other : wish;
  if (!proposal.hosts.empty()) {
    if (!hold_if_capped(cluster, first, waiting)) carry_out(cluster, first, waiting, proposal, now);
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
  earmarks_.note_start(cluster.job(first.job), first, unit);
  for (std::size_t position = 0; position < unit.tasks.size(); ++position) {
    const HostId host = proposal.hosts[position];
    if (cluster.host(host).availability() == Availability::asleep) {
      policy_->on_wake({cluster.hosts, cluster.settings, now, *waiting.first_offered, cluster.random});
      cluster.room_changed.insert(host);
    }
    Task& task = cluster.task({first.job, unit.tasks[position].index});
    cluster.claim(task, host, claim_of(unit, proposal.hosts, position), now);
    if (cluster.keeps_records)
      cluster.log(task, now, "task.placed", fmt::format("goes here: {}", describe(proposal.reason)));
  }
  if (cluster.settings.power_cap && !cluster.power_changed.empty()) apply_power_cap(cluster);
  reservations_.assign_or_keep(cluster, first, waiting, proposal, now);
}

std::string Scheduler::outlook_for(const Cluster& cluster, const Job& job, TaskId first, Time now) const {
  if (const Earmarks::Earmark* earmark = earmarks_.find(job, first)) {
    return fmt::format("; room is being kept for it on {}, which should be free {}",
                       cluster.host(earmark->hosts.front()).name(),
                       now < earmark->due ? "in " + rounded(earmark->due - now) : "soon");
  }
  const std::size_t ahead = lanes_.users_ahead(cluster, job, now);
  return ahead == 0
             ? ""
             : fmt::format("; {} other user(s) go first, by priority or for having had less of late", ahead);
}

std::optional<PlacementReason> Scheduler::why_waiting(const Cluster& cluster, const Job& job,
                                                      const Task& task, Time now) const {
  if (task.record.state != TaskState::queued) return std::nullopt;
  const auto [first, waiting] =
      task.claimed_on ? find_unit_in(reservations_, job, task) : find_unit_in(lanes_, job, task);
  if (waiting == nullptr) return std::nullopt;
  PlacementReason reason = with_misfits(waiting->reason, cluster, waiting->unit);
  if (reason.kind == Kind::capped) reason.detail = why_capped(cluster, job.record.owner, waiting->unit);
  if (reason.kind == Kind::no_room) reason.detail = outlook_for(cluster, job, first, now);
  return reason;
}

}  // namespace wattle::coordinator
