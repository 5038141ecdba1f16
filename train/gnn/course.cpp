#include "train/gnn/course.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <set>

#include "train/episodes.hpp"
#include "train/gnn/fold.hpp"
#include "train/in_parallel.hpp"
#include "train/rounds.hpp"

namespace wattle::train {
namespace {

using models::PowerNetwork;

constexpr std::size_t most_tests = 5;
constexpr int updates_per_round = 50;

constexpr std::array model_names{"gnn",  "gnn_without_counters", "gnn_signature_only", "linear", "root",
                                 "curve"};
/// For each of those, the mean squared error over the square of the mean watts.
using Errors = std::array<double, model_names.size()>;

Errors errors_on(const Recording& recording, const Fold::Machine& machine, const PowerNetwork& network) {
  const std::array<models::NodeSet, 3> sensors{
      ~models::NodeSet(), ~models::NodeSet(1U << models::counters_node), models::signature_nodes};
  std::vector<models::PowerGraph> graphs;
  std::array<std::vector<Watts>, model_names.size()> predicted;
  Watts sum;
  for (const auto& [frame, power] : recording.frames) {
    graphs.push_back(models::graph_of(frame, machine.curve));
    predicted[sensors.size()].push_back(machine.linear.at(frame));
    predicted[sensors.size() + 1].push_back(machine.by_cycles.at(frame));
    predicted.back().push_back(graphs.back().expected);
    sum += power.mean;
  }
  for (std::size_t model = 0; model < sensors.size(); ++model) {
    for (models::PowerGraph& graph : graphs) graph.nodes &= sensors[model];
    for (const FramePower& power : network.predict(graphs)) predicted[model].push_back(power.mean);
  }
  Errors errors{};
  const auto frames = static_cast<double>(graphs.size());
  for (std::size_t model = 0; model < errors.size(); ++model)
    for (std::size_t i = 0; i < graphs.size(); ++i)
      errors[model] += std::pow((predicted[model][i] - recording.frames[i].power.mean) / sum, 2) * frames;
  return errors;
}

Findings::Entrant summed_up(std::string name, const std::vector<Errors>& recordings) {
  Findings::Entrant entrant{std::move(name)};
  for (std::size_t model = 0; model < model_names.size(); ++model) {
    double sum = 0;
    for (const Errors& errors : recordings) sum += errors[model];
    entrant.figures.push_back(
        {model_names[model], 100 * std::sqrt(sum / static_cast<double>(recordings.size()))});
  }
  return entrant;
}

class GnnCourse final : public Course {
 public:
  GnnCourse(const CoursePlan& plan, std::vector<Recording> recordings, const std::set<std::string>& workloads)
      : plan_(plan), recordings_(std::move(recordings)) {
    const std::size_t tests = std::min(most_tests, workloads.size());
    for (const std::string& workload : workloads)
      fold_without_.emplace(workload, fold_without_.size() % tests);
    for (std::size_t fold = 0; fold <= tests; ++fold) {
      std::vector<const Recording*> kept;
      for (const Recording& recording : recordings_)
        if (fold_without_[recording.workload] != fold) kept.push_back(&recording);
      folds_.emplace_back(kept, random_for(Purpose::initial_weights, plan.seed));
    }
  }

  Result<> train(int round) override {
    std::vector<double> losses(folds_.size());
    in_parallel(folds_.size(), [&](std::size_t fold) {
      Random random = random_for(Purpose::training, plan_.seed, round);
      for (int update = 1; update <= updates_per_round; ++update)
        losses[fold] += folds_[fold].learn(random, plan_.rate_in(round), round * updates_per_round + update);
    });
    loss_ = 0;
    for (const double sum : losses) loss_ += sum / updates_per_round / static_cast<double>(losses.size());
    return check_loss(loss_);
  }

  [[nodiscard]] std::string status() const override { return fmt::format("loss {:.4f}", loss_); }

  std::map<std::string, Parameters*> state() override {
    std::map<std::string, Parameters*> all;
    for (std::size_t fold = 0; fold < folds_.size(); ++fold) {
      all[fmt::format("{}.online", fold)] = &folds_[fold].parameters;
      all[fmt::format("{}.adam_mean", fold)] = &folds_[fold].optimiser.mean;
      all[fmt::format("{}.adam_square", fold)] = &folds_[fold].optimiser.square;
    }
    return all;
  }

  [[nodiscard]] std::string result(const std::string& flags) const override {
    return PowerNetwork::save(folds_.back().parameters, folds_.back().experience(), {{"flags", flags}});
  }

  [[nodiscard]] Result<Findings> test() const override {
    std::map<std::string, std::vector<Errors>> by_machine;
    std::vector<Errors> all;
    for (const Recording& recording : recordings_) {
      const Fold& fold = folds_[fold_without_.at(recording.workload)];
      if (const Fold::Machine* machine = fold.machine(recording.machine)) {
        all.push_back(errors_on(recording, *machine, PowerNetwork(fold.parameters, fold.experience())));
        by_machine[recording.machine].push_back(all.back());
      }
    }
    if (all.empty())
      return fail("the network is written, but cannot be tested", "no machine has workloads in two folds",
                  "record more workloads on one machine");
    Findings findings{"RMSE on workloads that were left out, in percent of their mean watts",
                      {summed_up("all", all)}};
    for (const auto& [machine, errors] : by_machine)
      if (by_machine.size() > 1) findings.entrants.push_back(summed_up("on " + machine, errors));
    const auto& figures = findings.entrants[0].figures;
    if (figures.back().value <= figures.front().value) findings.rival = "the curve alone";
    return findings;
  }

 private:
  CoursePlan plan_;
  std::vector<Recording> recordings_;
  std::map<std::string, std::size_t> fold_without_;
  std::deque<Fold> folds_;  ///< The last leaves nothing out.
  double loss_ = 0;
};

}  // namespace

Result<std::unique_ptr<Course>> gnn_course(const CoursePlan& plan, Recordings recordings) {
  std::set<std::string> workloads;
  for (const Recording& recording : recordings.all) workloads.insert(recording.workload);
  if (workloads.size() < 2)
    return fail("the frames are all of one workload", "none could be left out for the test",
                "record at least two, as wattle profile does");
  return std::make_unique<GnnCourse>(plan, std::move(recordings.all), workloads);
}

}  // namespace wattle::train
