#include "train/log_study.hpp"

#include <fmt/format.h>

#include "report/numbers.hpp"

namespace wattle::train {
namespace {

using report::counted;
using sim::WorkloadJob;

constexpr std::size_t least_jobs = 20;
constexpr std::size_t percent_to_learn_from = 70;
constexpr std::uint64_t most_trial_tasks = 20'000;
constexpr Duration longest_trial = 7 * 24h;

template <class Number>
std::string flag_for(std::string_view name, const std::optional<Number>& value) {
  return value ? fmt::format(" --{} {}", name, *value) : "";
}

}  // namespace

Result<LogStudy> LogStudy::read(const LogOptions& options, std::uint64_t seed,
                                std::set<sim::Topic> unstated) {
  const auto input = sim::read_input(options.path);
  if (!input) return fail(input.error());
  sim::Choices choices{.hosts = options.hosts,
                       .deadline_factor = options.deadline_factor,
                       .headroom = options.headroom,
                       .parallel = options.parallel,
                       .estimate_error = options.estimate_error,
                       .movable = options.movable,
                       .unstated = std::move(unstated)};
  std::optional<std::string> cluster_hash;
  if (!options.cluster.empty()) {
    auto cluster = sim::read_cluster_file(options.cluster);
    if (!cluster) return fail(cluster.error());
    choices.fleet = std::move(cluster->fleet);
    choices.fleet_assumptions = std::move(cluster->assumptions);
    cluster_hash = "sha256:" + cluster->sha256;
  }
  auto study = sim::prepare(*input, choices, seed);
  if (!study) return fail(study.error());
  if (const std::size_t jobs = study->workload->jobs.size(); jobs < least_jobs)
    return fail("the log is too short to learn from and test on", "it has " + counted(jobs, "job"),
                fmt::format("give one of at least {}", least_jobs));

  Provenance provenance{"--log " + (input->sha256.empty() ? input->name : "sha256:" + input->sha256) +
                            flag_for("cluster", cluster_hash) + flag_for("hosts", options.hosts) +
                            flag_for("headroom", options.headroom) + flag_for("parallel", options.parallel) +
                            flag_for("deadline-factor", options.deadline_factor) +
                            flag_for("estimate-error", options.estimate_error) +
                            (options.movable ? " --movable" : ""),
                        std::move(study->warnings)};
  for (const auto& [reason, rows] : input->skipped)
    provenance.assumptions.push_back(fmt::format("Skipped {}, the first in line {}: {}.",
                                                 counted(rows.count, "row"), rows.first_line, reason));
  std::ranges::move(study->assumptions, std::back_inserter(provenance.assumptions));
  return LogStudy{std::move(study->workload), std::move(study->fleet), std::move(provenance)};
}

std::span<const WorkloadJob> LogStudy::earlier() const {
  return std::span(workload->jobs).first(workload->jobs.size() * percent_to_learn_from / 100);
}

std::span<const WorkloadJob> LogStudy::later() const {
  return std::span(workload->jobs).subspan(earlier().size());
}

Trial LogStudy::trial_of(std::span<const WorkloadJob> jobs) const {
  sim::Workload part{
      .slot = workload->slot, .begins_warm = workload->begins_warm, .move_penalty = workload->move_penalty};
  const Duration origin = jobs.front().arrival - Time{};
  std::uint64_t tasks = 0;
  for (WorkloadJob job : jobs) {
    job.arrival -= origin;
    if (job.deadline) *job.deadline -= origin;
    if (tasks >= most_trial_tasks || job.arrival > Time{longest_trial}) break;
    for (const sim::WorkloadTask& task : job.tasks) tasks += task.count;
    part.jobs.push_back(std::move(job));
  }
  return {std::make_shared<const sim::Workload>(std::move(part)), fleet};
}

}  // namespace wattle::train
