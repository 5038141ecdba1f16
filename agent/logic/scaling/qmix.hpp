#pragma once

#include <functional>
#include <span>

#include "agent/logic/scaling/policy.hpp"
#include "models/agent_network.hpp"

namespace wattle::agent {

/// Each batch container is an agent that claims cores, by the greatest Q value of the shared network.
class Qmix final : public ScalingPolicy {
 public:
  /// Sees the agents and their observations, and may change the actions chosen. A trainer explores with it.
  using Explorer = std::function<void(const HostView& agents, std::span<const float> observations,
                                      std::span<int> actions)>;

  explicit Qmix(models::Weights weights, Explorer explorer = {})
      : weights_(std::move(weights)), explorer_(std::move(explorer)) {}

  [[nodiscard]] std::string_view name() const override { return "qmix"; }
  [[nodiscard]] Proposal propose(const HostView& host) override;

 private:
  /// A row of each for every agent.
  struct Memory {
    std::vector<AttemptId> attempts;
    std::vector<int> actions;  ///< The last.
    std::vector<float> states;
  };

  /// Empty if the network gave a value that is not finite, and then all is forgotten.
  Proposal settled_claims(const HostView& agents);
  /// Gives the memory the rows of these agents, and forgets those that have gone.
  void recall(const HostView& agents);

  models::Weights weights_;
  Explorer explorer_;
  Memory memory_;
};

}  // namespace wattle::agent
