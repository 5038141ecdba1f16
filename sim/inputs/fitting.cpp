#include "sim/inputs/fitting.hpp"

#include <fmt/core.h>

#include <map>

#include "core/text.hpp"
#include "sim/inputs/scenario.hpp"

namespace wattle::sim {
namespace {

std::int64_t divided_up(std::int64_t amount, std::int64_t parts) { return (amount + parts - 1) / parts; }

/// The sizes of a fleet's hosts, and how many of each can reach each other.
class Room {
 public:
  explicit Room(const Fleet& fleet) {
    for (const FleetHost& host : fleet.hosts) {
      const HostType& type = fleet.types[host.type];
      const Size size{type.capacity.cores, type.capacity.memory, type.free_gpus()};
      ++sizes_[size];
      for (const std::string_view network : split(host.networks, ','))
        ++networks_[std::string(network)][size];
    }
  }

  /// The fewest equal pieces of the task that some host can hold one of.
  [[nodiscard]] std::int64_t pieces(const WorkloadTask& task) const {
    std::int64_t fewest = std::numeric_limits<std::int64_t>::max();
    for (const auto& [size, hosts] : sizes_) {
      const std::int32_t gpus = task.program.gpus;
      if (task.cores <= size.cores && task.memory <= size.memory && gpus <= size.gpus) return 1;
      if (gpus > 0 && size.gpus == 0) continue;
      fewest = std::min(fewest, std::max({divided_up(task.cores.value, size.cores.value),
                                          divided_up(task.memory.value, size.memory.value),
                                          divided_up(gpus, std::max(size.gpus, 1))}));
    }
    return fewest;
  }

  /// How many copies of the task could run at once on hosts that reach each other.
  [[nodiscard]] std::int64_t seats(const WorkloadTask& task) const {
    std::int64_t anywhere = 0;
    std::int64_t on_one_network = 0;
    for (const auto& [network, sizes] : networks_) {
      std::int64_t sum = 0;
      for (const auto& [size, hosts] : sizes)
        sum += hosts *
               std::min({size.cores.value / task.cores.value,
                         size.memory.value / std::max<std::int64_t>(task.memory.value, 1),
                         task.program.gpus > 0 ? std::int64_t{size.gpus / task.program.gpus} : INT64_MAX});
      std::int64_t& most = network.empty() ? anywhere : on_one_network;
      most = std::max(most, sum);
    }
    return anywhere + on_one_network;
  }

 private:
  struct Size {
    Cores cores;
    Bytes memory;
    std::int32_t gpus = 0;

    auto operator<=>(const Size&) const = default;
  };
  using Sizes = std::map<Size, std::int64_t>;
  Sizes sizes_;
  std::map<std::string, Sizes> networks_;
};

WorkloadTask piece_of(WorkloadTask task, std::int64_t pieces) {
  const auto share = [&](Cores cores) { return Cores{divided_up(cores.value, pieces)}; };
  task.cores = share(task.cores);
  task.memory.value = divided_up(task.memory.value, pieces);
  task.program.max_cores = share(task.program.max_cores);
  task.program.gpus = static_cast<std::int32_t>(divided_up(task.program.gpus, pieces));
  if (task.ceiling) task.ceiling = share(*task.ceiling);
  if (task.program.demand) {
    auto demand = std::make_shared<Demand>(*task.program.demand);
    for (Cores& level : demand->levels) level = share(level);
    task.program.demand = demand;
  }
  return task;
}

std::uint64_t containers_of(const WorkloadJob& job) {
  std::uint64_t sum = 0;
  for (const WorkloadTask& task : job.tasks) sum += task.count;
  return sum;
}

std::uint64_t linked_pairs_of(const WorkloadJob& job) {
  std::uint64_t sum = 0;
  for (const Link& link : job.links) {
    const std::uint64_t first = job.tasks[link.first].count;
    sum += link.first == link.second ? first * (first - 1) / 2 : first * job.tasks[link.second].count;
  }
  return sum;
}

class Fitter {
 public:
  Fitter(const Fleet& fleet, std::uint64_t next_id) : room_(fleet), next_id_(next_id) {}

