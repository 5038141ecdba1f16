#include "coordinator/logic/cluster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace wattle::coordinator {

Cluster::Cluster(const Records& stored, Settings defaults, Time now)
    : settings(std::move(defaults)), counters(stored.counters) {
  // The clock keeps a new or restored store from repeating the numbers that an earlier one handed out.
  const auto clock = static_cast<std::uint64_t>(now.time_since_epoch().count());
  counters.epoch = std::max(counters.epoch + 1, clock);
  counters.next_attempt = std::max(counters.next_attempt, AttemptId{clock});

  for (const HostRecord& record : stored.hosts) {
    hosts.push_back({.record = record, .idle_since = now, .heard = now, .saved_at = now});
  }
  std::map<JobId, std::vector<TaskRecord>> tasks_of;
  for (const TaskRecord& record : stored.tasks) tasks_of[record.id.job].push_back(record);
  for (const JobRecord& record : stored.jobs) {
    for (Task& loaded : jobs.try_emplace(record.id, record, tasks_of[record.id]).first->second.tasks) {
      if (loaded.record.state == TaskState::queued) newly_queued.push_back(loaded.record.id);
      if (is_on_host(loaded.record.state)) claim_where_recorded(loaded);
    }
  }
}

const Job* Cluster::find_job(JobId id) const {
  const auto found = jobs.find(id);
  return found == jobs.end() ? nullptr : &found->second;
}

const Host* Cluster::find_host(std::string_view name) const {
  const auto found = std::find_if(hosts.begin(), hosts.end(), [&](const Host& each) {
    return !each.record.removed && each.name() == name;
  });
  return found == hosts.end() ? nullptr : &*found;
}

void Cluster::claim(Task& task, HostId host_id, const Resources& resources) {
  Host& target = host(host_id);
  power_changed |= target.tasks.empty();
  task.claimed_on = host_id;
  task.claim = resources;
  target.claimed += resources;
  target.tasks.insert(task.record.id);
  target.advised = false;
  for (const Port& port : task.spec->ports) target.ports.insert(port_key(port));
}

void Cluster::release(Task& task, Time now) {
  if (!task.claimed_on) return;
  Host& source = host(*std::exchange(task.claimed_on, std::nullopt));
  source.claimed -= task.claim;
  source.tasks.erase(task.record.id);
  for (const Port& port : task.spec->ports) source.ports.erase(source.ports.find(port_key(port)));
  room_changed = true;
  if (!source.tasks.empty()) return;
  source.idle_since = now;
  power_changed = true;
}

void Cluster::claim_where_recorded(Task& task) {
  Resources resources{.cores = task.spec->cores, .memory = task.spec->memory};
  for (const Peer& peer : task.peers) {
    const TaskRecord& other = job(task.record.id.job).tasks[peer.task].record;
    if (is_on_host(other.state) && other.host != task.record.host) resources.bandwidth += peer.traffic;
  }
  claim(task, *task.record.host, resources);
  live_attempts.emplace(*task.record.attempt, task.record.id);
}

void Cluster::changed(const Host& host) {
  changed_hosts_.insert(host.id());
  orders_changed.insert(host.id());
  room_changed = true;
  power_changed = true;
}

void Cluster::changed_setting(std::string_view name, std::string value) {
  pending_.settings[std::string(name)] = std::move(value);
  for (const Host& each : hosts) orders_changed.insert(each.id());
  room_changed = true;
  power_changed = true;
}

void Cluster::log(const Host& host, Time now, std::string kind, std::string text, std::string_view actor) {
  log({.at = now,
       .kind = std::move(kind),
       .actor = std::string(actor),
       .host = host.name(),
       .text = std::move(text)});
}

void Cluster::log(const Task& task, Time now, std::string kind, std::string text) {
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
  for (const JobId id : std::exchange(changed_jobs_, {})) changes.jobs.push_back(job(id).record);
  for (const TaskId id : std::exchange(changed_tasks_, {})) changes.tasks.push_back(task(id).record);
  for (const HostId id : std::exchange(changed_hosts_, {})) changes.hosts.push_back(host(id).record);
  return changes;
}

}  // namespace wattle::coordinator
