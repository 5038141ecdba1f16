// The part of input.hpp that fills an input's gaps.

#include <fmt/core.h>

#include "core/random.hpp"
#include "core/text.hpp"
#include "sim/inputs/content.hpp"
#include "sim/inputs/fitting.hpp"
#include "sim/inputs/fleets.hpp"
#include "sim/inputs/resample.hpp"
#include "sim/inputs/span.hpp"

namespace wattle::sim {
namespace {

using Sentences = std::vector<std::string>;

constexpr double usual_deadline_factor = 2;
constexpr double usual_parallel = 0.9;
/// Logs count whole seconds, so a run of none took less than this.
constexpr Duration shortest_run = 1s;
constexpr Duration usual_slot = 30s;
/// Sets these draws apart from others of the same seed.
constexpr std::uint64_t estimate_draws = 0xe571;

Duration times(Duration span, double factor) {
  return from_seconds(std::min(to_seconds(span) * factor, to_seconds(longest_duration)));
}

void state(Topic topic, std::string sentence, const Choices& choices, Sentences& sentences) {
  if (!choices.unstated.contains(topic)) sentences.push_back(std::move(sentence));
}

/// Turns a log into a workload, and counts what it had to assume.
class Completer {
 public:
  Completer(const Choices& choices, const Fleet& fleet)
      : choices_(choices),
        memory_per_core_(assumed_memory_per_core(fleet)),
        has_gpus_(std::ranges::any_of(
            fleet.hosts, [&](const FleetHost& host) { return fleet.types[host.type].free_gpus() > 0; })) {}

  Workload complete(const Log& log) {
    const Duration origin = log.jobs.front().arrival - Time{};
    Workload workload{.begins_warm = true};
    workload.jobs.reserve(log.jobs.size());
    for (const LoggedJob& logged : log.jobs) {
      WorkloadJob& job = workload.jobs.emplace_back(WorkloadJob{.name = logged.name,
                                                                .arrival = logged.arrival - origin,
                                                                .kind = logged.kind,
                                                                .on_full = logged.on_full,
                                                                .movable = choices_.movable,
                                                                .links = logged.links});
      if (logged.deadline) job.deadline = std::max(*logged.deadline - origin, job.arrival);
      job.tasks.reserve(logged.tasks.size());
      for (const LoggedTask& task : logged.tasks) job.tasks.push_back(complete(task, logged.kind));
    }
    return workload;
  }

  void explain(Sentences& sentences) const {
    if (instant_ > 0)
      sentences.push_back(fmt::format("A run of no length takes a second ({}).", counted(instant_, "task")));
    if (denied_gpus_ > 0)
      sentences.push_back(
          fmt::format("No host has a free GPU, so what asks for one ({}) runs without; `gpus` in a --cluster "
                      "file changes that.",
                      counted(denied_gpus_, "task")));
    if (without_memory_ > 0)
      sentences.push_back(fmt::format("Where no memory is given ({}), it is {} for each core.",
                                      counted(without_memory_, "task"), rounded(memory_per_core_)));
    const auto say = [&](Topic topic, std::string sentence) {
      state(topic, std::move(sentence), choices_, sentences);
    };
    if (without_estimate_ > 0 && !choices_.estimate_error)
      say(Topic::estimates,
          fmt::format("Where no estimate is given ({}), policies do not know the run time; --estimate-error "
                      "0 tells them.",
                      counted(without_estimate_, "task")));
    if (without_width_ > 0) {
      const std::string where =
          fmt::format("Where the input does not say ({}), a task ", counted(without_width_, "task"));
      say(Topic::speed_up,
          where + (headroom() > 1
                       ? fmt::format("can keep {:g} times its request busy, as --headroom says.", headroom())
                       : "keeps its request busy and cannot use more, so scaling gains nothing; --headroom "
                         "changes that."));
    }
    if (without_parallel_ > 0)
      say(Topic::speed_up,
          fmt::format("Where a task can use more than its request ({}), {:g}% of its work spreads over "
                      "cores; --parallel changes that.",
                      counted(without_parallel_, "task"), 100 * choices_.parallel.value_or(usual_parallel)));
    sentences.emplace_back("All hosts are on and empty when the first job arrives.");
    say(Topic::moves, choices_.movable ? "Jobs may move between hosts, as --movable says."
                                       : "Jobs stay on the host where they start; --movable lets them move.");
  }

 private:
  [[nodiscard]] double headroom() const { return choices_.headroom.value_or(1); }

