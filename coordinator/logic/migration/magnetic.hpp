#pragma once

#include <array>
#include <deque>
#include <optional>

#include "coordinator/logic/migration/round.hpp"

namespace wattle::coordinator {

/// Each host is an agent that decides whether to evacuate itself, and learns from the idle draw that its work
/// did not cover afterwards. The agents share one table, since each alone meets the choice too seldom.
class Magnetic final : public MigrationPolicy {
 public:
  void propose(const MigrationView& view, MovePlan& plan) override;
  [[nodiscard]] bool runs_every_slot() const override { return true; }

 private:
  static constexpr std::uint32_t most_percent = 60;  ///< A fuller host has no choice to make.
  static constexpr std::size_t load_levels = 4;

  struct Value {
    double mean = 0;  ///< Rewards are negative, so both actions get tried.
    std::uint32_t tries = 0;
  };
  struct Choice {
    Value keep;
    Value evacuate;
  };
  struct HostAgent {
    double waste = 0;  ///< Seconds on, each weighted by the share of its cores that nothing requested.
    std::optional<std::size_t> state;  ///< Of its latest decision.
    Time decided;
  };
  /// A decision whose reward is not yet known.
  struct Trial {
    HostId host{};
    std::size_t state = 0;
    bool evacuated = false;
    double move_cost = 0;
    double waste_before = 0;
    Time began;
  };

  HostAgent& agent_of(HostId host);
  void observe(const MigrationView& view, std::span<const Standing> hosts);
  void learn(const MigrationView& view);
  void decide(const MigrationView& view, Round& round, Standing& host);

  std::array<Choice, 2 * load_levels> table_;  ///< By the host's load, and whether the cluster's is rising.
  std::vector<HostAgent> agents_;              ///< Indexed by HostId.
  std::deque<Trial> trials_;                   ///< Oldest first.
  std::optional<Time> observed_;
  double usual_cores_ = 0;  ///< A moving mean of the cluster's requests.
  bool rising_ = false;
};

}  // namespace wattle::coordinator
