#pragma once

#include <optional>
#include <vector>

#include "coordinator/logic/placement/policy.hpp"
#include "sim/exec/policy_program.hpp"

namespace wattle::sim::exec {

/// Puts each unit to a program, which must outlive it. Once that has failed, it places nothing.
class OutsidePlacement final : public coordinator::PlacementPolicy {
 public:
  explicit OutsidePlacement(PolicyProgram& program) : program_(&program) {}

  coordinator::Proposal place(const coordinator::PlacementView& view, const coordinator::Unit& unit) override;

 private:
  /// The part of a host that changes in a run.
  struct Told {
    coordinator::Availability availability;
    Resources load;
    std::size_t tasks = 0;

    bool operator==(const Told&) const = default;
  };

  std::vector<const coordinator::Host*> changed_hosts(std::span<const coordinator::Host> hosts);
  void note_refusal(const coordinator::PlacementView& view, std::string_view why);

  PolicyProgram* program_;
  std::vector<std::optional<Told>> told_;  ///< Indexed by HostId.
  std::uint64_t idle_refusals_ = 0;        ///< In a row, with nothing running.
};

}  // namespace wattle::sim::exec
