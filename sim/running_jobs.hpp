#pragma once

#include <functional>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "core/messages.hpp"
#include "sim/machine.hpp"
#include "sim/schedule.hpp"
#include "sim/wait_times.hpp"
#include "sim/workload.hpp"

namespace wattle::sim {

/// What its owner would submit: nothing of how its tasks really behave.
JobSpec spec_of(const WorkloadJob& job);

/// The truth about the jobs that a coordinator holds: what their tasks run, where, and how they fared.
class RunningJobs {
 public:
  /// Called when two hosts begin to carry a link, and with the negative when they stop.
  using AddTraffic = std::function<void(std::size_t host, BitsPerSecond)>;

  RunningJobs(const Workload& workload, Schedule& schedule, AddTraffic add_traffic)
      : move_penalty_(workload.move_penalty), schedule_(&schedule), add_traffic_(std::move(add_traffic)) {}

  /// Ids count up from 1.
  void on_submitted(const WorkloadJob& job) { submitted_.push_back(&job); }

  void start(std::size_t host, Machine& machine, const Assignment& assignment);
  void on_end(std::size_t host, const Assignment& assignment, const Process& process, Ending ending,
              Time now);
  /// Writes a row for each of the host's tasks whose cores have changed.
  void write_grants(std::size_t host, const Machine& machine);

  [[nodiscard]] Time next_service_end() const {
    return service_ends_.empty() ? never : service_ends_.begin()->first;
  }
  JobId take_ended_service() { return service_ends_.extract(service_ends_.begin()).value().second; }
  /// When a task last started, moved or ended.
  [[nodiscard]] Time last_change() const { return last_change_; }

  [[nodiscard]] std::uint64_t tasks_ended() const { return tasks_ended_; }
  /// Fills in what became of the tasks. `result` holds their number and their work.
  void sum_up(RunResult& result) const;

 private:
  struct Task {
    const WorkloadTask* source = nullptr;
    std::uint32_t copy = 0;

    std::vector<std::pair<std::uint32_t, BitsPerSecond>> peers;
    // Between two hosts.
    double work_left = 0;
    Duration demand_clock{};
  };
  struct Job {
    const WorkloadJob* source = nullptr;
    std::vector<Task> tasks;
    std::vector<std::optional<std::uint32_t>> hosts;  ///< Apart from `tasks`, as each peer reads them.
    std::size_t running = 0;
  };
  struct Grant {
    std::uint64_t task = 0;
    double cores = 0;
  };

  Job& job_of(JobId id, Time now);
  void carry_links(const Job& job, const Task& task, std::size_t host, double sign);

  double move_penalty_;
  Schedule* schedule_;
  AddTraffic add_traffic_;
  std::vector<const WorkloadJob*> submitted_;
  std::unordered_map<JobId, Job> jobs_;  ///< While any of its tasks runs.
  std::unordered_map<AttemptId, Grant> written_;
  std::set<std::pair<Time, JobId>> service_ends_;

  Time last_change_;
  std::uint64_t tasks_started_ = 0;
  std::uint64_t tasks_ended_ = 0;
  std::uint64_t late_ = 0;
  std::uint64_t moves_ = 0;
  CoreSeconds work_started_;
  CoreSeconds demand_;
  CoreSeconds demand_met_;
  WaitTimes waits_;
};

}  // namespace wattle::sim
