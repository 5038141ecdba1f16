#include "coordinator/logic/placement/unit.hpp"

#include <algorithm>

namespace wattle::coordinator {

Unit::Unit(const Job& job, std::span<const std::uint32_t> members) : deadline(job.record.deadline) {
  for (const std::uint32_t index : members) {
    const Task& task = job.tasks[index];
    tasks.push_back({.index = index, .spec = task.spec});
    total += task.spec->needs();
    constrained |= !task.spec->host_labels.empty() || !task.spec->ports.empty() ||
                   !task.spec->mounts.empty() || !task.spec->devices.empty() ||
                   task.spec->least_task_format() > 0;
    for (const Peer& peer : task.peers) {
      const auto found = std::lower_bound(members.begin(), members.end(), peer.task);
      if (found != members.end() && *found == peer.task) {
        tasks.back().peers.push_back({static_cast<std::uint32_t>(found - members.begin()), peer.traffic});
      } else if (const auto host = job.tasks[peer.task].claimed_on) {
        tasks.back().anchors.push_back(*host);
        constrained = true;
      }
    }
  }
}

Resources claim_of(const Unit& unit, std::span<const HostId> hosts, std::size_t position) {
  const UnitTask& task = unit.tasks[position];
  Resources claim = task.spec->needs();
  for (const Peer& peer : task.peers) {
    if (hosts[peer.task] != hosts[position]) claim.bandwidth += peer.traffic;
  }
  return claim;
}

}  // namespace wattle::coordinator
