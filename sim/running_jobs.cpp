#include "sim/running_jobs.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/links.hpp"

namespace wattle::sim {
namespace {

bool is_service(const WorkloadJob& job) {
  return job.kind == JobKind::service || std::ranges::any_of(job.tasks, [](const WorkloadTask& task) {
           return task.program.demand != nullptr;
         });
}

}  // namespace

JobSpec spec_of(const WorkloadJob& job) {
  JobSpec spec{.kind = is_service(job) ? JobKind::service : JobKind::batch,
               .on_full = job.on_full,
               .links = job.links};
  // The coordinator refuses a date that has passed, but a job that arrives late must still run.
  if (job.deadline) spec.due_in = *job.deadline - job.arrival;
  spec.tasks.reserve(job.tasks.size());
  for (const WorkloadTask& task : job.tasks) {
    TaskSpec& told = spec.tasks.emplace_back();
    told.count = task.count;
    told.cores = task.cores;
    told.max_cores = task.ceiling;
    told.memory = task.memory;
    told.runtime = task.estimate;
    told.gpus = task.program.gpus;
    told.migrate = job.movable && told.gpus == 0 ? Migrate::checkpoint : Migrate::stay;
  }
  return spec;
}

RunningJobs::Job& RunningJobs::job_of(JobId id, Time now) {
  const auto [entry, is_new] = jobs_.try_emplace(id);
  Job& job = entry->second;
  if (!is_new) return job;

  const WorkloadJob& source = *(job.source = submitted_[number(id) - 1]);
  job.tasks.reserve(source.tasks.size());
  for (const WorkloadTask& task : source.tasks) {
    for (std::uint32_t copy = 0; copy < task.count; ++copy)
      job.tasks.push_back({.source = &task, .copy = copy});
  }
  job.hosts.resize(job.tasks.size());
  for_each_linked_pair(source.tasks, source.links,
                       [&](std::uint32_t a, std::uint32_t b, BitsPerSecond traffic) {
                         if (traffic == BitsPerSecond{}) return;
                         job.tasks[a].peers.emplace_back(b, traffic);
                         job.tasks[b].peers.emplace_back(a, traffic);
                       });
  if (is_service(source)) service_ends_.emplace(now + source.longest_runtime(), id);
  return job;
}

void RunningJobs::carry_links(const Job& job, const Task& task, std::size_t host, double sign) {
  for (const auto& [peer, traffic] : task.peers) {
    const std::optional<std::uint32_t> other = job.hosts[peer];
    if (!other || other == host) continue;
    add_traffic_(*other, traffic * sign);
    add_traffic_(host, traffic * sign);
  }
}

void RunningJobs::start(std::size_t host, Machine& machine, const Assignment& assignment) {
  const Time now = last_change_ = machine.now();
  Job& job = job_of(assignment.task.job, now);
  Task& task = job.tasks[assignment.task.index];
  const WorkloadTask& source = *task.source;

  Program program = source.program;
  if (assignment.kind == JobKind::service && !program.demand)
    program.demand = std::make_shared<Demand>(Demand{.step = 24h, .levels = {program.max_cores}});
  if (assignment.resumes) {
    const double seconds = task.work_left * (1 + move_penalty_) / program.speed(core_count(source.cores));
    program.runtime = Duration{static_cast<Duration::rep>(std::ceil(seconds * 1e6))};
    ++moves_;
  } else {
    ++job.running;
    ++tasks_started_;
    work_started_ += source.cores * program.runtime;
    waits_.add(now - job.source->arrival);
  }
  machine.start(assignment.attempt, program, source.cores, source.memory, task.demand_clock);
  job.hosts[assignment.task.index] = static_cast<std::uint32_t>(host);
  carry_links(job, task, host, 1);

  if (!schedule_->is_wanted()) return;
  const Grant grant = written_[assignment.attempt] = {source.id + task.copy, core_count(source.cores)};
  schedule_->task_row(now, host, grant.task, assignment.resumes ? "move" : "start", grant.cores);
}

void RunningJobs::on_end(std::size_t host, const Assignment& assignment, const Process& process,
                         Ending ending, Time now) {
  last_change_ = now;
  Job& job = jobs_.at(assignment.task.job);
  Task& task = job.tasks[assignment.task.index];
  carry_links(job, task, host, -1);
  job.hosts[assignment.task.index].reset();
  written_.erase(assignment.attempt);
  if (process.program.demand) {
    demand_ += process.cpu_wanted;
    demand_met_ += process.cpu;
  }
  if (ending == Ending::moved) {
    task.work_left = process.program.demand ? 0 : process.work_left;
    task.demand_clock = process.demand_clock;
    return;
  }
  schedule_->finish_row(now, host, task.source->id + task.copy);
  ++tasks_ended_;
  if (now > job.source->deadline.value_or(never)) ++late_;
  if (--job.running == 0) jobs_.erase(assignment.task.job);
}

// Limits may add up to more than a host has, so a schedule holds the cores that a task really gets.
void RunningJobs::write_grants(std::size_t host, const Machine& machine) {
  if (!schedule_->is_wanted()) return;
  for (const auto& [attempt, process] : machine.processes()) {
    Grant& grant = written_.at(attempt);
    const double cores = std::max(process.busy, core_count(process.request));
    if (std::exchange(grant.cores, cores) != cores)
      schedule_->task_row(machine.now(), host, grant.task, "scale", cores);
  }
}

void RunningJobs::sum_up(RunResult& result) const {
  result.late = late_;
  result.rejected = result.tasks - tasks_started_;
  if (result.rejected > 0) result.rejected_work = result.work - work_started_;
  if (demand_.value > 0) result.unmet_demand = std::max(0.0, 1 - demand_met_ / demand_);
  result.waits = waits_.summary();
  result.moves = moves_;
}

}  // namespace wattle::sim
