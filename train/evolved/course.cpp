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
/// Rules differ by less than instances do, so the last generation is judged on so many sets of them.
constexpr int sets_for_the_winner = 8;

using Draw = std::function<Demand(Random&)>;

Draw exponential_requests(std::string_view shape) {
  constexpr double mean_request = 250;
  constexpr double cpu = 3300;
  return [memory = shape == "balanced" ? cpu : 4000](Random& random) {
    const auto share = [&](double host) { return std::min(random.exponential(mean_request) / host, 1.0); };
    return Demand{static_cast<float>(share(cpu)), static_cast<float>(share(memory))};
  };
}

Draw requests_of(std::span<const sim::WorkloadJob> jobs, const sim::Fleet& fleet) {
  std::vector<Demand> demands;
  for (const sim::WorkloadJob& job : jobs)
    for (const sim::WorkloadTask& task : job.tasks) demands.push_back(demand_of(task, fleet));
  return [demands = std::move(demands)](Random& random) { return demands[random.below(demands.size())]; };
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

/// Many trees are the same, or differ only in terms that cancel, and those are played once.
std::vector<double> costs_of(const Population& population, std::span<const Instances> sets) {
  std::map<Terms, double> known;
  std::vector<const double*> places;
  std::vector<std::pair<const Terms, double>*> distinct;
  for (const Terms& tree : population) {
    const auto [entry, is_new] = known.try_emplace(Formula{tree}.simplified().terms);
    if (is_new) distinct.push_back(&*entry);
    places.push_back(&entry->second);
  }
  in_parallel(distinct.size(), [&](std::size_t index) {
    auto& [terms, cost] = *distinct[index];
    for (const Instances& set : sets)
      cost += mean_of(set.energies(Formula{terms})) / static_cast<double>(sets.size());
  });
  std::vector<double> costs(places.size());
  std::ranges::transform(places, costs.begin(), [](const double* place) { return *place; });
  return costs;
}

class EvolvedCourse final : public Course {
 public:
  // The test is the same for every seed, so that many runs can be compared on it.
  EvolvedCourse(const CoursePlan& plan, Draw training, const Draw& test, bool on_log)
      : plan_(plan),
        training_(std::move(training)),
        test_(random_for(Purpose::evaluation, 0), test),
        on_log_(on_log) {
    Random random = random_for(Purpose::initial_weights, plan.seed);
    state_["population"] = as_tensor(first_generation(population_size, random));
  }

  Result<> train(int round) override {
    const Population parents = as_population(state_["population"]);
    // On a fixed set, rules come to fit its chance.
    std::vector<Instances> sets;
    while (std::ssize(sets) < (round + 1 == plan_.rounds ? sets_for_the_winner : 1))
      sets.emplace_back(random_for(Purpose::training, plan_.seed, round + sets.size()), training_);
    const std::vector<double> costs = costs_of(parents, sets);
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

    Findings findings{
        .title =
            fmt::format("Energy for each placement, in peaks of one host, on {} instances {}",
                        Instances::count, on_log_ ? "from the log's later jobs" : "that training never saw"),
        .formula = best().text()};
    for (const auto& [name, energies] : entrants) {
      double beaten = 0;
      for (std::size_t i = 0; i < Instances::count; ++i)
        beaten += entrants[0].second[i] < energies[i] ? 1 : 0;
      findings.entrants.push_back(
          {name,
           {Findings::mean_of("energy", {energies.begin(), energies.end()}), {"beaten_by_new", beaten}}});
    }
    findings.name_rival();
    return findings;
  }

 private:
  [[nodiscard]] Formula best() const {
    return Formula{as_population(state_.at("population")).front()}.simplified();
  }

  CoursePlan plan_;
  Draw training_;
  Instances test_;
  bool on_log_;
  Parameters state_;
  double least_cost_ = 0;
};

}  // namespace

std::unique_ptr<Course> evolved_course(const CoursePlan& plan, std::string_view shape,
                                       const std::optional<LogStudy>& log) {
  if (log)
    return std::make_unique<EvolvedCourse>(plan, requests_of(log->earlier(), log->fleet),
                                           requests_of(log->later(), log->fleet), true);
  return std::make_unique<EvolvedCourse>(plan, exponential_requests(shape), exponential_requests(shape),
                                         false);
}

}  // namespace wattle::train
