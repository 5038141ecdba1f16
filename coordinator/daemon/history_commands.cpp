// The parts of what `wattle history` prints, which sim/inputs/formats/history.cpp reads. Anyone may ask,
// so they hold no owner, image, command or environment.

#include "coordinator/daemon/request.hpp"
#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

constexpr std::size_t jobs_per_page = 200;

Json host_entry(const Host& host) {
  const HostFacts& facts = *host.record.facts;
  const auto networks = facts.labels.find(std::string(network_label));
  return {{"name", host.name()},
          {"cores", core_count(facts.capacity.cores)},
          {"memory_bytes", facts.capacity.memory.value},
          {"bits_per_second", facts.capacity.bandwidth.value},
          {"networks", networks != facts.labels.end() ? Json(networks->second) : Json()},
          {"idle_watts", facts.curve.idle.value},
          {"cpu_watts", facts.curve.cpu.value},
          {"cpu_squared_watts", facts.curve.cpu_squared.value},
          {"memory_watts", facts.curve.memory.value},
          {"network_watts", facts.curve.network.value},
          {"boot_seconds", host.proven() ? Json(to_seconds(host.record.power.proof->boot_time)) : Json()}};
}

Json task_entry(const Task& task) {
  const TaskSpec& spec = *task.spec;
  const TaskRecord& record = task.record;
  const bool ran = record.started && record.ended;
  return {{"state", name_of(record.state)},
          {"cores", core_count(spec.cores)},
          {"max_cores", spec.max_cores ? Json(core_count(*spec.max_cores)) : Json()},
          {"memory_bytes", spec.memory.value},
          {"estimate_seconds", spec.runtime ? Json(to_seconds(*spec.runtime)) : Json()},
          {"run_seconds", ran ? Json(std::max(0.0, to_seconds(*record.ended - *record.started))) : Json()},
          {"cpu_seconds", record.consumed.cpu.value}};
}

Json job_entry(const Job& job) {
  const JobRecord& record = job.record;
  Json tasks = Json::array();
  Json links = Json::array();
  for (const Task& task : job.tasks) {
    for (const Peer& peer : task.peers)
      if (peer.task > tasks.size()) links.push_back({tasks.size(), peer.task, peer.traffic.value});
    tasks.push_back(task_entry(task));
  }
  return {{"id", number(record.id)},
          {"name", record.spec->name},
          {"kind", record.spec->kind == JobKind::service ? "service" : "batch"},
          {"on_full", record.spec->on_full == OnFull::reject ? "reject" : "wait"},
          {"submitted", to_text(record.submitted)},
          {"deadline", record.deadline ? Json(to_text(*record.deadline)) : Json()},
          {"tasks", std::move(tasks)},
          {"links", std::move(links)}};
}

void hosts(const Request& request) {
  Json list = Json::array();
  for (const Host& host : request.services.logic.cluster().hosts)
    if (!host.record.removed && host.record.facts) list.push_back(host_entry(host));
  request.answer(std::move(list));
}

// Newest first, a page at a time: `next` is the `newest` of the following page, and 0 after the last.
void jobs(const Request& request) {
  const JobId newest{
      request.body.value("newest", number(request.services.logic.cluster().counters.next_job))};
  const auto stored = read_jobs(request.services.store, newest, jobs_per_page);
  if (!stored) return request.refuse(stored.error());
  Json list = Json::array();
  for (const Job& job : *stored)
    if (job.record.ended) list.push_back(job_entry(job));
  request.answer(
      {{"jobs", std::move(list)}, {"next", stored->empty() ? 0 : number(stored->back().record.id) - 1}});
}

}  // namespace

void add_history_commands(Commands& commands) {
  commands["history.hosts"] = {AccessRole::view, false, hosts};
  commands["history.jobs"] = {AccessRole::view, false, jobs};
}

}  // namespace wattle::coordinator