  WorkloadTask complete(const LoggedTask& logged, JobKind kind) {
    WorkloadTask task{.id = std::exchange(next_id_, next_id_ + logged.count),
                      .count = logged.count,
                      .cores = logged.cores,
                      .memory = logged.memory.value_or(memory_per_core_ * core_count(logged.cores)),
                      .ceiling = logged.ceiling,
                      .estimate = logged.estimate};
    if (task.estimate == 0s) task.estimate.reset();
    Program& program = task.program;
    program = {.runtime = logged.runtime > 0s ? logged.runtime : shortest_run,
               .max_cores = logged.max_cores.value_or(std::min(logged.cores * headroom(), most_cores)),
               .demand = logged.demand,
               .gpus = has_gpus_ ? logged.gpus : 0};
    if (program.max_cores == task.cores) task.ceiling = task.cores;
    const bool is_batch = kind == JobKind::batch;
    const bool can_grow = is_batch && program.max_cores > task.cores;
    if (can_grow) program.parallel = logged.parallel.value_or(choices_.parallel.value_or(usual_parallel));
    if (!is_batch && !program.demand)
      program.demand = std::make_shared<const Demand>(program.runtime, std::vector{task.cores});

    instant_ += logged.runtime > 0s ? 0 : task.count;
    denied_gpus_ += logged.gpus > program.gpus ? task.count : 0;
    without_memory_ += logged.memory ? 0 : task.count;
    without_estimate_ += is_batch && !task.estimate ? task.count : 0;
    without_width_ += logged.max_cores || logged.demand ? 0 : task.count;
    without_parallel_ += can_grow && !logged.parallel ? task.count : 0;
    return task;
  }

