#include "agent/logic/scaling/water_fill.hpp"

#include <algorithm>

namespace wattle::agent {

// Share without regard to bounds, pin those on the side that is overstepped by more, and share the rest
// again. No pin has to be undone (Bitran and Hax, 1981), so a few passes give the exact answer.
void fill_in_proportion(double cores, std::vector<Claim>& claims, Proposal& shares) {
  while (!claims.empty()) {
    double weight = 0;
    for (const Claim& claim : claims) weight += claim.weight;
    const double level = cores / weight;
    double overstep = 0;
    for (const Claim& claim : claims) {
      const double wanted = claim.weight * level;
      shares[claim.index] = std::clamp(wanted, claim.least, claim.most);
      overstep += shares[claim.index] - wanted;
    }
    const auto is_pinned = [&](const Claim& claim) {
      const double wanted = claim.weight * level;
      const bool pinned = overstep > 0 ? wanted < claim.least : wanted > claim.most;
      if (pinned) cores -= shares[claim.index];
      return pinned;
    };
    if (overstep == 0 || std::erase_if(claims, is_pinned) == 0) return;
  }
}

Proposal WaterFill::propose(const HostView& host) {
  // Less than this is no work, and dividing by it could overflow.
  constexpr double least_work = 1e-9;
  Proposal shares(host.containers.size());
  double cores = core_count(host.capacity.cores);
  claims_.clear();
  for (std::size_t i = 0; i < shares.size(); ++i) {
    const ContainerView& container = host.containers[i];
    const double request = core_count(container.request);
    if (container.service || container.work_left.value < least_work) {
      cores -= shares[i] = request;
    } else {
      claims_.push_back({i, container.work_left.value, request, core_count(container.usable)});
    }
  }
  fill_in_proportion(cores, claims_, shares);
  return shares;
}

}  // namespace wattle::agent
