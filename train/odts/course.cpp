#include "train/odts/course.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>

#include "agent/logic/scaling/factory.hpp"
#include "sim/inputs/fleets.hpp"
#include "sim/simulation.hpp"
#include "train/episodes.hpp"
#include "train/odts/learner.hpp"
#include "train/rounds.hpp"

namespace wattle::train {
namespace {

constexpr int generated_tests = 3;

/// Two days of small tasks that state no run time. Most are short, and a few hold most of the work.
Trial generated_trial(Random random) {
  constexpr Duration span = 48h;
  constexpr double tasks = 25'000;
  sim::HostType type = sim::usual_host();
  const Watts idle{random.uniform(60, 150)};
  type.power = {.curve = {.idle = idle, .cpu = idle * random.uniform(0.3, 1.5)}};
  set_usual_transitions(type);

  const double size = random.log_uniform(0.02, 0.08);
  const double tail = random.uniform(0.5, 1);
  const double swing = random.uniform(0.2, 0.8);
  sim::Workload workload{.move_penalty = 0};
  double host_seconds = 0;
  for (double now = 0; now < to_seconds(span);) {
    const double rhythm = 1 + swing * std::sin(2 * std::numbers::pi * now / to_seconds(24h));
    now += random.exponential(to_seconds(span) / tasks / rhythm);
    const double share = std::min(size * random.log_normal(0.7), 0.5);
    const Cores cores = in_steps(core_count(type.capacity.cores) * share);
    const double seconds =
        std::min(300 * std::pow(1 - random.uniform(), -1 / tail), to_seconds(span) + 60 - now);
    host_seconds += share * seconds;
    const std::uint64_t id = workload.jobs.size();
    workload.jobs.push_back(
        {.name = std::to_string(id),
         .arrival = Time{from_seconds(now)},
         .movable = true,
         .tasks = {{.id = id,
                    .cores = cores,
                    .memory = type.capacity.memory * std::min(0.7 * share * random.log_normal(0.5), 0.5),
                    .program = {.runtime = from_seconds(std::max(seconds, 1.0)), .max_cores = cores}}}});
  }
  const auto hosts = static_cast<std::size_t>(2.5 * host_seconds / to_seconds(span)) + 4;
  return {std::make_shared<const sim::Workload>(std::move(workload)),
          {{type}, std::vector<sim::FleetHost>(hosts)}};
}

/// Only placement and migration differ between runs. An empty host goes off at once, as the reward assumes.
sim::RunSetup setup_for(const Trial& trial, std::string placement, std::string migration) {
  sim::RunSetup setup{
      .settings = {.placement = std::move(placement),
                   .scaling = "none",
                   .migration = std::move(migration),
                   .idle = "off"},
      .scaling_of_host = [](std::uint64_t seed) { return agent::scaling_factory(nullptr, seed); }};
  coordinator::Settings& settings = setup.settings;
  settings.slot = trial.workload->slot.value_or(settings.slot);
  settings.learns = false;
  settings.min_on = settings.min_off = Duration::zero();
  settings.max_cycles_per_day = 10'000;
  return setup;
}

class OdtsCourse final : public Course {
 public:
  OdtsCourse(const CoursePlan& plan, std::optional<LogStudy> log)
      : plan_(plan),
        log_(std::move(log)),
        state_(log_ ? OdtsLearner::State::from(*models::Library().odts())
                    : OdtsLearner::State::untrained(random_for(Purpose::initial_weights, plan.seed))) {}

  Result<> train(int round) override {
    Random random = random_for(Purpose::training, plan_.seed, round);
    const Trial trial =
        log_ ? log_->trial_of(log_->earlier().subspan(random.below(log_->earlier().size() / 2)))
             : generated_trial(random);
    OdtsLearner learner(state_, random_for(Purpose::replay, plan_.seed, round));
    sim::RunSetup setup = setup_for(trial, "odts", "odts");
    setup.seed = random_for(Purpose::exploration, plan_.seed, round).next();
    setup.settings.learns = true;
    setup.models.set_odts(state_.weights());
    setup.learn = [&](const models::OdtsLessons& lessons) {
      loss_ = learner.learn(lessons, plan_.rate_in(round));
      return learner.state().weights();
    };
    if (const auto run = simulate(*trial.workload, trial.fleet, std::move(setup)); !run)
      return fail(run.error());
    state_ = learner.state();
    return check_loss(loss_);
  }

  [[nodiscard]] std::string status() const override { return fmt::format("loss {:.4f}", loss_); }

  std::map<std::string, Parameters*> state() override {
    return {{"assignment", &state_.assignment.parameters},
            {"assignment_square", &state_.assignment.square},
            {"migration", &state_.migration.parameters},
            {"migration_square", &state_.migration.square}};
  }

  [[nodiscard]] std::string result(const std::string& flags) const override {
    return state_.weights()->save({{"flags", flags}});
  }

  [[nodiscard]] Result<Findings> test() const override {
    std::vector<Trial> trials;
    if (log_) trials.push_back(log_->trial_of(log_->later()));
    for (int index = 0; index < generated_tests && !log_; ++index)
      trials.push_back(generated_trial(random_for(Purpose::evaluation, 0, index)));

    struct Entrant {
      const char* name;
      const char* placement;
      const char* migration;
      std::shared_ptr<const models::Odts> weights;
    };
    std::vector<Entrant> entrants{{"new", "odts", "none", state_.weights()},
                                  {"new, with migration", "odts", "odts", state_.weights()},
                                  {"best-fit", "best-fit", "none"}};
    if (log_) entrants.push_back({"shipped", "odts", "none"});
    Findings findings{fmt::format("Modelled, with learning off, on {}",
                                  log_ ? "the log's later jobs" : "other generated work")};
    for (const Entrant& entrant : entrants) {
      Joules energy;
      for (const Trial& trial : trials) {
        sim::RunSetup setup = setup_for(trial, entrant.placement, entrant.migration);
        setup.models.set_odts(entrant.weights);
        const auto run = simulate(*trial.workload, trial.fleet, std::move(setup));
        if (!run) return fail(run.error());
        energy += run->energy.total();
      }
      findings.entrants.push_back({entrant.name, {{"energy_kwh", energy / kilowatt_hour}}});
    }
    findings.name_rival();
    return findings;
  }

 private:
  CoursePlan plan_;
  std::optional<LogStudy> log_;
  OdtsLearner::State state_;
  double loss_ = 0;
};

}  // namespace

std::unique_ptr<Course> odts_course(const CoursePlan& plan, std::optional<LogStudy> log) {
  return std::make_unique<OdtsCourse>(plan, std::move(log));
}

}  // namespace wattle::train
