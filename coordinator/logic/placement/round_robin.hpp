#pragma once

#include "coordinator/logic/placement/scored.hpp"

namespace wattle::coordinator {

/// The next host with room after the one chosen last.
class RoundRobinPlacement final : public PlacementPolicy {
 public:
  Proposal place(const PlacementView& view, const Unit& unit) override {
    const auto turns_away = [&](const Candidate& candidate) {
      const std::size_t index = number(candidate.host.id());
      return static_cast<double>(index < next_ ? index + view.hosts.size() : index);
    };
    Proposal proposal = place_by_score(view, unit, by_score("it is this host's turn"), turns_away);
    if (!proposal.hosts.empty()) next_ = number(proposal.hosts.back()) + std::size_t{1};
    return proposal;
  }

 private:
  std::size_t next_ = 0;
};

}  // namespace wattle::coordinator
