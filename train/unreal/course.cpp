#include "train/unreal/course.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/floats.hpp"
#include "models/library.hpp"
#include "train/episodes.hpp"
#include "train/in_parallel.hpp"
#include "train/rounds.hpp"
#include "train/unreal/logged_groups.hpp"
#include "train/unreal/rollout.hpp"

namespace wattle::train {
namespace {

using models::UnrealNetwork;

constexpr std::size_t workers = 4;
constexpr std::size_t rollouts_per_episode = 30;
constexpr std::size_t replay_rollouts = 100;
constexpr double auxiliary_weight = 0.5;
constexpr std::size_t test_worlds = 40;
constexpr std::size_t test_groups = 200;

using Policy = std::function<std::size_t(const GroupWorld&)>;

Policy least_by(const std::function<double(const GroupWorld&, std::size_t)>& cost) {
  return [cost](const GroupWorld& world) {
    std::array<double, GroupWorld::hosts> costs{};
    for (std::size_t host = 0; host < costs.size(); ++host)
      costs[host] = world.choices().fits[host] > 0 ? cost(world, host) : INFINITY;
    return static_cast<std::size_t>(std::ranges::min_element(costs) - costs.begin());
  };
}

Policy by_network(const UnrealNetwork& network) {
  return [&network](const GroupWorld& world) { return choose_host(network, world.choices(), nullptr); };
}

Findings::Entrant try_out(std::string name, const Arrivals& arrivals, const Policy& policy) {
  std::vector<double> objectives;
  double rejected = 0;
  for (std::size_t index = 0; index < test_worlds; ++index) {
    GroupWorld world(arrivals, random_for(Purpose::evaluation, 0, index));
    while (world.totals().groups < test_groups) world.place(policy(world));
    const auto groups = static_cast<double>(world.totals().groups);
    objectives.push_back(world.totals().objective / groups);
    rejected += static_cast<double>(world.totals().rejected) / groups / test_worlds;
  }
  return {std::move(name),
          {Findings::mean_of("objective", std::move(objectives)), {"rejected_percent", 100 * rejected}}};
}

class UnrealCourse final : public Course {
 public:
  UnrealCourse(const CoursePlan& plan, AuxiliaryWeights weights, const std::optional<LogStudy>& log)
      : plan_(plan),
        weights_(weights),
        training_(log ? logged_groups(log->earlier(), log->fleet) : Arrivals::published()),
        test_(log ? logged_groups(log->later(), log->fleet) : Arrivals::published()),
        on_log_(log) {
    Random random = random_for(Purpose::initial_weights, plan.seed);
    parameters_ = random_parameters(UnrealNetwork::layout(), random);
    optimiser_ = {zeros_like(parameters_), zeros_like(parameters_)};
    replay_["rollouts"] = models::tensor_of(std::vector<Rollout>(replay_rollouts));
  }

  // Workers act and find their gradients at the same time, each from weights that the others have changed by
  // the time that it updates them, as in A3C. Only the order of the updates is fixed, so that a seed is.
  Result<> train(int round) override {
    struct Worker {
      GroupWorld world;
      Random random;
      Random replay_random;
      Rollout rollout;
      Lesson lesson;
    };
    std::vector<Worker> crew;
    for (std::size_t index = round * workers; crew.size() < workers; ++index)
      crew.push_back({GroupWorld(training_, random_for(Purpose::training, plan_.seed, index)),
                      random_for(Purpose::exploration, plan_.seed, index),
                      random_for(Purpose::replay, plan_.seed, index)});
    std::vector<Rollout> replay = *models::records_in<Rollout>(replay_["rollouts"]);

    for (std::size_t done = round * rollouts_per_episode * workers, turn = 0; turn < rollouts_per_episode;
         ++turn) {
      const UnrealNetwork network(parameters_);
      in_parallel(workers, [&](std::size_t index) {
        Worker& worker = crew[index];
        worker.rollout = roll_out(worker.world, network, worker.random);
        const Rollout& replayed =
            done == 0 ? worker.rollout : replay[worker.replay_random.below(std::min(done, replay_rollouts))];
        worker.lesson = learn_from(worker.rollout, replayed, parameters_, weights_);
      });
      for (const Worker& worker : crew) {
        if (auto finite = check_loss(worker.lesson.loss); !finite) return finite;
        replay[done++ % replay_rollouts] = worker.rollout;
        optimiser_.update(parameters_, worker.lesson.gradients, plan_.rate_in(round), static_cast<int>(done));
      }
    }
    replay_["rollouts"] = models::tensor_of(replay);
    objective_ = 0;
    for (const Worker& worker : crew)
      objective_ +=
          worker.world.totals().objective / static_cast<double>(worker.world.totals().groups * workers);
    return {};
  }

  [[nodiscard]] std::string status() const override { return fmt::format("objective {:.1f}", objective_); }

  std::map<std::string, Parameters*> state() override {
    return {{"online", &parameters_},
            {"adam_mean", &optimiser_.mean},
            {"adam_square", &optimiser_.square},
            {"replay", &replay_}};
  }

  [[nodiscard]] std::string result(const std::string& flags) const override {
    return write_safetensors({.metadata = {{"flags", flags}}, .tensors = parameters_},
                             models::unreal_weights);
  }

  [[nodiscard]] Result<Findings> test() const override {
    Random random = random_for(Purpose::evaluation, plan_.seed, test_worlds);
    Findings findings{fmt::format("Cost plus delay of a group, {}",
                                  on_log_ ? "for the log's later jobs" : "on hosts that training never saw"),
                      {try_out("new", test_, by_network(UnrealNetwork(parameters_))),
                       try_out("greedy", test_, least_by(&GroupWorld::price_of)),
                       try_out("random", test_,
                               least_by([&](const GroupWorld&, std::size_t) { return random.uniform(); }))}};
    if (on_log_)
      findings.entrants.push_back(try_out("shipped", test_, by_network(models::Library().unreal())));
    findings.name_rival();
    return findings;
  }

 private:
  CoursePlan plan_;
  AuxiliaryWeights weights_;
  Arrivals training_;
  Arrivals test_;
  bool on_log_;
  Parameters parameters_;
  Adam optimiser_;
  Parameters replay_;
  double objective_ = 0;
};

}  // namespace

std::unique_ptr<Course> unreal_course(const CoursePlan& plan, std::string_view heads,
                                      const std::optional<LogStudy>& log) {
  const auto weight_of = [&](std::string_view head) {
    return heads == "both" || heads == head ? auxiliary_weight : 0;
  };
  return std::make_unique<UnrealCourse>(plan, AuxiliaryWeights{weight_of("variance"), weight_of("fragments")},
                                        log);
}

}  // namespace wattle::train
