#include "coordinator/daemon/views.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "coordinator/logic/explain.hpp"
#include "coordinator/logic/migration/handover.hpp"
#include "coordinator/logic/power/cap.hpp"
#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

std::string_view name_of(Ending ending) {
  constexpr std::array names{"exited",      "out_of_memory", "timed_out", "stopped",
                             "not_started", "lost",          "moved",     "unhealthy"};
  return names.at(static_cast<std::size_t>(ending));
}

// Joules from different kinds of meter cover different things, so their sum would mean nothing.
void add_consumption(Json& json, std::span<const Task> tasks) {
  Consumption sum;
  const TaskRecord* metered = nullptr;
  bool mixed = false;
  for (const Task& task : tasks) {
    const Consumption used = task.consumed();
    sum.cpu += used.cpu;
    sum.resizes += used.resizes;
    if (used.gpu_energy) sum.gpu_energy = sum.gpu_energy.value_or(Joules{}) + *used.gpu_energy;
    if (!used.energy) continue;
    sum.energy = sum.energy.value_or(Joules{}) + *used.energy;
    if (metered == nullptr) metered = &task.record;
    mixed |= task.record.energy_source != metered->energy_source ||
             task.record.energy_scope != metered->energy_scope;
  }
  const bool known = metered != nullptr && !mixed;
  json["cpu_seconds"] = sum.cpu.value;
  json["resizes"] = sum.resizes;
  json["energy_joules"] = known ? Json(sum.energy->value) : Json();
  json["energy_source"] = known ? Json(name_of(metered->energy_source)) : text_or_null(mixed ? "mixed" : "");
  json["energy_scope"] = known ? Json(name_of(metered->energy_scope)) : Json();
  json["gpu_joules"] = sum.gpu_energy ? Json(sum.gpu_energy->value) : Json();
}

std::string_view host_name(const Cluster& cluster, const Task& task) {
  const std::optional<HostId> host =
      task.record.state == TaskState::queued ? task.claimed_on : task.record.host;
  return host && number(*host) < cluster.hosts.size() ? cluster.host(*host).name() : std::string_view();
}

// A move does not start a task anew.
std::optional<Time> start_of(const TaskRecord& record) {
  return record.moves.first_started ? record.moves.first_started : record.started;
}

Json health_details(const Task& task) {
  constexpr std::array names{"starting", "healthy", "failing"};
  return task.spec->health && task.record.state == TaskState::running
             ? Json(names.at(static_cast<std::size_t>(task.health)))
             : Json();
}

Json job_numbers(const std::vector<JobId>& ids) {
  Json list = Json::array();
  for (const JobId id : ids) list.push_back(number(id));
  return list;
}

Json lease_details(const HostRecord& host) {
  Json list = Json::array();
  for (const Lease& lease : host.leases)
    list.push_back({{"user", lease.holder}, {"until", stamp(lease.until)}});
  return list;
}

Json task_details(const Coordinator& logic, const Job& job, const Task& task, bool is_owner, Time now) {
  const TaskRecord& record = task.record;
  const bool running = record.state == TaskState::running;
  Json json{
      {"index", record.id.index},
      {"name", task.name()},
      {"state", name_of(shown_state(logic.cluster(), task))},
      {"finished", is_over(record.state)},
      {"reason", explain(logic, job, task, now)},
      {"host", text_or_null(host_name(logic.cluster(), task))},
      {"attempt", record.attempt ? Json(number(*record.attempt)) : Json()},
      {"tries", record.tries},
      {"move", move_details(logic.cluster(), record.moves.present)},
      {"moves", record.moves.done},
      {"paused_seconds", to_seconds(record.moves.paused)},
      {"image", is_owner ? Json(task.spec->image) : Json()},
      {"command", is_owner ? Json(task.spec->command) : Json()},
      {"cores", core_count(task.spec->cores)},
      {"memory_bytes", task.spec->memory.value},
      {"gpus", task.spec->gpus},
      {"gpu_ids", task.gpus},
      {"user", text_or_null(task.spec->user)},
      {"health", health_details(task)},
      {"limit_cores", running ? Json(core_count(task.limit)) : Json()},
      {"limit_reason", text_or_null(running ? task.limit_reason : "")},
      {"started", stamp(start_of(record))},
      {"ended", stamp(record.ended)},
      {"ending", record.outcome ? Json(name_of(record.outcome->ending)) : Json()},
      {"exit_code", record.outcome && record.outcome->exit_code ? Json(*record.outcome->exit_code) : Json()}};
  add_consumption(json, {&task, 1});
  return json;
}

