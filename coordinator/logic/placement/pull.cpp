#include "coordinator/logic/placement/pull.hpp"

#include <algorithm>

#include "coordinator/logic/cluster.hpp"

namespace wattle::coordinator {
namespace {

using Partner = TrafficGraph::Partner;

// Traffic of this rate, all with one host, pulls at half strength.
constexpr BitsPerSecond half_pull{10'000'000};

// Where the task is, or is going.
std::optional<HostId> host_of(const Cluster& cluster, TaskId id) {
  const Job* job = cluster.find_job(id.job);
  if (job == nullptr) return std::nullopt;
  const Task& task = job->tasks[id.index];
  return task.destination() ? task.destination() : task.claimed_on;
}

void add_declared(const Job& job, const Task& task, std::vector<Partner>& partners) {
  const auto measured = static_cast<std::ptrdiff_t>(partners.size());
  for (const Peer& peer : task.peers) {
    const Task& other = job.tasks[peer.task];
    const Role role = role_of(job, other);
    const auto is_it = [&](const Partner& partner) { return partner.role == role; };
    if (std::none_of(partners.begin(), partners.begin() + measured, is_it))
      partners.push_back({{role, other.record.id}, peer.traffic});
  }
}

}  // namespace

Pull::Pull(const Cluster& cluster, const Job& job, const Unit& unit, Time now) {
  if (cluster.traffic.empty()) return;
  std::map<Role, std::size_t> members;
  for (std::size_t position = 0; position < unit.tasks.size(); ++position)
    members[role_of(job, job.tasks[unit.tasks[position].index])] = position;

  for (const auto& [role, position] : members) {
    std::vector<Partner> partners = cluster.traffic.partners_of(role, now);
    if (partners.empty()) continue;
    add_declared(job, job.tasks[unit.tasks[position].index], partners);
    talks_.resize(unit.tasks.size());
    for (const Partner& partner : partners) {
      if (const auto member = members.find(partner.role); member != members.end()) {
        talks_[position].push_back({.position = member->second, .rate = partner.rate});
      } else if (const auto host = host_of(cluster, partner.task)) {
        talks_[position].push_back({.host = host, .rate = partner.rate});
        outside_[*host] += partner.rate;
        all_outside_ += partner.rate;
      }
    }
  }
}

double Pull::towards(HostId host) const {
  const auto local = outside_.find(host);
  return local == outside_.end() ? 0 : local->second / (all_outside_ + half_pull);
}

double Pull::towards(HostId host, std::size_t position, std::span<const std::optional<HostId>> chosen) const {
  if (empty()) return 0;
  BitsPerSecond local;
  BitsPerSecond all = half_pull;
  for (const Talk& talk : talks_[position]) {
    all += talk.rate;
    if ((talk.host ? talk.host : chosen[talk.position]) == host) local += talk.rate;
  }
  return local / all;
}

}  // namespace wattle::coordinator
