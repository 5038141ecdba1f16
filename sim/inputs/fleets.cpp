#include "sim/inputs/fleets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"

namespace wattle::sim {

void set_usual_transitions(HostType& type) {
  const Watts idle = type.power.at(0);
  type.asleep = idle * 0.75;
  type.boot = {usual_boot, idle * 1.5};
  type.shutdown = {30s, idle};
  type.resume = {6s, idle};
  type.suspend = {9s, idle};
}

Watts usual_standby_of(const HostType& type) { return std::clamp(type.asleep, Watts{}, usual_standby); }

HostType usual_host() {
  HostType type = published_host();
  type.capacity.bandwidth = usual_bandwidth;
  type.off = usual_standby;
  set_usual_transitions(type);
  return type;
}

Fleet resized(const Fleet& fleet, std::uint32_t hosts) {
  if (hosts == fleet.hosts.size()) return fleet;
  struct Seats {
    double wanted = 0;
    double given = 0;
  };
  std::map<std::pair<std::uint32_t, std::string>, Seats> kinds;
  for (const FleetHost& host : fleet.hosts) ++kinds[{host.type, host.networks}].wanted;
  // Sainte-Laguë's method, as for seats in a parliament.
  const auto weaker_claim = [](const auto& a, const auto& b) {
    return a.second.wanted / (2 * a.second.given + 1) < b.second.wanted / (2 * b.second.given + 1);
  };
  Fleet result{.types = fleet.types};
  while (result.hosts.size() < hosts) {
    auto& [kind, seats] = *std::max_element(kinds.begin(), kinds.end(), weaker_claim);
    ++seats.given;
    result.hosts.push_back({kind.first, kind.second});
  }
  return result;
}

std::string describe(const Fleet& fleet) {
  std::map<std::uint32_t, std::size_t> counts;
  for (const FleetHost& host : fleet.hosts) ++counts[host.type];
  if (counts.size() > 4) return fmt::format("{} hosts of {} types", fleet.hosts.size(), counts.size());
  std::string text;
  for (const auto& [index, count] : counts) {
    const HostType& type = fleet.types[index];
    if (!text.empty()) text += index == counts.rbegin()->first ? " and " : ", ";
    text += fmt::format("{} {} ({} cores, {})", count, shortened(type.name, 40), to_text(type.capacity.cores),
                        rounded(type.capacity.memory));
  }
  return text + (fleet.hosts.size() == 1 ? " host" : " hosts");
}

}  // namespace wattle::sim