  const Choices& choices_;
  Bytes memory_per_core_;
  bool has_gpus_;
  std::uint64_t denied_gpus_ = 0;
  std::uint64_t next_id_ = 0;
  std::uint64_t instant_ = 0;
  std::uint64_t without_memory_ = 0;
  std::uint64_t without_estimate_ = 0;
  std::uint64_t without_width_ = 0;
  std::uint64_t without_parallel_ = 0;
};

bool lacks_deadline(const WorkloadJob& job) { return job.kind == JobKind::batch && !job.deadline; }

/// Says what it has assumed, if any job lacked one.
std::optional<std::string> add_deadlines(Workload& workload, const Fleet& fleet, double factor) {
  const auto lacking = std::count_if(workload.jobs.begin(), workload.jobs.end(), lacks_deadline);
  if (lacking == 0) return std::nullopt;
  const std::string where = fmt::format("Where no deadline is given ({}), ", counted(lacking, "job"));
  if (factor == 0) return where + "a job is never late; --deadline-factor changes that.";
  Duration grace{};
  for (const HostType& type : fleet.types)
    grace = std::max(grace, type.boot.time + workload.slot.value_or(usual_slot));
  for (WorkloadJob& job : workload.jobs)
    if (lacks_deadline(job)) job.deadline = job.arrival + grace + times(job.longest_runtime(), factor);
  return fmt::format(
      "{}a job has {:g} times its run time, plus {} for a boot and a slot; --deadline-factor changes that.",
      where, factor, rounded(grace));
}

void add_slack(Workload& workload, Duration slack, Sentences& sentences) {
  if (slack == Duration::zero()) return;
  for (WorkloadJob& job : workload.jobs)
    if (job.deadline) *job.deadline += slack;
  sentences.push_back(fmt::format("Every deadline is {} later, as --slack says.", to_text(slack)));
}

bool blurs_estimates(const Choices& choices) {
  return choices.estimate_error || choices.missing_estimates > 0;
}

void blur_estimates(Workload& workload, const Choices& choices, std::uint64_t seed, Sentences& sentences) {
  Random random{seed, estimate_draws};
  for (WorkloadJob& job : workload.jobs) {
    if (job.kind == JobKind::service) continue;
    for (WorkloadTask& task : job.tasks) {
      // Both are always drawn, so that changing one choice leaves the other's luck as it was.
      const double error = random.log_normal(choices.estimate_error.value_or(0));
      if (choices.estimate_error) task.estimate = std::max<Duration>(times(task.program.runtime, error), 1ms);
      if (random.chance(choices.missing_estimates)) task.estimate.reset();
    }
  }
  if (choices.estimate_error)
    sentences.push_back(
        fmt::format("Each estimate is the true run time, off by a log-normal factor with a sigma of {:g}, as "
                    "--estimate-error says.",
                    *choices.estimate_error));
  if (choices.missing_estimates > 0)
    sentences.push_back(fmt::format("{:g}% of the tasks have no estimate, as --missing-estimates says.",
                                    100 * choices.missing_estimates));
}

Result<> check(const Choices& choices) {
  const auto outside = [](std::optional<double> value, double least, double most) {
    return value && (std::isnan(*value) || *value < least || *value > most);
  };
  if (choices.hosts && (*choices.hosts == 0 || *choices.hosts > most_hosts))
    return fail(fmt::format("--hosts must be 1 to {}", most_hosts));
  if (choices.fleet && choices.fleet->hosts.empty()) return fail("the cluster has no hosts");
  if (choices.resample_jobs && !choices.resample) return fail("resample_jobs needs --resample");
  if (outside(choices.deadline_factor, 0, 1e6)) return fail("--deadline-factor must be 0 to 1000000");
  if (outside(choices.headroom, 1, 1e6)) return fail("--headroom must be 1 to 1000000");
  if (outside(choices.parallel, 0, 1)) return fail("--parallel must be 0 to 1");
  if (outside(choices.estimate_error, 0, 100)) return fail("--estimate-error must be 0 to 100");
  if (outside(choices.missing_estimates, 0, 1)) return fail("--missing-estimates must be 0 to 1");
  return {};
}

void take_fleet(Study& study, const Fleet& own, const Choices& choices) {
  study.fleet = choices.fleet.value_or(own);
  for (const std::string& sentence : choices.fleet_assumptions) study.assumptions.push_back(sentence);
  if (choices.hosts) study.fleet = resized(study.fleet, *choices.hosts);
  if (choices.hosts && !choices.fleet)
    study.assumptions.push_back(
        fmt::format("The fleet is {}, in the input's own mix, as --hosts says.", describe(study.fleet)));
}

Result<Study> finish(Study study, Workload workload, const Choices& choices, double deadline_factor,
                     std::uint64_t seed) {
  if (auto assumed = add_deadlines(workload, study.fleet, choices.deadline_factor.value_or(deadline_factor)))
    state(Topic::deadlines, std::move(*assumed), choices, study.assumptions);
  add_slack(workload, choices.slack, study.assumptions);
  if (choices.move_cost) {
    workload.move_penalty = *choices.move_cost;
    study.assumptions.push_back(fmt::format(
        "A move adds {:g}% to a task's remaining work, as move_cost says.", 100 * *choices.move_cost));
  }
  if (blurs_estimates(choices)) blur_estimates(workload, choices, seed, study.assumptions);
  study.depends_on_seed |=
      choices.estimate_error > 0 || (choices.missing_estimates > 0 && choices.missing_estimates < 1);
  if (!fits(workload, study.fleet))
    if (auto fitted = fit(workload, study.fleet, study.assumptions); !fitted) return fail(fitted.error());
  study.workload = std::make_shared<const Workload>(std::move(workload));
  return study;
}

Result<Study> prepare_log(const Log& log, const Choices& choices, std::uint64_t seed) {
  Study study;
  for (const auto& [sentence, topic] : log.assumptions) state(topic, sentence, choices, study.assumptions);
  if (choices.fleet || log.fleet) {
    take_fleet(study, log.fleet.value_or(Fleet{}), choices);
  } else {
    auto fleet = fleet_for(log, choices.hosts, study.assumptions);
    if (!fleet) return fail(fleet.error());
    study.fleet = std::move(*fleet);
  }
  Completer completer(choices, study.fleet);
  Workload workload = completer.complete(log);
  completer.explain(study.assumptions);
  return finish(std::move(study), std::move(workload), choices, usual_deadline_factor, seed);
}

Result<Study> prepare_resampled(const Log* log, const Choices& choices, std::uint64_t seed) {
  if (log == nullptr) return fail("only a job log can be resampled", "", "leave --resample out");
  auto study =
      resampled(*log, *choices.resample, choices.resample_jobs, seed).and_then([&](const Log& drawn) {
        return prepare_log(drawn, choices, seed);
      });
  if (study) study->depends_on_seed = true;
  return study;
}

Result<Study> prepare_scenario(const Input& input, const Choices& choices, std::uint64_t seed) {
  Study study;
  if (choices.headroom || choices.parallel)
    study.assumptions.emplace_back(
        "A scenario says how its tasks speed up, so --headroom and --parallel change nothing.");
  if (const auto* kind = std::get_if<WorkloadKind>(&input.content->value)) {
    Scenario drawn = generate({.kind = *kind, .seed = seed});
    take_fleet(study, drawn.fleet, choices);
    study.depends_on_seed = true;
    return finish(std::move(study), std::move(drawn.workload), choices, 0, seed);
  }
  const auto& [workload, fleet] = std::get<Scenario>(input.content->value);
  take_fleet(study, fleet, choices);
  if (blurs_estimates(choices) || choices.move_cost || choices.slack > Duration::zero() ||
      !fits(workload, study.fleet) || std::any_of(workload.jobs.begin(), workload.jobs.end(), lacks_deadline))
    return finish(std::move(study), workload, choices, 0, seed);
  study.workload = {input.content, &workload};
  return study;
}

}  // namespace

Result<Study> prepare(const Input& input, const Choices& choices, std::uint64_t seed) {
  if (auto checked = check(choices); !checked) return fail(checked.error());
  const auto* log = std::get_if<Log>(&input.content->value);
  if (choices.resample) return prepare_resampled(log, choices, seed);
  auto study = log != nullptr ? prepare_log(*log, choices, seed) : prepare_scenario(input, choices, seed);
  if (study && !std::holds_alternative<WorkloadKind>(input.content->value))
    explain_span(*study, log != nullptr ? log->jobs.front().arrival - Time{} : Duration{});
  return study;
}

}  // namespace wattle::sim