Json switch_details(const PowerSwitch& power_switch, bool in_full) {
  if (const auto* bmc = std::get_if<IpmiSwitch>(&power_switch)) {
    if (!in_full) return {{"kind", "ipmi"}};
    return {{"kind", "ipmi"},
            {"address", bmc->address},
            {"port", bmc->port},
            {"user", bmc->user},
            {"password_file", bmc->password_file},
            {"cipher_suite", bmc->cipher_suite}};
  }
  if (const auto* wol = std::get_if<WakeOnLanSwitch>(&power_switch)) {
    if (!in_full) return {{"kind", "wol"}};
    return {{"kind", "wol"}, {"mac", wol->mac}, {"address", wol->address}, {"port", wol->port}};
  }
  if (const auto* bmc = std::get_if<RedfishSwitch>(&power_switch)) {
    if (!in_full) return {{"kind", "redfish"}};
    return {{"kind", "redfish"},
            {"url", bmc->url},
            {"user", bmc->user},
            {"password_file", bmc->password_file},
            {"system", text_or_null(bmc->system)},
            {"ca_file", text_or_null(bmc->ca_file)},
            {"pin", text_or_null(bmc->pin)}};
  }
  if (const auto* commands = std::get_if<CommandSwitch>(&power_switch)) {
    if (!in_full) return {{"kind", "command"}};
    return {{"kind", "command"},
            {"name", commands->name},
            {"argument", commands->argument},
            {"reads_state", commands->reads_state}};
  }
  return {};
}

Json power_details(const Host& host, bool in_full, Time now) {
  const PowerRecord& power = host.record.power;
  constexpr std::array holds{"", "on", "off"};
  return {{"switch", switch_details(power.power_switch, in_full)},
          {"allowed", power.consent},
          {"proven", host.proven()},
          {"boot_seconds", host.proven() ? Json(to_seconds(power.proof->boot_time)) : Json()},
          {"sleep_proven", host.proven(true)},
          {"testing", power.test != PowerTest::none},
          {"test_failure", text_or_null(power.test_failure)},
          {"hold", text_or_null(holds.at(static_cast<std::size_t>(power.hold)))},
          {"fault", text_or_null(power.fault)},
          {"offs", power.offs},
          {"ons", power.ons},
          {"verified_off_seconds", to_seconds(power.time_off_until(now))}};
}

Watts idle_power_of(const HostFacts& facts) {
  return facts.fitted && facts.fitted->scope == EnergyScope::host ? facts.fitted->curve.idle
                                                                  : facts.curve.idle;
}

Json curve_details(const FittedCurve& fitted) {
  return {{"source", name_of(fitted.source)},
          {"scope", name_of(fitted.scope)},
          {"idle_watts", fitted.curve.idle.value},
          {"cpu_watts", fitted.curve.cpu.value},
          {"cpu_squared_watts", fitted.curve.cpu_squared.value}};
}

Json energy_details(const HostRecord& host) {
  Json sums = Json::array();
  for (const HostEnergy& sum : host.energy_in_all()) {
    sums.push_back({{"source", name_of(sum.source)},
                    {"scope", name_of(sum.scope)},
                    {"total_joules", sum.total().value},
                    {"containers_joules", sum.containers.value},
                    {"system_joules", sum.system.value},
                    {"idle_joules", sum.idle.value},
                    {"metered_seconds", to_seconds(sum.metered)}});
  }
  return sums;
}

}  // namespace

Json stamp(const std::optional<Time>& time) {
  return time ? Json(to_text(Time{std::chrono::floor<std::chrono::milliseconds>(*time)})) : Json();
}

Json move_details(const Cluster& cluster, const std::optional<MoveUnderWay>& move) {
  if (!move) return {};
  return {{"step", name_of(move->step)},
          {"from", cluster.host(move->source).name()},
          {"to", cluster.host(move->target).name()}};
}

