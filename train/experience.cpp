#include "train/experience.hpp"

#include <algorithm>
#include <cmath>

#include "agent/logic/scaling/none.hpp"
#include "agent/logic/scaling/qmix.hpp"
#include "train/reward.hpp"

namespace wattle::train {
namespace {

/// An update takes time in proportion to the longest episode of its batch. A shaped reward needs no ending.
constexpr std::size_t most_shaped_steps = 20;
/// The shaped reward prices an action's lasting effect at once, so little is left to carry back.
constexpr double shaped_discount_per_slot = 0.6;
constexpr double published_discount_per_slot = 0.99;
/// A slot with every container behind its deadline costs as much as this share of a slot at peak power.
constexpr double lateness_weight = 0.1;
/// Brings a typical shaped return near 1, where the networks start.
constexpr double reward_scale = 4;

/// Writes down each decision and what came of it.
class Recorder {
 public:
  Recorder(const sim::Episode& episode, const sim::Machine& machine, Reward reward)
      : episode_(&episode), machine_(&machine), reward_(reward) {}

  void open_step(const agent::HostView& host, std::span<const float> observations,
                 std::span<const int> actions) {
    close_step();
    for (std::size_t i = 0; i < actions.size(); ++i) {
      attempts_.push_back(host.containers[i].attempt);
      experience_.containers.push_back(static_cast<float>(number(attempts_.back())));
      experience_.actions.push_back(static_cast<float>(actions[i]));
    }
    experience_.observations.insert(experience_.observations.end(), observations.begin(), observations.end());
    experience_.row_counts.push_back(static_cast<float>(actions.size()));
    opened_ = machine_->now();
    outlook_ = outlook();
  }

  void close_step() {
    if (attempts_.empty()) return;
    const double slots = to_seconds(machine_->now() - opened_) / to_seconds(episode_->slot);
    if (reward_ == Reward::shaped) {
      const double regret = (outlook() - outlook_) / (episode_->curve.at(1, 1) * episode_->slot);
      const double lateness = lateness_weight * slots * share_behind(*episode_, *machine_);
      const bool goes_on = std::ranges::any_of(
          attempts_, [&](AttemptId id) { return machine_->processes().find(id) != nullptr; });
      note(-reward_scale * (regret + lateness), goes_on ? std::pow(shaped_discount_per_slot, slots) : 0);
    } else {
      note(0, std::pow(published_discount_per_slot, std::min(slots, 1.0)));
    }
    attempts_.clear();
  }

  [[nodiscard]] bool wants_more() const {
    return reward_ == Reward::published || experience_.row_counts.size() < most_shaped_steps;
  }
  Experience take() { return std::move(experience_); }

 private:
  /// The energy so far plus the ideal for the rest. It rises by what a decision wastes.
  [[nodiscard]] Joules outlook() const {
    return machine_->working_energy() + ideal_energy_to_finish(*episode_, *machine_, attempts_);
  }
  void note(double reward, double discount) {
    experience_.rewards.push_back(static_cast<float>(reward));
    experience_.discounts.push_back(static_cast<float>(discount));
  }

  const sim::Episode* episode_;
  const sim::Machine* machine_;
  Reward reward_;
  Experience experience_;
  std::vector<AttemptId> attempts_;  ///< Of the open step.
  Time opened_;
  Joules outlook_;
};

}  // namespace

Experience explore(const sim::Episode& episode, models::Weights weights, Reward reward, double epsilon,
                   Random& random) {
  sim::Machine machine(episode.capacity, {episode.curve});
  Recorder recorder(episode, machine, reward);
  const auto explorer = [&](const agent::HostView& host, std::span<const float> seen,
                            std::span<int> actions) {
    for (int& action : actions)
      if (random.chance(epsilon)) action = static_cast<int>(random.below(models::AgentNetwork::actions));
    recorder.open_step(host, seen, actions);
  };
  const sim::EpisodeResult result =
      run_episode(episode, std::make_unique<agent::Qmix>(std::move(weights), explorer), machine,
                  [&] { return recorder.wants_more(); });
  if (machine.processes().empty()) recorder.close_step();

  Experience experience = recorder.take();
  if (reward == Reward::published) {
    const sim::EpisodeResult unscaled = run_episode(episode, std::make_unique<agent::NoScaling>());
    experience.rewards.back() = static_cast<float>(reward_scale * published_reward(result, unscaled));
    experience.discounts.back() = 0;
  }
  return experience;
}

}  // namespace wattle::train
