#include "coordinator/daemon/metrics/page.hpp"

#include "core/version.hpp"
#include "platform/metrics/energy.hpp"

namespace wattle::coordinator {
namespace {

using platform::MetricLabels;
using platform::MetricsPage;
using platform::origin_labels;

void add_store(MetricsPage& page, const StoreFigures& store) {
  if (store.size) page.add("wattle_store_size_bytes", "The store and its journal.", {}, store.size->value);
  if (store.free)
    page.add("wattle_store_free_bytes", "Room left on the store's disk.", {}, store.free->value);
  for (const auto& [result, count] : store.jobs_ended)
    page.add("wattle_jobs_ended_total", "Jobs that ended.", {{"result", result}}, count);
  page.add("wattle_jobs_ended_late_total", "Jobs that ended past their deadline.", {}, store.jobs_ended_late);
  for (const auto& [result, count] :
       {std::pair("done", store.moves_done), std::pair("failed", store.moves_failed)})
    page.add("wattle_moves_total", "Moves of tasks that are over.", {{"result", result}}, count);
  page.add("wattle_move_paused_seconds_total", "Time that tasks stood still for moves, failed ones too.", {},
           to_seconds(store.paused));
}

void add_work(MetricsPage& page, const ClusterFigures& survey) {
  for (const TaskState state : unfinished_states) {
    const auto count_in = [&](const auto& counts) { return counts.contains(state) ? counts.at(state) : 0; };
    page.add("wattle_jobs", "Unfinished jobs.", {{"state", name_of(state)}}, count_in(survey.jobs));
    page.add("wattle_tasks", "Unfinished tasks.", {{"state", name_of(state)}}, count_in(survey.tasks));
  }
  page.add("wattle_jobs_late", "Unfinished jobs past their deadline.", {}, survey.late_jobs);
  page.add("wattle_jobs_most_late_seconds", "How far past it the latest of them is.", {},
           to_seconds(survey.most_late));
  page.add("wattle_queue_longest_wait_seconds", "The longest that a task now queued has waited.", {},
           to_seconds(survey.longest_wait));
  page.add("wattle_queue_cores", "The cores that queued tasks ask for.", {}, core_count(survey.queued_cores));
  page.add("wattle_moves_under_way", "Tasks that are moving now.", {}, survey.moves_under_way);
}

void add_mode(MetricsPage& page, const ClusterFigures& survey) {
  page.add("wattle_panic", "1 from `wattle panic` until `wattle resume`.", {}, survey.panic);
  page.add("wattle_advice_mode", "1 while wattle only says what it would do.", {}, survey.advises);
  if (survey.power_cap)
    page.add("wattle_cluster_power_cap_watts", "The cap, if one is set.", {}, survey.power_cap->value);
}

void add_fleet(MetricsPage& page, const ClusterFigures& survey) {
  struct Group {
    std::size_t hosts = 0;
    Cores cores;
  };
  std::map<std::string_view, Group> by_state;
  for (const std::string_view state : host_states) by_state[state] = {};
  std::map<std::string_view, std::size_t> kept_on;
  Cores claimed;
  for (const HostFigures& host : survey.hosts) {
    if (host.removed) continue;
    Group& group = by_state[host.state];
    ++group.hosts;
    group.cores += host.cores;
    claimed += host.claimed;
    if (!host.why_on.empty()) ++kept_on[host.why_on];
  }
  for (const auto& [state, group] : by_state) {
    page.add("wattle_hosts", "Hosts by state.", {{"state", state}}, group.hosts);
    page.add("wattle_cluster_cores", "Cores for tasks, by their host's state.", {{"state", state}},
             core_count(group.cores));
  }
  page.add("wattle_cluster_claimed_cores", "Cores that tasks hold.", {}, core_count(claimed));
  for (const auto& [reason, hosts] : kept_on)
    page.add("wattle_hosts_kept_on", "Hosts that stay on, by the first reason.", {{"reason", reason}}, hosts);
}

void add_cluster_energy(MetricsPage& page, const ClusterFigures& survey) {
  std::map<std::pair<EnergySource, EnergyScope>, HostEnergy> sums;
  for (const HostFigures& host : survey.hosts) {
    for (const HostEnergy& energy : host.counters.energy) sums[{energy.source, energy.scope}] += energy;
  }
  for (const auto& [origin, sum] : sums) {
    const MetricLabels labels = origin_labels(origin.first, origin.second);
    for (const auto& [part, joules] : platform::parts_of(sum))
      page.add("wattle_cluster_energy_joules_total", "All hosts' energy. Never add two scopes.",
               MetricLabels{{"part", part}}.with(labels), joules.value);
    page.add("wattle_cluster_metered_seconds_total", "The hosts' time that it covers.", labels,
             to_seconds(sum.metered));
  }
}

void add_host(MetricsPage& page, const HostFigures& host) {
  const MetricLabels labels{{"host", host.name}};
  page.add("wattle_host_state", "1 for the host's present state.", labels.with({{"state", host.state}}), 1);
  if (!host.why_off.empty())
    page.add("wattle_host_off", "1 for the reason that a host is off.",
             labels.with({{"reason", host.why_off}}), 1);
  if (!host.hold.empty())
    page.add("wattle_host_held", "1 while an operator holds it on or off.",
             labels.with({{"hold", host.hold}}), 1);
  if (host.drained) page.add("wattle_host_drained", "1 while it is drained.", labels, 1);
  for (const std::string_view fault : host.faults)
    page.add("wattle_host_fault", "1 for each fault that it has now.", labels.with({{"kind", fault}}), 1);

  const HostCounters& counters = host.counters;
  page.add("wattle_host_power_offs_total", "Times that wattle switched it off.", labels, counters.offs);
  page.add("wattle_host_power_ons_total", "Times that wattle woke it.", labels, counters.ons);
  page.add("wattle_host_verified_off_seconds_total", "Time off that its BMC confirmed.", labels,
           to_seconds(counters.verified_time_off));
  for (const HostEnergy& energy : counters.energy)
    page.add("wattle_host_energy_joules_total", "Its energy. Never add two scopes.",
             labels.with(origin_labels(energy.source, energy.scope)), energy.total().value);
  if (!host.fitted) return;
  const MetricLabels fitted = labels.with(origin_labels(host.fitted->source, host.fitted->scope));
  for (const auto& [load, share] : platform::curve_loads)
    page.add("wattle_host_fitted_power_watts", "Its fitted curve, at this share of its cores.",
             fitted.with({{"load", load}}), host.fitted->curve.at(share).value);
}

}  // namespace

std::string metrics_page(const std::optional<ClusterFigures>& survey, const StoreFigures& store) {
  MetricsPage page;
  page.add("wattle_coordinator_build_info", "Always 1.", {{"version", version()}}, 1);
  page.add("wattle_coordinator_loop_up", "Whether the coordinator's loop answered this scrape.", {},
           survey.has_value());
  add_store(page, store);
  if (!survey) return page.text();

  page.add("wattle_store_up", "Whether the store takes writes.", {}, survey->store_up);
  page.add("wattle_store_wait_seconds", "How long a write from before an earlier scrape has waited.", {},
           to_seconds(survey->store_wait));
  add_mode(page, *survey);
  add_work(page, *survey);
  add_fleet(page, *survey);
  add_cluster_energy(page, *survey);
  for (const HostFigures& host : survey->hosts)
    if (!host.removed) add_host(page, host);
  return page.text();
}

}  // namespace wattle::coordinator
