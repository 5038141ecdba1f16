#include "train/evolved/course.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "models/library.hpp"
#include "train/episodes.hpp"
#include "train/evolved/breeding.hpp"
#include "train/evolved/instances.hpp"
#include "train/in_parallel.hpp"

namespace wattle::train {
namespace {

using models::Formula;
using models::Term;
using models::Terms;

constexpr std::size_t population_size = 1024;
constexpr std::size_t most_remembered_costs = 200'000;

/// The same instances for every seed, so that the runs of many seeds can be compared on them.
Instances generated(Purpose purpose, std::string_view shape) {
  constexpr double mean_request = 250;
  constexpr double cpu = 3300;
  const double memory = shape == "balanced" ? cpu : 4000;
  return {random_for(purpose, 0), [&](Random& random) {
            const auto share = [&](double host) {
              return std::min(random.exponential(mean_request) / host, 1.0);
            };
            return Demand{static_cast<float>(share(cpu)), static_cast<float>(share(memory))};
          }};
}

Instances drawn(Purpose purpose, std::span<const sim::WorkloadJob> jobs, const sim::Fleet& fleet) {
  return {random_for(purpose, 0), [&](Random& random) {
            const std::vector<sim::WorkloadTask>& tasks = jobs[random.below(jobs.size())].tasks;
            return demand_of(tasks[random.below(tasks.size())], fleet);
          }};
}

double mean_of(const Instances::Energies& energies) {
  return std::accumulate(energies.begin(), energies.end(), 0.0) / Instances::count;
}

models::Tensor as_tensor(const Population& population) {
  models::Tensor tensor{{population_size, most_genes}, std::vector<float>(population_size * most_genes)};
  for (std::size_t tree = 0; tree < population_size; ++tree)
    std::ranges::transform(population[tree], &tensor.values[tree * most_genes], &Term::kind);
  return tensor;
}

/// Any values give whole trees.
Population as_population(const models::Tensor& tensor) {
  Population population(population_size);
  for (std::size_t tree = 0; tree < population_size; ++tree) {
    Terms& terms = population[tree];
    for (std::size_t wanted = 1; wanted > 0; wanted = terms.back().is_operator() ? wanted + 1 : wanted - 1) {
      const float least = terms.size() + wanted + 2 > most_genes ? Term::operators : 0;
      const float kind =
          std::clamp<float>(tensor.values[tree * most_genes + terms.size()], least, Term::balance);
      terms.push_back({static_cast<Term::Kind>(kind)});
    }
  }
  return population;
}

class EvolvedCourse final : public Course {
 public:
  EvolvedCourse(const CoursePlan& plan, Instances training, Instances test, bool on_log)
      : plan_(plan), training_(std::move(training)), test_(std::move(test)), on_log_(on_log) {
    Random random = random_for(Purpose::initial_weights, plan.seed);
    state_["population"] = as_tensor(first_generation(population_size, random));
  }

  Result<> train(int round) override {
    const Population parents = as_population(state_["population"]);
    const std::vector<double> costs = costs_of(parents);
    least_cost_ = std::ranges::min(costs);
    Random random = random_for(Purpose::exploration, plan_.seed, round);
    state_["population"] = as_tensor(next_generation(parents, costs, random));
    return {};
  }

  [[nodiscard]] std::string status() const override { return fmt::format("energy {:.4f}", least_cost_); }
  std::map<std::string, Parameters*> state() override { return {{"population", &state_}}; }

  [[nodiscard]] std::string result(const std::string& flags) const override {
    return best().save(
        {"Made by wattle-train " + flags,
         "Of the hosts with room, the one with the highest score gets the work. You may edit this.",
         "The names are cpu, memory, free_cpu, free_memory and balance; x / 0 is 1."});
  }

  [[nodiscard]] Result<Findings> test() const override {
    const auto rule = [](std::string_view text) { return *Formula::load(text).value(); };
    Random random = random_for(Purpose::evaluation, plan_.seed, 1);
    std::vector<float> dice;
    std::vector<std::pair<const char*, Instances::Energies>> entrants{
        {"new", test_.energies(best())},
        {"sub",
         test_.energies(rule(
             "-((free_cpu - cpu) - (free_memory - memory)) * ((free_cpu - cpu) - (free_memory - memory))"))},
        {"sum", test_.energies(rule("-(free_cpu + free_memory)"))},
        {"random", test_.energies([&](const Formula::Leaves&, std::size_t count) {
           dice.resize(count);
           for (float& score : dice) score = static_cast<float>(random.uniform());
           return dice.data();
         })}};
    if (on_log_) entrants.emplace_back("shipped", test_.energies(models::Library().evolved()));

    Findings findings{fmt::format("Mean power in peaks of one host, on {} instances {}", Instances::count,
                                  on_log_ ? "from the log's later jobs" : "that training never saw"),
                      {},
                      best().text()};
    for (const auto& [name, energies] : entrants) {
      double beaten = 0;
      for (std::size_t i = 0; i < Instances::count; ++i)
        beaten += entrants[0].second[i] < energies[i] ? 1 : 0;
      findings.entrants.push_back(
          {name,
           {Findings::mean_of("energy", {energies.begin(), energies.end()}), {"beaten_by_new", beaten}}});
    }
    return findings;
  }

 private:
  [[nodiscard]] Formula best() const {
    return Formula{as_population(state_.at("population")).front()}.simplified();
  }

  /// Many trees come back, or differ only in terms that cancel.
  std::vector<double> costs_of(const Population& population) {
    if (known_.size() > most_remembered_costs) known_.clear();
    std::vector<const double*> places;
    std::vector<std::pair<const Terms, double>*> unknown;
    for (const Terms& tree : population) {
      const auto [entry, is_new] = known_.try_emplace(Formula{tree}.simplified().terms);
      if (is_new) unknown.push_back(&*entry);
      places.push_back(&entry->second);
    }
    in_parallel(unknown.size(), [&](std::size_t index) {
      unknown[index]->second = mean_of(training_.energies(Formula{unknown[index]->first}));
    });
    std::vector<double> costs(places.size());
    std::ranges::transform(places, costs.begin(), [](const double* place) { return *place; });
    return costs;
  }

  CoursePlan plan_;
  Instances training_;
  Instances test_;
  bool on_log_;
  Parameters state_;
  std::map<Terms, double> known_;
  double least_cost_ = 0;
};

}  // namespace

std::unique_ptr<Course> evolved_course(const CoursePlan& plan, std::string_view shape,
                                       const std::optional<LogStudy>& log) {
  if (log)
    return std::make_unique<EvolvedCourse>(plan, drawn(Purpose::training, log->earlier(), log->fleet),
                                           drawn(Purpose::evaluation, log->later(), log->fleet), true);
  return std::make_unique<EvolvedCourse>(plan, generated(Purpose::training, shape),
                                         generated(Purpose::evaluation, shape), false);
}

}  // namespace wattle::train
