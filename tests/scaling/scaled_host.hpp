#pragma once

#include <algorithm>
#include <string>

#include "agent/logic/scaling/factory.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {

/// Proposes whatever the test has put in `answer`.
class ScriptedScaling final : public agent::ScalingPolicy {
 public:
  explicit ScriptedScaling(const agent::Proposal& answer, bool shares_cores = true)
      : answer_(&answer), shares_cores_(shares_cores) {}
  [[nodiscard]] std::string_view name() const override { return "scripted"; }
  [[nodiscard]] bool shares_cores() const override { return shares_cores_; }
  [[nodiscard]] agent::Proposal propose(const agent::HostView& host) override {
    if (shares_cores_) return *answer_;
    agent::Proposal shown;
    for (const agent::ContainerView& container : host.containers) {
      if (number(container.attempt) < answer_->size())
        shown.push_back(answer_->at(number(container.attempt)));
    }
    return shown;
  }

 private:
  const agent::Proposal* answer_;
  bool shares_cores_;
};

inline std::unique_ptr<agent::ScalingPolicy> policy_named(std::string_view name) {
  return must(agent::scaling_factory(must(models::shipped_weights()))(name));
}

/// A scaler, and containers that use as much of their limit as their appetite asks. Container `i` is attempt
/// `i`.
struct ScaledHost {
  struct Container {
    Cores appetite;
    Cores limit;
    std::string reason;
    agent::Usage usage;
  };

  ScaledHost(Cores cores, std::unique_ptr<agent::ScalingPolicy> policy, Duration slot = 30s,
             agent::ScalerRules rules = {}, PowerCurve curve = {{136}, {100}, {100}, {48}})
      : scaler({.cores = cores, .memory = 64_GiB}, curve, slot, std::move(policy), rules) {}

  /// With no ceiling in the terms, there is none.
  void add(agent::ContainerTerms terms, Cores appetite = 1000_cores) {
    if (terms.ceiling == Cores{}) terms.ceiling = 1000_cores;
    terms.started = now;
    scaler.add(AttemptId{containers.size()}, terms, now);
    containers.push_back({.appetite = appetite, .limit = terms.request});
  }

  /// Lets time pass, and shows the scaler the counters.
  void run(Duration span) {
    now += span;
    for (std::size_t i = 0; i < containers.size(); ++i) {
      Container& one = containers[i];
      one.usage.cpu += std::min(one.appetite, one.limit) * span;
      one.usage.periods += span / 100ms;
      if (one.appetite > one.limit) one.usage.throttled_periods += span / 100ms;
      scaler.observe(AttemptId{i}, one.usage, now);
    }
  }

  std::vector<agent::Resize> decide() {
    std::vector<agent::Resize> resizes = scaler.decide(now);
    for (const agent::Resize& resize : resizes) {
      containers.at(number(resize.attempt)).limit = resize.limit;
      containers.at(number(resize.attempt)).reason = resize.reason;
    }
    return resizes;
  }

  void next_slot() {
    run(scaler.next_decision() - now);
    decide();
  }

  Container& operator[](std::size_t index) { return containers.at(index); }

  agent::Scaler scaler;
  std::vector<Container> containers;
  Time now{1000s};
};

}  // namespace wattle::test
