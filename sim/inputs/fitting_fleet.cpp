// The part of fitting.hpp that chooses hosts for a log.

#include <fmt/core.h>

#include "core/text.hpp"
#include "sim/inputs/fitting.hpp"
#include "sim/inputs/fleets.hpp"
#include "sim/inputs/scenario.hpp"

namespace wattle::sim {
namespace {

/// A peak is sustained if leaving it unmet would queue up more than this much work for the whole fleet.
constexpr Duration tolerated_backlog = 5min;
/// Placement leaves gaps, and `elastic` fills a quiet cluster's hosts no further than this.
constexpr double fill = 0.8;

/// Hosts are bought to suit their jobs, so memory is not what usually fills them.
HostType host_for(const Log& log) {
  HostType type = usual_host();
  if (log.memory_in_shares) return type;
  double core_seconds = 0;
  double gibibyte_seconds = 0;
  for (const LoggedJob& job : log.jobs) {
    for (const LoggedTask& task : job.tasks) {
      const double seconds = task.count * to_seconds(std::max<Duration>(task.runtime, 1s));
      core_seconds += core_count(task.cores) * seconds;
      gibibyte_seconds += task.memory.value_or(Bytes{}) / 1_GiB * seconds;
    }
  }
  const double wanted = core_count(type.capacity.cores) * gibibyte_seconds / core_seconds;
  if (wanted > type.capacity.memory / 1_GiB)
    type.capacity.memory = 1_GiB * std::min(4096.0, std::exp2(std::ceil(std::log2(wanted))));
  return type;
}

/// In hosts. What is left of a host that holds no further copy counts as taken.
double footprint(const LoggedTask& task, const Resources& host) {
  const double share = std::max(task.cores / host.cores, task.memory.value_or(Bytes{}) / host.memory);
  return share > 1 ? std::ceil(share) : 1 / std::floor(1 / share);
}

struct Need {
  double sustained = 0;
  double at_once = 0;  ///< For the widest thing that must start together.
};

Need need_of(const Log& log, const Resources& host) {
  Need need;
  std::vector<std::pair<Time, double>> changes;
  for (const LoggedJob& job : log.jobs) {
    double whole = 0;
    for (const LoggedTask& task : job.tasks) {
      const double hosts = footprint(task, host);
      whole += hosts * task.count;
      need.at_once = std::max(need.at_once, job.links.empty() ? hosts : whole);
      changes.emplace_back(job.arrival + job.waited, hosts * task.count);
      changes.emplace_back(job.arrival + job.waited + task.runtime, -hosts * task.count);
    }
  }
  std::sort(changes.begin(), changes.end());
  const auto suffices = [&](double hosts) {
    double demand = 0;
    double backlog = 0;
    for (std::size_t at = 1; at < changes.size(); ++at) {
      demand += changes[at - 1].second;
      backlog =
          std::max(0.0, backlog + (demand - hosts) * to_seconds(changes[at].first - changes[at - 1].first));
      if (backlog > hosts * to_seconds(tolerated_backlog)) return false;
    }
    return true;
  };
  need.sustained = 2.0 * most_hosts;
  for (double too_few = 0; need.sustained - too_few > 0.01;) {
    const double middle = (too_few + need.sustained) / 2;
    (suffices(middle) ? need.sustained : too_few) = middle;
  }
  return need;
}

}  // namespace

Result<Fleet> fleet_for(const Log& log, std::optional<std::uint32_t> hosts,
                        std::vector<std::string>& assumptions) {
  const HostType type = host_for(log);
  std::string why = "as --hosts says";
  if (!hosts) {
    const Need need = need_of(log, type.capacity);
    const double for_demand = std::ceil(std::max(need.sustained / fill, need.at_once));
    double count = for_demand;
    why = fmt::format("which the log's sustained peak fills to {:.0f}% at most", 100 * fill);
    if (log.machine_size) {
      count = std::ceil(std::max({*log.machine_size / type.capacity.cores, need.sustained, need.at_once}));
      why = fmt::format("to stand for the log's machine of {} processors", to_text(*log.machine_size));
      if (for_demand < count) why += fmt::format(" (these jobs alone need {:.0f})", for_demand);
    }
    if (count > most_hosts)
      return fail(fmt::format("the log needs over {} hosts", most_hosts), {},
                  "choose the hosts with --hosts or --cluster");
    hosts = static_cast<std::uint32_t>(count);
  }
  assumptions.push_back(
      fmt::format("The fleet is {} of {} cores and {}, {}; --hosts and --cluster change it.",
                  counted(*hosts, "host"), to_text(type.capacity.cores), rounded(type.capacity.memory), why));
  assumptions.push_back(
      fmt::format("Each draws the published host's {} W idle to {} W at most, {} W when off, and {} W for a "
                  "boot of {}; --cluster changes that.",
                  type.power.at(0).value, type.power.at(1, 1, 1).value, type.off.value, type.boot.power.value,
                  to_text(type.boot.time)));
  return Fleet{.types = {type}, .hosts = std::vector<FleetHost>(*hosts)};
}

}  // namespace wattle::sim