Json job_summary(const Coordinator& logic, const Job& job, Time now) {
  const JobRecord& record = job.record;
  std::optional<Time> started;
  std::set<std::string_view> hosts;
  std::size_t done = 0;
  std::size_t moves = 0;
  for (const Task& task : job.tasks) {
    if (const auto start = start_of(task.record)) started = std::min(started.value_or(never), *start);
    if (const auto name = host_name(logic.cluster(), task); !name.empty()) hosts.insert(name);
    moves += task.record.moves.done;
    done += task.record.state == TaskState::done ? 1 : 0;
  }
  Json json{{"id", number(record.id)},
            {"name", record.spec->name},
            {"kind", record.spec->kind == JobKind::service ? "service" : "batch"},
            {"owner", record.owner.name},
            {"priority", record.spec->priority},
            {"after", job_numbers(record.spec->after)},
            {"after_any", job_numbers(record.spec->after_any)},
            {"state", name_of(shown_state(logic.cluster(), job))},
            {"finished", record.ended.has_value()},
            {"reason", explain(logic, job, now)},
            {"exit_code", record.ended ? Json(exit_code_of(job)) : Json()},
            {"submitted", stamp(record.submitted)},
            {"started", stamp(started)},
            {"ended", stamp(record.ended)},
            {"deadline", stamp(record.deadline)},
            {"late", record.deadline && record.ended.value_or(now) > *record.deadline},
            {"run_seconds", started ? Json(to_seconds(record.ended.value_or(now) - *started)) : Json()},
            {"tasks_total", job.tasks.size()},
            {"tasks_done", done},
            {"moves", moves},
            {"hosts", hosts}};
  add_consumption(json, job.tasks);
  return json;
}

Json job_details(const Coordinator& logic, const Job& job, const User& reader, Time now) {
  Json json = job_summary(logic, job, now);
  Json& tasks = json["tasks"] = Json::array();
  for (const Task& task : job.tasks)
    tasks.push_back(task_details(logic, job, task, reader.controls(job.record), now));
  return json;
}

Json host_details(const Coordinator& logic, const Host& host, const User& reader, Time now) {
  const HostFacts facts = host.record.facts.value_or(HostFacts{});
  const bool joined = host.record.facts.has_value();
  return {
      {"name", host.name()},
      {"state", shown_state(host)},
      {"since", joined ? stamp(host.record.power.since) : Json()},
      {"reason", explain(logic, host, now)},
      {"takes_work", host.availability() != Availability::closed},
      {"drained", host.record.drained},
      {"closed_until", stamp(host.record.closure ? std::optional(host.record.closure->until) : std::nullopt)},
      {"checkpoints", facts.checkpoints ? Json(facts.checkpoints->platform) : Json()},
      {"peak_watts", joined ? Json(peak_power(host).value) : Json()},
      {"address", text_or_null(facts.address)},
      {"labels", facts.labels},
      {"cores", core_count(facts.capacity.cores)},
      {"cores_claimed", core_count(host.in_use().cores)},
      {"memory_bytes", facts.capacity.memory.value},
      {"memory_claimed_bytes", host.in_use().memory.value},
      {"gpus", facts.capacity.gpus},
      {"gpus_claimed", host.in_use().gpus},
      {"gpus_in_outside_use", host.stray_load.gpus},
      {"architecture", text_or_null(facts.architecture)},
      {"reservations", lease_details(host.record)},
      {"tasks", host.tasks.size()},
      {"unknown_tasks", host.strays},
      {"idle_watts", joined ? Json(idle_power_of(facts).value) : Json()},
      {"fitted_curve", facts.fitted ? curve_details(*facts.fitted) : Json()},
      {"power", power_details(host, reader.role == AccessRole::operate, now)},
      {"energy", energy_details(host.record)}};
}

Json event_details(const StoredEvent& stored) {
  const Event& event = stored.event;
  return {{"id", stored.id},
          {"time", stamp(event.at)},
          {"kind", event.kind},
          {"actor", event.actor},
          {"job", event.job ? Json(number(*event.job)) : Json()},
          {"host", text_or_null(event.host)},
          {"text", event.text}};
}

}  // namespace wattle::coordinator
