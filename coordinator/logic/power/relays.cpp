#include "coordinator/logic/power/relays.hpp"

#include <algorithm>

namespace wattle::coordinator {
namespace {

bool reaches(const std::vector<Segment>& segments, const std::string& address) {
  return std::ranges::any_of(segments, [&](const Segment& segment) { return segment.holds(address); });
}

// Null unless it is woken by a packet that the coordinator cannot broadcast.
const std::string* far_address(const Cluster& cluster, const Host& host) {
  const auto* wol = std::get_if<WakeOnLanSwitch>(&host.record.power.power_switch);
  return wol == nullptr || host.record.removed || reaches(cluster.own_segments, wol->address) ? nullptr
                                                                                              : &wol->address;
}

bool can_relay(const Host& host, const std::string& address) {
  const PowerRecord& power = host.record.power;
  return host.reporting && power.state == PowerState::on && reaches(host.record.facts->segments, address);
}

// One that passed its test with no relay is reached through its router.
bool needs_relay(const Host& host) {
  const PowerRecord& power = host.record.power;
  return (power.proof && power.proof->relayed) || (power.sleep_proof && power.sleep_proof->relayed) ||
         (power.test == PowerTest::cycling && power.state != PowerState::on);
}

}  // namespace

std::vector<HostId> relays_for(const Cluster& cluster, const Host& sleeper) {
  std::vector<HostId> relays;
  const std::string* address = far_address(cluster, sleeper);
  if (address == nullptr) return relays;
  for (const Host& host : cluster.hosts) {
    if (&host != &sleeper && can_relay(host, *address)) relays.push_back(host.id());
  }
  return relays;
}

const Host* stranded_without(const Cluster& cluster, const Host& host) {
  const auto has_other_relay = [&](const std::string& address) {
    return std::ranges::any_of(
        cluster.hosts, [&](const Host& other) { return &other != &host && can_relay(other, address); });
  };
  if (const std::string* own = far_address(cluster, host);
      own != nullptr && needs_relay(host) && !has_other_relay(*own))
    return &host;
  for (const Segment& segment : host.record.facts->segments) {
    const auto sleeps_there = [&](const Host& other) {
      if (other.record.power.state == PowerState::on || !needs_relay(other)) return false;
      const std::string* address = far_address(cluster, other);
      return address != nullptr && segment.holds(*address);
    };
    const auto sleeper = std::ranges::find_if(cluster.hosts, sleeps_there);
    if (sleeper != cluster.hosts.end() && !has_other_relay(*far_address(cluster, *sleeper))) return &*sleeper;
  }
  return nullptr;
}

}  // namespace wattle::coordinator
