#include "train/unreal/logged_groups.hpp"

#include <algorithm>

#include "train/demands.hpp"

namespace wattle::train {
namespace {

constexpr std::size_t most_groups = 20'000;
/// What the smallest host has, so that each container fits every empty one.
constexpr float whole_host = 50;
constexpr float usual_load = 600;
constexpr float mean_traffic = 10;

Group group_of(const sim::WorkloadJob& job, const sim::Fleet& fleet) {
  Group group;
  std::vector<std::uint32_t> tasks;
  for (std::uint32_t task = 0; task < job.tasks.size(); ++task) {
    const Demand demand = demand_of(job.tasks[task], fleet);
    for (std::uint32_t copy = 0; copy < job.tasks[task].count && tasks.size() < Group::most_containers;
         ++copy) {
      tasks.push_back(task);
      group.needs.push_back({demand.cpu * whole_host, demand.memory * whole_host, 0});
    }
  }
  double sum = 0;
  for (const Link& link : job.links) sum += static_cast<double>(link.traffic.value);
  for (const Link& link : job.links) {
    // The coordinator, too, shows the network traffic against the group's own mean.
    const double relative =
        sum > 0 ? static_cast<double>(link.traffic.value * std::ssize(job.links)) / sum : 1;
    for (std::size_t one = 0; one < tasks.size(); ++one)
      for (std::size_t other = 0; other < tasks.size(); ++other)
        if (one != other && tasks[one] == link.first && tasks[other] == link.second)
          group.traffic[one][other] = group.traffic[other][one] = mean_traffic * static_cast<float>(relative);
  }
  return group;
}

}  // namespace

Arrivals logged_groups(std::span<const sim::WorkloadJob> jobs, const sim::Fleet& fleet) {
  std::vector<Group> groups(std::min(jobs.size(), most_groups));
  Amounts mean{};
  for (std::size_t i = 0; i < groups.size(); ++i) {
    groups[i] = group_of(jobs[i * jobs.size() / groups.size()], fleet);
    for (const Amounts& need : groups[i].needs)
      for (std::size_t kind = 0; kind < mean.size(); ++kind)
        mean[kind] += need[kind] / static_cast<float>(groups.size());
  }
  return {[groups = std::move(groups)](Random& random) { return groups[random.below(groups.size())]; },
          static_cast<std::size_t>(std::clamp(usual_load / std::ranges::max(mean), 2.0F, 200.0F)), mean};
}

}  // namespace wattle::train
