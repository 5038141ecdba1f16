#include "coordinator/logic/orders.hpp"

#include <fmt/core.h>

#include <cctype>

#include "coordinator/logic/migration/handover.hpp"

namespace wattle::coordinator {
namespace {

// A quarter of what a message may hold. The tasks that do not fit follow as these get going.
constexpr Bytes most_assignment_bytes = 4_MiB;

// Close enough: only what an owner can make large is counted.
Bytes size_of(const Assignment& assignment) {
  constexpr std::size_t overhead = 8;
  const TaskSpec& spec = *assignment.spec;
  std::size_t size = 1024 + spec.ports.size() * 2 * overhead;
  if (spec.submitter) size += spec.submitter->groups.size() * overhead;
  if (spec.health)
    for (const std::string& word : spec.health->command) size += word.size() + overhead;
  size += spec.workdir.size();
  for (const auto* texts : {&spec.command, &spec.devices}) {
    for (const std::string& text : *texts) size += text.size() + overhead;
  }
  for (const Labels* labels :
       {&spec.env, &spec.host_labels, &spec.labels, &assignment.env, &assignment.addresses}) {
    for (const auto& [name, value] : *labels) size += name.size() + value.size() + overhead;
  }
  for (const Mount& mount : spec.mounts) size += mount.source.size() + mount.target.size() + overhead;
  return {static_cast<std::int64_t>(size)};
}

bool may_start(const Job& job, const Task& task) {
  const std::optional<MoveUnderWay>& move = task.record.moves.present;
  return move ? move->step != MoveStep::sending : job.may_start(task.group);
}

// A host that holds a task ready needs to hear of it again only when it may start.
bool needs_telling(const Job& job, const Task& task) {
  if (task.record.state != TaskState::assigned) return false;
  return task.phase != AttemptPhase::ready || may_start(job, task);
}

std::string hosts_variable(std::string_view task_name) {
  std::string name = "WATTLE_HOSTS_";
  for (const unsigned char letter : task_name) {
    name += std::isalnum(letter) != 0 ? static_cast<char>(std::toupper(letter)) : '_';
  }
  return name;
}

void add_surroundings(const Cluster& cluster, const Job& job, const Task& task, Assignment& assignment) {
  Labels& env = assignment.env = {{"WATTLE_JOB", std::to_string(number(job.record.id))},
                                  {"WATTLE_TASK", task.spec->name},
                                  {"WATTLE_INDEX", std::to_string(task.shown_index())},
                                  {"WATTLE_TRY", std::to_string(task.record.tries)}};
  // Every copy of a linked task is listed, this one too, so that WATTLE_INDEX indexes the list.
  std::set<const TaskSpec*> linked;
  for (const Peer& peer : task.peers) linked.insert(job.tasks[peer.task].spec);
  for (const std::uint32_t member : job.groups[task.group]) {
    const Task& other = job.tasks[member];
    if (!linked.contains(other.spec)) continue;
    std::string& addresses = env[hosts_variable(other.spec->name)];
    if (other.copy > 0) addresses += ',';
    if (!other.record.host) continue;
    const std::string& address = cluster.host(*other.record.host).record.facts->address;
    addresses += address;
    // A task's own name outranks a copy's that is spelled the same.
    assignment.addresses.emplace(fmt::format("{}-{}", other.spec->name, other.copy), address);
    if (other.copy == 0) assignment.addresses[other.spec->name] = address;
  }
}

Assignment assignment_of(const Cluster& cluster, const Host& host, const Job& job, const Task& task) {
  Assignment assignment{.attempt = *task.record.attempt,
                        .task = task.record.id,
                        .submitted = job.record.submitted,
                        .job_name = job.record.spec->name,
                        .kind = job.record.spec->kind,
                        .spec = {job.record.spec, task.spec},
                        .may_start = !task.is_to_stop() && may_start(job, task),
                        .resumes = resumption_of(cluster, task),
                        .owner = job.record.owner.name,
                        .precedent = task.expected.precedent};
  if (cluster.keeps_records) add_surroundings(cluster, job, task, assignment);
  if (job.record.deadline) assignment.deadline = *job.record.deadline + host.clock_ahead;
  return assignment;
}

}  // namespace

HostOrders orders_before_storing(const Cluster& cluster, const Host& host, std::uint64_t generation) {
  const Settings& settings = cluster.settings;
  HostOrders orders{
      .stamp = {.epoch = cluster.counters.epoch, .boot = host.record.boot, .generation = generation},
      .wake = host.to_relay,
      .rehearsal = host.rehearsal,
      .hands_off = settings.panic || settings.advises,
      .scaling = settings.scaling == "per-host" ? "" : settings.scaling,
      .slot = settings.slot,
      .heartbeat = settings.heartbeat};
  add_offers(cluster, host, orders);
  if (host.record.power.state == PowerState::on) return orders;
  // Leaving it out would open a host that may be going down. One that has yet to agree refuses an expired
  // request.
  orders.shutdown = host.record.power.request;
  if (settings.panic) orders.shutdown->expires = {};
  return orders;
}

HostOrders orders_for(const Cluster& cluster, const Host& host, std::uint64_t generation, Time now) {
  HostOrders orders = orders_before_storing(cluster, host, generation);
  orders.stop = host.strays_to_stop;
  orders.forget = host.to_forget;
  Bytes assigned;
  for (const TaskId id : host.on_orders) {
    const Job& job = *cluster.find_job(id.job);
    const Task& task = job.tasks[id.index];

    // One that is to stop is listed too, so that a host that never heard of it can say that it did not run.
    if (assigned < most_assignment_bytes && needs_telling(job, task)) {
      assigned += size_of(orders.run.emplace_back(assignment_of(cluster, host, job, task)));
    }
    if (task.is_to_stop()) orders.stop.push_back(*task.record.attempt);
    if (now < task.logs_wanted_until) orders.follow_logs.push_back(*task.record.attempt);
  }
  add_move_orders(cluster, host, orders);
  return orders;
}

}  // namespace wattle::coordinator
