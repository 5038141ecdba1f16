#pragma once

#include <array>
#include <memory>

#include "agent/logic/scaling/policy.hpp"
#include "core/random.hpp"

namespace wattle::agent {

/// Shares spare cores evenly until the limits add up to 80% of the host.
class Threshold final : public ScalingPolicy {
 public:
  [[nodiscard]] std::string_view name() const override { return "threshold"; }
  [[nodiscard]] Proposal propose(const HostView& host) override;
};

/// One host's tabular Q-learning of the utilisation to fill it to. The state is its requested share.
class ThresholdTable {
 public:
  static constexpr std::array levels{0.6, 0.7, 0.8, 0.9, 1.0};
  static constexpr std::size_t states = 5;

  struct Step {
    std::size_t state = 0;
    std::size_t level = 0;
  };

  explicit ThresholdTable(std::uint64_t seed) : random_({seed}) {}

  Step choose(std::size_t state);
  void learn(Step step, double reward, std::size_t next_state);

 private:
  struct Row {
    std::array<double, levels.size()> values{};  ///< Rewards are negative, so each level gets tried.
    std::array<std::uint32_t, levels.size()> tries{};
    std::uint32_t visits = 0;
  };

  std::array<Row, states> rows_;
  Random random_;
};

/// `Threshold`, with a utilisation that it picks each slot, and learns from the energy per core-second.
class QThreshold final : public ScalingPolicy {
 public:
  explicit QThreshold(std::shared_ptr<ThresholdTable> table) : table_(std::move(table)) {}

  [[nodiscard]] std::string_view name() const override { return "q-threshold"; }
  [[nodiscard]] Proposal propose(const HostView& host) override;

 private:
  std::shared_ptr<ThresholdTable> table_;
  std::optional<ThresholdTable::Step> step_;
  Time step_began_;
};

}  // namespace wattle::agent
