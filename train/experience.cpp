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
    last_started_ = std::max(last_started_, number(attempts_.back()));
    stays_on_ = machine_->runs_services() || last_started_ + 1 < episode_->tasks.size();
    usual_loss_ = stays_on_ ? loss_without_scaling(*machine_) : Watts{};
    outlook_ = outlook();
  }

  void close_step() {
    if (attempts_.empty()) return;
    const double slots = to_seconds(machine_->now() - opened_) / to_seconds(episode_->slot);
    if (reward_ == Reward::shaped) {
      const Joules waste = outlook() - outlook_ - usual_loss_ * (machine_->now() - opened_);
      const double regret = waste / (episode_->curve.at(1, 1) * episode_->slot);
      const double lateness = lateness_weight * slots * share_behind(*episode_, *machine_);
      const bool goes_on = std::ranges::any_of(
          attempts_, [&](AttemptId id) { return machine_->processes().find(id) != nullptr; });
      // Nothing is decided while no container can grow. Such a step must not drown out the others.
      note(-reward_scale * (regret + lateness) / std::max(slots, 1.0),
           goes_on ? std::pow(shaped_discount_per_slot, slots) : 0);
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
  /// The energy so far plus that of the rest. It rises by what a decision wastes. Ending early lets a host go
  /// off only if nothing else keeps it on; otherwise it makes room for other work.
  [[nodiscard]] Joules outlook() const {
    return machine_->working_energy() + (stays_on_ ? worth_of_work_left(*machine_, attempts_)
                                                   : ideal_energy_to_finish(*episode_, *machine_, attempts_));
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
  std::uint64_t last_started_ = 0;
  bool stays_on_ = false;  ///< For later work or a service.
  Watts usual_loss_;       ///< No action changes it, so leaving it out makes the rewards less noisy.
};

/// Keeps all at their requests until `from`, so that an episode can begin with tasks of mixed ages.
class AfterWarmUp final : public agent::ScalingPolicy {
 public:
  AfterWarmUp(Time from, agent::Qmix policy) : from_(from), policy_(std::move(policy)) {}

  [[nodiscard]] std::string_view name() const override { return policy_.name(); }
  [[nodiscard]] agent::Proposal propose(const agent::HostView& host) override {
    return host.now < from_ ? agent::Proposal(host.containers.size()) : policy_.propose(host);
  }

 private:
  Time from_;
  agent::Qmix policy_;
};

Time end_of_warm_up(const sim::Episode& episode, Random& random) {
  const sim::EpisodeTask& task = episode.tasks[random.below(episode.tasks.size())];
  if (task.is_service() || random.chance(0.25)) return {};
  return task.arrival + from_seconds(to_seconds(task.program.runtime) * random.uniform());
}

Experience play(const sim::Episode& episode, Time from, models::Weights weights, Reward reward,
                double epsilon, Random& random) {
  sim::Machine machine(episode.capacity, {episode.curve});
  Recorder recorder(episode, machine, reward);
  const auto explorer = [&](const agent::HostView& host, std::span<const float> seen,
                            std::span<int> actions) {
    for (int& action : actions)
      if (random.chance(epsilon)) action = static_cast<int>(random.below(models::AgentNetwork::actions));
    recorder.open_step(host, seen, actions);
  };
  const sim::EpisodeResult result =
      run_episode(episode, std::make_unique<AfterWarmUp>(from, agent::Qmix(std::move(weights), explorer)),
                  machine, [&] { return recorder.wants_more(); });
  if (recorder.wants_more()) recorder.close_step();

  Experience experience = recorder.take();
  if (reward == Reward::published) {
    const sim::EpisodeResult unscaled = run_episode(episode, std::make_unique<agent::NoScaling>());
    experience.rewards.back() = static_cast<float>(reward_scale * published_reward(result, unscaled));
    experience.discounts.back() = 0;
  }
  return experience;
}

}  // namespace

Experience explore(const sim::Episode& episode, const models::Weights& weights, Reward reward, double epsilon,
                   Random& random) {
  if (reward == Reward::shaped) {
    Experience later = play(episode, end_of_warm_up(episode, random), weights, reward, epsilon, random);
    if (!later.rewards.empty()) return later;
  }
  return play(episode, {}, weights, reward, epsilon, random);
}

}  // namespace wattle::train
