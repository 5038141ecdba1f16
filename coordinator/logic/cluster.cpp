#include "coordinator/logic/cluster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "coordinator/logic/dependencies.hpp"
#include "coordinator/logic/image_bars.hpp"

namespace wattle::coordinator {

Cluster::Cluster(const Records& stored, Settings defaults, Time now)
    : settings(std::move(defaults)),
      counters(stored.counters),
      accounts(stored.accounts),
      measured_moves(stored.moves),
      started(now) {
  // The clock keeps a new or restored store from repeating the numbers that an earlier one handed out.
  const auto clock = static_cast<std::uint64_t>(now.time_since_epoch().count());
  counters.epoch = std::max(counters.epoch + 1, clock);
  counters.next_attempt = std::max(counters.next_attempt, AttemptId{clock});

  for (const HostRecord& record : stored.hosts) {
    hosts.push_back({.record = record, .idle_since = now, .heard = now, .saved_at = now});
    has_seen_fits |= record.facts && record.facts->fitted;
    if (!record.removed) whole += hosts.back().capacity();
  }
  std::map<JobId, std::vector<TaskRecord>> tasks_of;
  for (const TaskRecord& record : stored.tasks) tasks_of[record.id.job].push_back(record);
  for (const JobRecord& record : stored.jobs) {
    for (Task& loaded : add(Job(record, tasks_of[record.id])).tasks) {
      // Its owner's account has counted it ever since that was last stored.
      if (is_on_host(loaded.record.state)) claim_where_recorded(loaded, at_once);
    }
    for (Task& loaded : job(record.id).tasks) {
      const std::optional<MoveUnderWay>& move = loaded.record.moves.present;
      if (!move) continue;
      index_move(loaded, true);
      if (move->step != MoveStep::returning)
        claim_second(loaded, loaded.destination().value_or(move->source));
    }
  }
  for (auto& entry : jobs) queue_job(*this, entry.second);
  review_all_hosts();
}

Job& Cluster::add(Job job) {
  const JobId id = job.record.id;
  Job& added = jobs.emplace_hint(jobs.end(), id, std::move(job))->second;
  job_index_.emplace(id, &added);
  return added;
}

void Cluster::erase(JobId id) {
  job_index_.erase(id);
  jobs.erase(id);
}

const Job* Cluster::find_job(JobId id) const {
  const auto found = job_index_.find(id);
  return found == job_index_.end() ? nullptr : found->second;
}

const Host* Cluster::find_host(std::string_view name) const {
  const auto found = std::find_if(hosts.begin(), hosts.end(), [&](const Host& each) {
    return !each.record.removed && each.name() == name;
  });
  return found == hosts.end() ? nullptr : &*found;
}

const std::vector<HostId>& Cluster::hosts_at(const std::string& address) {
  static const std::vector<HostId> none;
  if (address_index_.empty()) {
    for (const Host& each : hosts) {
      if (each.record.facts) address_index_[each.record.facts->address].push_back(each.id());
    }
  }
  const auto found = address_index_.find(address);
  return found == address_index_.end() ? none : found->second;
}

void Cluster::set_facts(Host& host, const HostFacts& facts) {
  if (!host.record.facts || host.record.facts->address != facts.address) address_index_.clear();
  whole += facts.capacity - host.capacity();
  std::erase_if(host.barred_images, [&](ImageKey image) {
    return holds_image(facts, image) && !holds_image(*host.record.facts, image);
  });
  host.record.facts = facts;
  host.overcommit = settings.overcommit_of(facts.capacity.cores);
}

Expectation Cluster::expect(const TaskSpec& spec) const {
  if (!settings.learns) return {.runtime = spec.runtime, .width = spec.cores};
  Expectation expected = runs.expect(spec);
  if (settings.scaling == "none" || settings.advises || settings.panic) expected.width = spec.cores;
  return expected;
}

void Cluster::claim(Task& task, HostId host_id, const Resources& resources, Time now) {
  Host& target = host(host_id);
  accounts.book(job(task.record.id.job).record.owner, {task.spec->needs(), 1}, measure(now));
  if (target.tasks.empty()) power_changed.insert(host_id);
  if (task.may_move()) ++movable_tasks;
  task.claimed_on = host_id;
  task.claim = resources;
  task.expected = expect(*task.spec);
  target.claimed += resources;
  target.tasks.insert(task.record.id);
  if (!traffic.empty()) traffic.note_placed(role_of(job(task.record.id.job), task), task.record.id);
  for (const Port& port : task.spec->ports) target.ports.insert(port_key(port));
}

void Cluster::release(Task& task, Time now) {
  if (!task.claimed_on) return;
  Host& source = host(*std::exchange(task.claimed_on, std::nullopt));
  source.claimed -= task.claim;
  accounts.book(job(task.record.id.job).record.owner, Holding{} - Holding{task.spec->needs(), 1},
                measure(now));
  source.tasks.erase(task.record.id);
  source.on_orders.erase(task.record.id);
  for (const Port& port : task.spec->ports) source.ports.erase(source.ports.find(port_key(port)));
  if (task.may_move()) --movable_tasks;
  note_if_empty(source, now);
}

void Cluster::note_if_empty(Host& host, Time now) {
  room_changed.insert(host.id());
  load_changed = true;
  if (!host.tasks.empty() || host.arriving > 0) return;
  host.idle_since = now;
  power_changed.insert(host.id());
}

void Cluster::claim_where_recorded(Task& task, Time now) {
  Resources resources = task.spec->needs();
  for (const Peer& peer : task.peers) {
    const TaskRecord& other = job(task.record.id.job).tasks[peer.task].record;
    if (is_on_host(other.state) && other.host != task.record.host) resources.bandwidth += peer.traffic;
  }
  claim(task, *task.record.host, resources, now);
  host(*task.record.host).attempts.set(*task.record.attempt, {&task});
  changed_orders(task);
}

void Cluster::claim_second(Task& task, HostId other) {
  task.second_claim = {.host = other, .claim = task.spec->needs()};
  host(other).claimed += task.second_claim->claim;
  if (host(other).empty()) power_changed.insert(other);
  ++host(other).arriving;
  reclaim_traffic(task);
}

void Cluster::release_second(Task& task, Time now) {
  if (!task.second_claim) return;
  const SecondClaim second = *std::exchange(task.second_claim, std::nullopt);
  Host& target = host(second.host);
  target.claimed -= second.claim;
  --target.arriving;
  note_if_empty(target, now);
}

void Cluster::index_move(const Task& task, bool under_way) {
  const TaskId id = task.record.id;
  const MoveUnderWay& move = *task.record.moves.present;
  const auto mark = [&](auto& tasks) {
    if (under_way) {
      tasks.insert(id);
    } else {
      tasks.erase(id);
    }
  };
  mark(moving);
  for (const HostId end : {move.source, move.target}) mark(host(end).moves);
}

// A link costs nothing only if its other end is sure to be on the same host.
BitsPerSecond Cluster::traffic_on(HostId host, const Task& task) const {
  const Job& job = *find_job(task.record.id.job);
  BitsPerSecond sum;
  for (const Peer& peer : task.peers) {
    const Task& other = job.tasks[peer.task];
    if (other.claimed_on && (other.claimed_on != host || other.second_claim)) sum += peer.traffic;
  }
  return sum;
}

void Cluster::reclaim_traffic(Task& task) {
  const auto reclaim = [&](const Task& one, HostId where, Resources& claim) {
    const BitsPerSecond before = std::exchange(claim.bandwidth, traffic_on(where, one));
    host(where).claimed.bandwidth += claim.bandwidth - before;
  };
  const auto reclaim_both = [&](Task& one) {
    if (one.claimed_on) reclaim(one, *one.claimed_on, one.claim);
    if (one.second_claim) reclaim(one, one.second_claim->host, one.second_claim->claim);
  };
  reclaim_both(task);
  for (const Peer& peer : task.peers) reclaim_both(job(task.record.id.job).tasks[peer.task]);
}

void Cluster::changed(const Job& job) {
  if (keeps_records) changed_jobs_.insert(job.record.id);
}

void Cluster::changed(const Task& task) {
  if (keeps_records) changed_tasks_.insert(task.record.id);
}

void Cluster::changed_orders(const Task& task) {
  host(*task.record.host).on_orders.insert(task.record.id);
  orders_changed.insert(*task.record.host);
}

void Cluster::changed_energy(const Host& host) {
  if (keeps_records) changed_hosts_.insert(host.id());
}

void Cluster::changed(const Host& host) {
  changed_energy(host);
  orders_changed.insert(host.id());
  power_changed.insert(host.id());
  room_changed.insert(host.id());
  load_changed = true;
}

void Cluster::changed_setting(std::string_view name, std::string value) {
  pending_.settings[std::string(name)] = std::move(value);
  for (const Host& each : hosts) orders_changed.insert(each.id());
  review_all_hosts();
}

void Cluster::changed_measured_moves() {
  if (keeps_records) pending_.moves = measured_moves;
}

void Cluster::review_all_hosts() {
  for (Host& each : hosts) {
    each.overcommit = settings.overcommit_of(each.capacity().cores);
    power_changed.insert(each.id());
    room_changed.insert(each.id());
  }
  load_changed = true;
}

void Cluster::log(Event event) {
  if (keeps_records) pending_.events.push_back(std::move(event));
}

void Cluster::log(const Host& host, Time now, std::string kind, std::string text, std::string_view actor) {
  log({.at = now,
       .kind = std::move(kind),
       .actor = std::string(actor),
       .host = host.name(),
       .text = std::move(text)});
}

void Cluster::log(const Task& task, Time now, std::string kind, std::string text) {
  if (!keeps_records) return;
  const std::optional<HostId> where = task.claimed_on ? task.claimed_on : task.record.host;
  log({.at = now,
       .kind = std::move(kind),
       .actor = std::string(automation),
       .job = task.record.id.job,
       .host = where ? host(*where).name() : "",
       .text = fmt::format("{} {}", task.name(), text)});
}

std::optional<Records> Cluster::take_changes() {
  if (changed_jobs_.empty() && changed_tasks_.empty() && changed_hosts_.empty() && pending_.events.empty() &&
      pending_.settings.empty()) {
    return std::nullopt;
  }
  Records changes = std::exchange(pending_, {});
  changes.counters = counters;
  changes.accounts = accounts.take_changed();
  for (const JobId id : std::exchange(changed_jobs_, {})) changes.jobs.push_back(job(id).record);
  for (const TaskId id : std::exchange(changed_tasks_, {})) changes.tasks.push_back(task(id).record);
  for (const HostId id : std::exchange(changed_hosts_, {})) changes.hosts.push_back(host(id).record);
  return changes;
}

}  // namespace wattle::coordinator
