#include "coordinator/logic/job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/links.hpp"

namespace wattle::coordinator {
namespace {

std::vector<std::vector<std::uint32_t>> group_tasks(std::vector<Task>& tasks) {
  std::vector<std::vector<std::uint32_t>> groups;
  std::vector<bool> grouped(tasks.size());
  for (std::uint32_t root = 0; root < tasks.size(); ++root) {
    if (grouped[root]) continue;
    grouped[root] = true;
    std::vector<std::uint32_t> members{root};
    for (std::size_t next = 0; next < members.size(); ++next) {
      Task& task = tasks[members[next]];
      task.group = static_cast<std::uint32_t>(groups.size());
      for (const Peer& peer : task.peers) {
        if (!grouped[peer.task]) members.push_back(peer.task);
        grouped[peer.task] = true;
      }
    }
    std::sort(members.begin(), members.end());
    groups.push_back(std::move(members));
  }
  return groups;
}

}  // namespace

std::string Task::name() const {
  return spec->count == 1 ? spec->name : fmt::format("{}[{}]", spec->name, shown_index());
}

Consumption Task::consumed() const {
  Consumption sum = record.consumed_before;
  sum.cpu += record.consumed.cpu;
  sum.resizes += record.consumed.resizes;
  if (record.consumed.energy) sum.energy = sum.energy.value_or(Joules{}) + *record.consumed.energy;
  if (record.consumed.gpu_energy)
    sum.gpu_energy = sum.gpu_energy.value_or(Joules{}) + *record.consumed.gpu_energy;
  return sum;
}

Job::Job(JobRecord job_record, const std::vector<TaskRecord>& stored) : record(std::move(job_record)) {
  tasks.reserve(record.spec->tasks.size());
  for (const TaskSpec& spec : record.spec->tasks) {
    for (std::uint32_t copy = 0; copy < spec.count; ++copy) {
      const TaskId id{record.id, static_cast<std::uint32_t>(tasks.size())};
      tasks.push_back({.record = {.id = id}, .spec = &spec, .copy = copy, .limit = spec.cores});
    }
  }
  for (const TaskRecord& task : stored) {
    if (task.id.index < tasks.size()) tasks[task.id.index].record = task;
  }
  for_each_linked_pair(record.spec->tasks, record.spec->links,
                       [&](std::uint32_t a, std::uint32_t b, BitsPerSecond traffic) {
                         tasks[a].peers.push_back({b, traffic});
                         tasks[b].peers.push_back({a, traffic});
                       });
  groups = group_tasks(tasks);
  unfinished =
      std::count_if(tasks.begin(), tasks.end(), [](const Task& task) { return !is_over(task.record.state); });
}

TaskState Job::state() const {
  // Anything still going outranks any ending, and bad news outranks good.
  constexpr std::array by_rank{TaskState::running,   TaskState::assigned, TaskState::queued,
                               TaskState::cancelled, TaskState::failed,   TaskState::unknown,
                               TaskState::rejected};
  for (const TaskState state : by_rank) {
    if (std::any_of(tasks.begin(), tasks.end(),
                    [&](const Task& task) { return task.record.state == state; })) {
      return state;
    }
  }
  return TaskState::done;
}

bool Job::may_start(std::uint32_t group) const {
  const std::vector<std::uint32_t>& members = groups[group];
  return members.size() == 1 || std::none_of(members.begin(), members.end(), [&](std::uint32_t index) {
           return tasks[index].record.state == TaskState::assigned &&
                  tasks[index].phase == AttemptPhase::preparing;
         });
}

std::string_view name_of(TaskState state) {
  switch (state) {
    case TaskState::queued: return "queued";
    case TaskState::assigned: return "starting";
    case TaskState::running: return "running";
    case TaskState::done: return "done";
    case TaskState::failed: return "failed";
    case TaskState::unknown: return "unknown";
    case TaskState::cancelled: return "cancelled";
    case TaskState::rejected: return "rejected";
  }
  return {};
}

std::string describe(const Outcome& outcome) {
  const auto words = [&]() -> std::string {
    switch (outcome.ending) {
      case Ending::exited:
        return outcome.exit_code ? fmt::format("exited with code {}", *outcome.exit_code) : "exited";
      case Ending::out_of_memory: return "ran out of memory, and was killed at its limit";
      case Ending::timed_out: return "was stopped at its time limit";
      case Ending::stopped: return "was stopped";
      case Ending::not_started: return "did not start";
      case Ending::lost: return "has an unknown outcome";
      case Ending::moved: return "was handed over";
      case Ending::unhealthy: return "was stopped for failing its health check";
    }
    return {};
  }();
  return outcome.detail.empty() ? words : fmt::format("{}: {}", words, outcome.detail);
}

}  // namespace wattle::coordinator
