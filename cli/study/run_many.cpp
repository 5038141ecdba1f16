#include "cli/study/run_many.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <thread>
#include <tuple>

#include "agent/logic/scaling/factory.hpp"
#include "sim/exec/outside.hpp"

namespace wattle::study {
namespace {

Result<sim::Study> prepare(const Trial& trial, std::uint64_t seed) {
  sim::Choices choices = trial.variant.choices;
  if (trial.variant.cluster) {
    choices.fleet = trial.variant.cluster->content.fleet;
    choices.fleet_assumptions = trial.variant.cluster->content.assumptions;
  }
  return sim::prepare(*trial.input, choices, seed);
}

World describe_world(const sim::Study& study) {
  const auto& jobs = study.workload->jobs;
  return {
      .assumptions = study.assumptions,
      .warnings = study.warnings,
      .hosts = study.fleet.hosts.size(),
      .slot = study.workload->slot,
      .depends_on_seed = study.depends_on_seed,
      .has_movable_jobs = std::any_of(jobs.begin(), jobs.end(), [](const auto& job) { return job.movable; })};
}

/// Where nothing can move, all migration policies are the same.
Variant in_effect(const Trial& trial) {
  Variant variant = trial.variant;
  if (!trial.world->has_movable_jobs) variant.settings.migration = "none";
  return variant;
}

/// A workload and a fleet: made for the first run that needs them, and freed after the last.
class Stage {
 public:
  void expect_run() { ++runs_left_; }
  void hold(sim::Study study) { study_ = std::make_shared<sim::Study>(std::move(study)); }

  Result<std::shared_ptr<const sim::Study>> enter(const Trial& trial, std::uint64_t seed) {
    const std::scoped_lock lock(mutex_);
    if (!study_) {
      auto study = prepare(trial, seed);
      if (!study) return fail(study.error());
      hold(std::move(*study));
    }
    return --runs_left_ == 0 ? std::exchange(study_, nullptr) : study_;
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<const sim::Study> study_;
  std::size_t runs_left_ = 0;
};

struct Job {
  const Trial* trial = nullptr;
  std::uint64_t seed = 0;
  bool is_first_seed = false;
  std::size_t stage = 0;
  std::shared_ptr<Run> run;
};

Result<> play(const Job& job, Stage& stage, const Tariffs& tariffs,
              std::function<Result<>(double)> on_progress) {
  const auto study = stage.enter(*job.trial, job.seed);
  if (!study) return fail(study.error());
  const Variant variant = in_effect(*job.trial);
  auto played = sim::simulate_with_programs(
      *(*study)->workload, (*study)->fleet,
      {.settings = variant.settings,
       .seed = job.seed,
       .scaling_of_host =
           [&](std::uint64_t seed) { return agent::scaling_factory(variant.weights->network, seed); },
       .scaler_rules = {.rescue_deadlines = !variant.as_published,
                        .decide_between_slots = !variant.as_published},
       .tariffs = tariffs,
       .models = variant.models,
       .write_schedule = job.is_first_seed ? job.trial->write_schedule : nullptr,
       .on_progress = std::move(on_progress)});
  if (!played) return fail(played.error());
  *job.run = {std::move(played->result), played->refused, job.trial->world->warnings};
  for (std::string& warning : played->warnings) job.run->warnings.push_back(std::move(warning));
  for (const std::string& end : job.run->result.loose_ends)
    job.run->warnings.push_back(end + ". Simulated hosts are named host-0, host-1 and so on.");
  if (!job.is_first_seed) job.run->result.timeline = {};
  return {};
}

/// What the threads tell each other: how far all are, and whether to stop.
class Tally {
 public:
  Tally(std::size_t runs, std::function<Result<>(const Progress&)> on_progress)
      : progress_{.runs = runs}, on_progress_(std::move(on_progress)) {}

  Result<> add(double share_of_a_run, std::size_t runs_done) {
    const std::scoped_lock lock(mutex_);
    if (!outcome_) return outcome_;
    progress_.share += share_of_a_run / static_cast<double>(progress_.runs);
    progress_.runs_done += runs_done;
    return outcome_ = on_progress_(progress_);
  }

  void stop(Error error) {
    const std::scoped_lock lock(mutex_);
    if (outcome_) outcome_ = fail(std::move(error));
  }

 private:
  std::mutex mutex_;
  Progress progress_;
  std::function<Result<>(const Progress&)> on_progress_;
  Result<> outcome_;
};

}  // namespace

struct Batch::State {
  using WorldKey = std::pair<const sim::Input*, Assignments>;

