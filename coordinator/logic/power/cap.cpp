#include "coordinator/logic/power/cap.hpp"

#include <algorithm>
#include <utility>

namespace wattle::coordinator {
namespace {

const PowerCurve& curve_of(const HostFacts& facts) {
  return facts.fitted && facts.fitted->scope == EnergyScope::host ? facts.fitted->curve : facts.curve;
}

// An empty host may be busy with what is not wattle's.
Watts committed_by(const Host& host) {
  if (host.record.removed || !host.record.facts) return {};
  const PowerState state = host.record.power.state;
  if (!host.empty() || state == PowerState::waking) return peak_power(host);
  if (state == PowerState::off) return {};
  return std::max(curve_of(*host.record.facts).idle, host.draw.value_or(Watts{}));
}

Watts added_by_work(const Host& host) { return peak_power(host) - committed_by(host); }

std::vector<bool> hosts_to_close(const Cluster& cluster, Watts cap) {
  std::vector<bool> closed(cluster.hosts.size());
  Watts committed = committed_power(cluster);
  std::vector<const Host*> working;
  for (const Host& host : cluster.hosts) {
    if (host.record.removed || !host.record.facts) continue;
    if (host.empty()) {
      closed[number(host.id())] = committed + added_by_work(host) > cap;
    } else if (host.record.power.state == PowerState::on) {
      working.push_back(&host);
    }
  }
  if (committed <= cap) return closed;
  std::ranges::stable_sort(working, {},
                           [](const Host* host) { return std::pair(!host->over_cap, host->load().cores); });
  for (const Host* host : working) {
    if (committed <= cap) break;
    closed[number(host->id())] = true;
    committed -= peak_power(*host) - curve_of(*host->record.facts).idle;
  }
  return closed;
}

}  // namespace

Watts peak_power(const Host& host) {
  if (!host.record.facts) return {};
  return std::max(curve_of(*host.record.facts).at(1, 1, 1), host.highest_draw);
}

Watts committed_power(const Cluster& cluster) {
  Watts sum;
  for (const Host& host : cluster.hosts) sum += committed_by(host);
  return sum;
}

bool cap_allows(const Cluster& cluster, std::span<const HostId> hosts) {
  if (!cluster.settings.power_cap) return true;
  Watts added;
  for (const HostId id : std::set(hosts.begin(), hosts.end())) added += added_by_work(cluster.host(id));
  return added <= Watts{} || committed_power(cluster) + added <= *cluster.settings.power_cap;
}

void apply_power_cap(Cluster& cluster) {
  const std::optional<Watts>& cap = cluster.settings.power_cap;
  const std::vector<bool> closed =
      cap ? hosts_to_close(cluster, *cap) : std::vector<bool>(cluster.hosts.size());
  for (Host& host : cluster.hosts) {
    if (host.over_cap == closed[number(host.id())]) continue;
    host.over_cap = !host.over_cap;
    cluster.room_changed.insert(host.id());
    cluster.power_changed.insert(host.id());
  }
}

}  // namespace wattle::coordinator
