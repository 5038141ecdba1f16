#pragma once

#include "agent/logic/scaling/policy.hpp"
#include "sim/exec/policy_program.hpp"

namespace wattle::sim::exec {

/// Puts one host's decisions to a program, which serves all hosts and must outlive it. Once that has failed,
/// it leaves every limit as it is.
class OutsideScaling final : public agent::ScalingPolicy {
 public:
  OutsideScaling(PolicyProgram& program, HostId host) : program_(&program), host_(host) {}

  [[nodiscard]] std::string_view name() const override { return "exec"; }
  [[nodiscard]] agent::Proposal propose(const agent::HostView& host) override;

 private:
  PolicyProgram* program_;
  HostId host_;
};

}  // namespace wattle::sim::exec
