#include "coordinator/daemon/metrics/survey.hpp"

#include <algorithm>

#include "coordinator/logic/explain.hpp"

namespace wattle::coordinator {
namespace {

std::string_view name_of(StaysOn::Why why) {
  using enum StaysOn::Why;
  switch (why) {
    case not_reporting: return "not_reporting";
    case runs_tasks:
    case runs_strays:
    case handing_over_results: return "busy";
    case runs_coordinator: return "runs_coordinator";
    case no_shutdown_method: return "no_shutdown_method";
    case no_switch: return "no_switch";
    case no_consent: return "no_consent";
    case not_proven:
    case sleep_not_proven: return "not_tested";
    case held_on: return "held";
    case reserved: return "reserved";
    case queue_held:
    case may_be_needed:
    case policy:
    case cannot_sleep: return "policy";
    case idle_too_briefly:
    case on_too_briefly: return "too_soon";
    case too_many_cycles: return "too_many_cycles";
    case objected: return "objected";
    case not_ready: return "not_ready";
    case panic: return "panic";
    case advice_mode: return "advice_mode";
    case outside_hours: return "outside_hours";
    case spare: return "spare";
    case last_relay: return "last_relay";
  }
  return {};
}

std::string_view name_of(Hold hold) {
  if (hold == Hold::none) return {};
  return hold == Hold::on ? "on" : "off";
}

std::string_view why_off(const Host& host) {
  const Hold hold = host.record.power.hold;
  if (hold == Hold::off) return "held";
  if (hold == Hold::on || !host.tasks.empty()) return "waits_to_wake";
  return host.record.drained ? "drained" : "idle";
}

std::vector<std::string_view> faults_of(const Host& host) {
  const PowerRecord& power = host.record.power;
  std::vector<std::string_view> faults;
  if (!power.fault.empty()) faults.emplace_back(power.state == PowerState::waking ? "wake" : "shutdown");
  // The error of the last call outlasts the cycle that made it.
  const bool switching = power.state != PowerState::on && power.state != PowerState::off;
  if (switching && !host.switch_error.empty()) faults.emplace_back("switch");
  if (host.reporting && !host.not_ready.empty()) faults.emplace_back("not_ready");
  if (!host.impostor.empty()) faults.emplace_back("clone");
  return faults;
}

HostFigures figures_of(const Coordinator& logic, const Host& host, Time now) {
  const HostRecord& record = host.record;
  const PowerRecord& power = record.power;
  HostFigures figures{.id = record.id,
                      .name = record.name,
                      .removed = record.removed,
                      .state = shown_state(host),
                      .why_off = power.state == PowerState::off ? why_off(host) : "",
                      .hold = name_of(power.hold),
                      .drained = record.drained,
                      .faults = faults_of(host),
                      .cores = host.capacity().cores,
                      .claimed = host.in_use().cores,
                      .fitted = record.facts ? record.facts->fitted : std::nullopt,
                      .counters = {record.energy_in_all(), power.offs, power.ons, power.time_off_until(now)}};
  if (record.facts && power.state == PowerState::on) {
    if (const auto reason = logic.why_on(host, now)) figures.why_on = name_of(reason->why);
  }
  return figures;
}

void count_job(ClusterFigures& survey, const Cluster& cluster, const Job& job, Time now) {
  const JobRecord& record = job.record;
  if (record.ended) return;
  ++survey.jobs[shown_state(cluster, job)];
  if (record.deadline && now > *record.deadline) {
    ++survey.late_jobs;
    survey.most_late = std::max(survey.most_late, now - *record.deadline);
  }
  for (const Task& task : job.tasks) {
    if (is_over(task.record.state)) continue;
    ++survey.tasks[shown_state(cluster, task)];
    if (task.record.state != TaskState::queued) continue;
    survey.queued_cores += task.spec->cores;
    // A retry waits from the end of its pause, however old its job is.
    const Time since =
        std::max({record.submitted, task.record.ended.value_or(at_once), task.record.not_before});
    survey.longest_wait = std::max(survey.longest_wait, now - since);
  }
}

HostEnergy& sum_like(std::vector<HostEnergy>& sums, const HostEnergy& like) {
  for (HostEnergy& sum : sums)
    if (sum.source == like.source && sum.scope == like.scope) return sum;
  return sums.emplace_back(HostEnergy{.source = like.source, .scope = like.scope});
}

template <class Whole, class Part>
void raise(Whole& shown, const Whole& now, const Whole& start, Part Whole::*part) {
  if (now.*part > start.*part) shown.*part = std::max(shown.*part, now.*part - start.*part);
}

}  // namespace

bool SurveyWalk::step(const Coordinator& logic, Time now) {
  const Cluster& cluster = logic.cluster();
  std::vector<HostFigures>& hosts = survey_.hosts;
  hosts.reserve(cluster.hosts.size());
  const std::size_t slice_end = std::min(cluster.hosts.size(), hosts.size() + hosts_per_slice);
  while (hosts.size() < slice_end) hosts.push_back(figures_of(logic, cluster.hosts[hosts.size()], now));
  if (hosts.size() < cluster.hosts.size()) return false;

  std::size_t tasks = 0;
  for (auto job = cluster.jobs.lower_bound(next_job_); job != cluster.jobs.end(); ++job) {
    next_job_ = job->first;
    if (tasks >= tasks_per_slice) return false;
    count_job(survey_, cluster, job->second, now);
    tasks += job->second.tasks.size();
  }
  survey_.moves_under_way = cluster.moving.size();
  survey_.panic = cluster.settings.panic;
  survey_.advises = cluster.settings.advises;
  survey_.power_cap = cluster.settings.power_cap;
  return true;
}

ClusterFigures survey_of(const Coordinator& logic, Time now) {
  SurveyWalk walk;
  while (!walk.step(logic, now)) {
  }
  return std::move(walk).result();
}

SinceStart::SinceStart(const ClusterFigures& start) {
  for (const HostFigures& host : start.hosts) start_.push_back(host.counters);
}

void SinceStart::rebase(ClusterFigures& survey) {
  start_.resize(std::max(start_.size(), survey.hosts.size()));
  shown_.resize(start_.size());
  for (HostFigures& host : survey.hosts) {
    HostCounters& start = start_[number(host.id)];
    HostCounters& shown = shown_[number(host.id)];
    raise(shown, host.counters, start, &HostCounters::offs);
    raise(shown, host.counters, start, &HostCounters::ons);
    raise(shown, host.counters, start, &HostCounters::verified_time_off);
    for (const HostEnergy& energy : host.counters.energy) {
      const HostEnergy& first = sum_like(start.energy, energy);
      // A host that has been silent since the start, or a meter that it once had, did not read 0 W.
      if (energy.metered <= first.metered) continue;
      HostEnergy& sum = sum_like(shown.energy, energy);
      for (const auto part : {&HostEnergy::containers, &HostEnergy::system, &HostEnergy::idle})
        raise(sum, energy, first, part);
      raise(sum, energy, first, &HostEnergy::metered);
    }
    host.counters = shown;
  }
}

}  // namespace wattle::coordinator
