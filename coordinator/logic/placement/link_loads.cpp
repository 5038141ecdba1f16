#include "coordinator/logic/placement/link_loads.hpp"

#include <algorithm>
#include <set>

#include "coordinator/logic/cluster.hpp"

namespace wattle::coordinator {
namespace {

bool is_at(const Host& host, const std::string& end) {
  return host.name() == end ||
         (host.record.facts && host.record.facts->labels.contains(std::string(network_label)) &&
          is_in_network(host, end));
}

}  // namespace

std::vector<std::string> loose_ends(std::span<const NetworkLink> links, std::span<const Host> hosts) {
  std::set<std::string> loose;
  for (const NetworkLink& link : links) {
    for (const std::string& end : {link.one, link.other})
      if (std::ranges::none_of(hosts,
                               [&](const Host& host) { return !host.record.removed && is_at(host, end); }))
        loose.insert("placement.links names " + end +
                     ", which is no host or network, so that link limits nothing");
  }
  return {loose.begin(), loose.end()};
}

LinkLoads::LinkLoads(const PlacementView& view)
    : hosts_(view.hosts), links_(view.settings.links), loads_(links_.size()) {
  if (links_.empty() || view.cluster == nullptr) return;
  for (const Host& host : hosts_) {
    if (host.claimed.bandwidth == BitsPerSecond{}) continue;
    for (const TaskId id : host.tasks) {
      for (const Peer& peer : view.cluster->task(id).peers) {
        const std::optional<HostId> other = view.cluster->task({id.job, peer.task}).claimed_on;
        if (other && peer.task < id.index) add(host.id(), *other, peer.traffic);
      }
    }
  }
}

const NetworkLink* LinkLoads::between(HostId one, HostId other) const {
  if (one == other) return nullptr;
  const Host& a = hosts_[number(one)];
  const Host& b = hosts_[number(other)];
  for (const NetworkLink& link : links_) {
    if ((is_at(a, link.one) && is_at(b, link.other)) || (is_at(b, link.one) && is_at(a, link.other)))
      return &link;
  }
  return nullptr;
}

void LinkLoads::add(HostId one, HostId other, BitsPerSecond traffic) {
  if (const NetworkLink* link = between(one, other)) loads_[link - links_.data()] += traffic;
}

double LinkLoads::room_on(const NetworkLink& link) const {
  return (link.bandwidth - loads_[&link - links_.data()]) / std::max(link.bandwidth, BitsPerSecond{1});
}

}  // namespace wattle::coordinator
