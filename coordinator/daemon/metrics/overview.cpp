#include "coordinator/daemon/metrics/overview.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "coordinator/daemon/metrics/survey.hpp"
#include "coordinator/logic/explain.hpp"

namespace wattle::coordinator {
namespace {

constexpr std::size_t rows_per_slice = 50;

// What a host last drew says nothing once it is silent or off.
std::optional<Watts> draw_of(const Host& host) {
  const PowerState state = host.record.power.state;
  const bool is_up = host.reporting && state != PowerState::off && state != PowerState::waking;
  return is_up && host.record.energy ? host.draw : std::nullopt;
}

int urgency_of(const Host& host, std::string_view state) {
  if (state == "silent" || state == "stuck" || !host.record.power.fault.empty()) return 3;
  if (state == "off" || state == "invited") return 0;
  return state == "on" && host.not_ready.empty() ? 1 : 2;
}

void add_meter(Json& row, const Host& host) {
  const std::optional<HostEnergy>& energy = host.record.energy;
  row["energy_source"] = energy ? Json(name_of(energy->source)) : Json();
  row["energy_scope"] = energy ? Json(name_of(energy->scope)) : Json();
}

Json host_row(const Coordinator& logic, const Host& host, Time now) {
  const std::optional<Watts> draw = draw_of(host);
  Json row{{"name", host.name()},
           {"state", shown_state(host)},
           {"reason", explain(logic, host, now)},
           {"tasks", host.tasks.size()},
           {"cores", core_count(host.capacity().cores)},
           {"cores_claimed", core_count(host.in_use().cores)},
           {"watts", draw ? Json(draw->value) : Json()}};
  add_meter(row, host);
  return row;
}

// As of its host's latest report, with the two clocks that rates can be taken by.
Json counters_of(const Host& host, const TaskRecord& task) {
  const std::optional<Joules>& energy = task.consumed.energy;
  return {{"attempt", number(*task.attempt)},
          {"cpu_seconds", task.consumed.cpu.value},
          {"joules", energy ? Json(energy->value) : Json()},
          {"reported_seconds", to_seconds((host.heard + host.clock_ahead).time_since_epoch())},
          {"metered_seconds", to_seconds(host.record.energy.value_or(HostEnergy{}).metered)}};
}

Json task_row(const Cluster& cluster, const Job& job, const Task& task) {
  const Host& host = cluster.host(*task.record.host);
  const bool runs = task.record.state == TaskState::running && host.reporting;
  Json row{{"job", number(job.record.id)},
           {"job_name", job.record.spec->name},
           {"name", task.name()},
           {"state", name_of(shown_state(cluster, task))},
           {"host", host.name()},
           {"cores", core_count(task.spec->cores)},
           {"limit_cores", runs ? Json(core_count(task.limit)) : Json()},
           {"move", move_details(cluster, task.record.moves.present)},
           {"counters", runs ? counters_of(host, task.record) : Json()}};
  add_meter(row, host);
  return row;
}

std::string line_of(const char* kind, Json row) {
  return Json{{kind, std::move(row)}}.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

template <class Id>
void Overview::Foremost<Id>::offer(int urgency, double size, Id id, std::size_t most) {
  const std::tuple entry(-urgency, -size, id);
  if (kept_.size() < most || (most > 0 && entry < kept_.top())) kept_.push(entry);
  if (kept_.size() > most) kept_.pop();
}

template <class Id>
std::vector<Id> Overview::Foremost<Id>::take() {
  std::vector<Id> ids(kept_.size());
  for (; !kept_.empty(); kept_.pop()) ids[kept_.size() - 1] = std::get<Id>(kept_.top());
  return ids;
}

bool Overview::step(const Coordinator& logic, Time now) {
  // A stage that ends has used part of a slice at most, so the next one may follow.
  while (stage_ != Stage::whole) {
    const bool over = stage_ == Stage::hosts       ? count_hosts(logic.cluster())
                      : stage_ == Stage::jobs      ? count_jobs(logic.cluster())
                      : stage_ == Stage::host_rows ? write_hosts(logic, now)
                                                   : write_tasks(logic.cluster());
    if (!over) return false;
    stage_ = static_cast<Stage>(static_cast<int>(stage_) + 1);
    place_ = 0;
  }
  return true;
}

bool Overview::count_hosts(const Cluster& cluster) {
  const std::size_t end = std::min(cluster.hosts.size(), place_ + SurveyWalk::hosts_per_slice);
  for (; place_ < end; ++place_) {
    const Host& host = cluster.hosts[place_];
    if (host.record.removed) continue;
    const std::string_view state = shown_state(host);
    ++hosts_[state];
    if (const std::optional<Watts> watts = draw_of(host)) {
      Draw& sum = draws_[{host.record.energy->scope, host.record.energy->source}];
      sum.watts += *watts;
      ++sum.hosts;
    } else if (state != "off" && state != "invited") {
      ++unmetered_;
    }
    // By cores and not by watts, whose scopes may differ, and whose noise would shuffle the rows.
    foremost_hosts_.offer(urgency_of(host, state), core_count(host.in_use().cores), host.id(), rows_);
  }
  if (place_ < cluster.hosts.size()) return false;
  shown_hosts_ = foremost_hosts_.take();
  return true;
}

bool Overview::count_jobs(const Cluster& cluster) {
  std::size_t tasks = 0;
  for (auto entry = cluster.jobs.lower_bound(next_job_); entry != cluster.jobs.end(); ++entry) {
    next_job_ = entry->first;
    if (tasks >= SurveyWalk::tasks_per_slice) return false;
    const Job& job = entry->second;
    tasks += job.tasks.size();
    if (job.record.ended) continue;
    ++jobs_[shown_state(cluster, job)];
    for (const Task& task : job.tasks) {
      if (!is_on_host(task.record.state)) continue;
      ++placed_tasks_;
      foremost_tasks_.offer(task.record.moves.present ? 1 : 0,
                            core_count(std::max(task.limit, task.spec->cores)), task.record.id, rows_);
    }
  }
  shown_tasks_ = foremost_tasks_.take();
  return true;
}

bool Overview::write_hosts(const Coordinator& logic, Time now) {
  for (const std::size_t end = std::min(shown_hosts_.size(), place_ + rows_per_slice); place_ < end; ++place_)
    lines_ += line_of("host", host_row(logic, logic.cluster().host(shown_hosts_[place_]), now));
  return place_ == shown_hosts_.size();
}

bool Overview::write_tasks(const Cluster& cluster) {
  const std::size_t end = std::min(shown_tasks_.size(), place_ + rows_per_slice);
  for (; place_ < end; ++place_) {
    const TaskId id = shown_tasks_[place_];
    const Job* job = cluster.find_job(id.job);
    if (job != nullptr && is_on_host(job->tasks[id.index].record.state))
      lines_ += line_of("task", task_row(cluster, *job, job->tasks[id.index]));
    else
      --placed_tasks_;
  }
  return place_ == shown_tasks_.size();
}

Json Overview::head(const Coordinator& logic, Time now) const {
  const Settings& settings = logic.cluster().settings;
  Json hosts = Json::object();
  for (const std::string_view state : host_states)
    hosts[std::string(state)] = hosts_.contains(state) ? hosts_.at(state) : 0;
  Json jobs = Json::object();
  for (const TaskState state : unfinished_states)
    jobs[std::string(name_of(state))] = jobs_.contains(state) ? jobs_.at(state) : 0;
  Json power = Json::array();
  for (const auto& [meter, sum] : draws_) {
    power.push_back({{"watts", sum.watts.value},
                     {"source", name_of(meter.second)},
                     {"scope", name_of(meter.first)},
                     {"hosts", sum.hosts}});
  }
  return {{"time", stamp(now)},
          {"mode", settings.advises ? "advise" : "act"},
          {"panic", settings.panic},
          {"heartbeat_seconds", to_seconds(settings.heartbeat)},
          {"hosts_by_state", std::move(hosts)},
          {"jobs_by_state", std::move(jobs)},
          {"tasks_on_hosts", placed_tasks_},
          {"moves_under_way", logic.cluster().moving.size()},
          {"power", std::move(power)},
          {"hosts_without_reading", unmetered_},
          {"power_cap_watts", settings.power_cap ? Json(settings.power_cap->value) : Json()}};
}

}  // namespace wattle::coordinator