  std::vector<std::uint64_t> seeds;
  std::map<WorldKey, std::shared_ptr<const World>> worlds;
  std::map<std::pair<const World*, std::uint64_t>, std::size_t> stage_numbers;
  std::deque<Stage> stages;
  std::map<std::tuple<const World*, Assignments>, std::vector<std::shared_ptr<const Run>>> known_runs;
  std::vector<Job> jobs;

  std::size_t stage_for(const World& world, std::uint64_t seed) {
    const auto [entry, is_new] =
        stage_numbers.try_emplace({&world, world.depends_on_seed ? seed : seeds.front()}, stages.size());
    if (is_new) stages.emplace_back();
    return entry->second;
  }

  Result<> find_world(Trial& trial) {
    auto& world = worlds[{trial.input.get(), world_of(trial.variant)}];
    if (!world) {
      auto study = prepare(trial, seeds.front());
      if (!study) return fail(study.error());
      world = std::make_shared<World>(describe_world(*study));
      // The first is played first. Keeping the others too would take memory without bound.
      if (stages.empty()) stages[stage_for(*world, seeds.front())].hold(std::move(*study));
    }
    trial.world = world;
    if (!trial.variant.own_slot && world->slot) trial.variant.settings.slot = *world->slot;
    return {};
  }

  void plan_runs(Trial& trial) {
    const Variant variant = in_effect(trial);
    trial.depends_on_seed = trial.world->depends_on_seed || may_use_seed(variant);
    auto& runs = known_runs[{trial.world.get(), settings_of(variant)}];
    if (trial.write_schedule) runs.clear();
    while (runs.size() < seeds.size()) {
      if (!runs.empty() && !trial.depends_on_seed) {
        runs.push_back(runs.front());
        continue;
      }
      const std::uint64_t seed = seeds[runs.size()];
      jobs.push_back({&trial, seed, runs.empty(), stage_for(*trial.world, seed), std::make_shared<Run>()});
      stages[jobs.back().stage].expect_run();
      runs.push_back(jobs.back().run);
    }
    trial.runs = runs;
  }

  Result<> run_job(const Job& job, const Tariffs& tariffs, Tally& tally) {
    double reported = 0;
    auto played = play(job, stages[job.stage], tariffs,
                       [&](double share) { return tally.add(share - std::exchange(reported, share), 0); });
    if (played) return tally.add(1 - reported, 1);
    if (jobs.size() > 1)
      played.error().what = fmt::format("{}, seed {}: {}", job.trial->name, job.seed, played.error().what);
    return played;
  }
};

Batch::Batch(std::unique_ptr<State> state) : state_(std::move(state)) {}
Batch::Batch(Batch&& other) noexcept = default;
Batch::~Batch() = default;

Result<Batch> Batch::survey(const std::vector<Trial*>& trials, std::vector<std::uint64_t> seeds) {
  if (trials.size() * seeds.size() > most_runs) return fail(too_many_runs());
  auto state = std::make_unique<State>();
  state->seeds = std::move(seeds);
  for (Trial* trial : trials) {
    if (auto found = state->find_world(*trial); !found) return fail(found.error());
    state->plan_runs(*trial);
  }
  std::stable_sort(state->jobs.begin(), state->jobs.end(),
                   [](const Job& a, const Job& b) { return a.stage < b.stage; });
  return Batch(std::move(state));
}

Result<> Batch::run(const Tariffs& tariffs, unsigned threads,
                    const std::function<Result<>(const Progress&)>& on_progress) {
  const std::vector<Job>& jobs = state_->jobs;
  Tally tally(jobs.size(), on_progress);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    try {
      for (std::size_t index = next++; index < jobs.size() && tally.add(0, 0); index = next++)
        if (auto done = state_->run_job(jobs[index], tariffs, tally); !done) tally.stop(done.error());
    } catch (const std::bad_alloc&) {
      tally.stop({"the simulation ran out of memory", "", "give a part of the input, or fewer threads"});
    }
  };
  {
    std::vector<std::jthread> others;
    while (others.size() + 1 < std::min<std::size_t>(threads, jobs.size())) others.emplace_back(work);
    work();
  }
  return tally.add(0, 0);
}

Error too_many_runs() {
  return {fmt::format("that makes more than {} runs", most_runs), "", "give fewer policies, values or seeds"};
}

unsigned usable_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace wattle::study