  Result<> add(WorkloadJob job) {
    std::int64_t containers = 0;
    for (const WorkloadTask& task : job.tasks) {
      const std::int64_t pieces = room_.pieces(task);
      if (pieces > max_tasks_per_job) return too_large(job);
      containers += pieces * task.count;
    }
    containers_ += containers;
    if (containers_ > most_tasks)
      return fail(fmt::format("the jobs come to over {} containers on these hosts", most_tasks), {},
                  "give larger hosts, or a part of the log");
    if (containers <= max_tasks_per_job) return add_split(std::move(job));
    if (!job.links.empty()) return too_large(job);
    ++divided_jobs_;
    for (WorkloadTask& task : std::exchange(job.tasks, {})) {
      const auto most = static_cast<std::uint32_t>(max_tasks_per_job / room_.pieces(task));
      for (std::uint32_t left = task.count; left > 0; left -= task.count, task.id += task.count) {
        task.count = std::min(left, most);
        job.tasks = {task};
        if (auto added = add_split(job); !added) return added;
      }
    }
    return {};
  }

  std::vector<WorkloadJob> finish(std::vector<std::string>& assumptions) {
    if (gangs_ > 0)
      assumptions.push_back(
          fmt::format("What is wider than any host ({}) is split into equal pieces that start together and "
                      "exchange no traffic; --cluster gives larger hosts.",
                      counted(gangs_, "task")));
    if (scattered_ > 0)
      assumptions.push_back(
          fmt::format("What is wider than the whole fleet ({}) is split into equal pieces that run as room "
                      "allows; --hosts gives more hosts.",
                      counted(scattered_, "task")));
    if (divided_jobs_ > 0)
      assumptions.push_back(fmt::format("A job of over {} containers is submitted as several ({}).",
                                        max_tasks_per_job, counted(divided_jobs_, "job")));
    return std::move(jobs_);
  }

 private:
  static tl::unexpected<Error> too_large(const WorkloadJob& job) {
    return fail(fmt::format("job {} is too large for these hosts", in_quotes(job.name)),
                "its pieces would be more than one job may have", "give larger hosts with --cluster");
  }

  Result<> add_split(WorkloadJob job) {
    const bool was_linked = !job.links.empty();
    for (std::uint32_t place = 0, end = static_cast<std::uint32_t>(job.tasks.size()); place < end; ++place) {
      const std::int64_t pieces = room_.pieces(job.tasks[place]);
      if (pieces == 1) continue;
      WorkloadTask piece = piece_of(job.tasks[place], pieces);
      const bool together = room_.seats(piece) >= pieces;
      (together ? gangs_ : scattered_) += piece.count;
      // A link joins every copy to every copy, so copies that are independent need a task each.
      const std::uint32_t groups = together && !was_linked ? std::exchange(piece.count, 1) : 1;
      job.tasks[place] = piece;
      for (std::uint32_t group = 0; group < groups; ++group, ++piece.id) {
        if (group > 0) job.tasks.push_back(piece);
        const auto rest = static_cast<std::uint32_t>(job.tasks.size());
        WorkloadTask& others = job.tasks.emplace_back(piece);
        others.count *= static_cast<std::uint32_t>(pieces - 1);
        others.id = std::exchange(next_id_, next_id_ + others.count);
        if (together) job.links.push_back({group == 0 ? place : rest - 1, rest});
      }
    }
    if (linked_pairs_of(job) > max_linked_pairs_per_job) return too_large(job);
    jobs_.push_back(std::move(job));
    return {};
  }

  Room room_;
  std::uint64_t next_id_;
  std::vector<WorkloadJob> jobs_;
  std::int64_t containers_ = 0;
  std::uint64_t gangs_ = 0;
  std::uint64_t scattered_ = 0;
  std::uint64_t divided_jobs_ = 0;
};

}  // namespace

bool fits(const Workload& workload, const Fleet& fleet) {
  const Room room(fleet);
  return std::all_of(workload.jobs.begin(), workload.jobs.end(), [&](const WorkloadJob& job) {
    return containers_of(job) <= max_tasks_per_job &&
           std::all_of(job.tasks.begin(), job.tasks.end(),
                       [&](const auto& task) { return room.pieces(task) == 1; });
  });
}

Result<> fit(Workload& workload, const Fleet& fleet, std::vector<std::string>& assumptions) {
  std::uint64_t next_id = 0;
  for (const WorkloadJob& job : workload.jobs)
    for (const WorkloadTask& task : job.tasks) next_id = std::max(next_id, task.id + task.count);
  Fitter fitter(fleet, next_id);
  for (WorkloadJob& job : workload.jobs)
    if (auto added = fitter.add(std::move(job)); !added) return added;
  workload.jobs = fitter.finish(assumptions);
  return {};
}

Bytes assumed_memory_per_core(const Fleet& fleet) {
  Bytes least = 1_GiB;
  for (const HostType& type : fleet.types) {
    const double share = type.capacity.memory / 1_MiB / core_count(type.capacity.cores);
    least = std::min(least, 1_MiB * std::max(1.0, std::floor(share)));
  }
  return least;
}

}  // namespace wattle::sim
