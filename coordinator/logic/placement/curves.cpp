#include "coordinator/logic/placement/curves.hpp"

#include <algorithm>
#include <cmath>

namespace wattle::coordinator {
namespace {

// A curve may be flat in places, and a logarithm needs more than nothing.
constexpr Watts least_added{0.001};

bool has_fit(const HostFacts& facts, EnergyScope scope) {
  return facts.fitted && facts.fitted->scope == scope;
}

}  // namespace

const PowerCurve& curve_of(const HostFacts& facts, EnergyScope scope) {
  return has_fit(facts, scope) ? facts.fitted->curve : facts.curve;
}

const PowerCurve& whole_host_curve(const HostFacts& facts) { return curve_of(facts, EnergyScope::host); }

std::optional<EnergyScope> comparable_scope(std::span<const Host> hosts) {
  bool all_cpu = true;
  for (const Host& host : hosts) {
    if (host.availability() == Availability::closed) continue;
    if (has_fit(*host.record.facts, EnergyScope::host)) return EnergyScope::host;
    all_cpu = all_cpu && has_fit(*host.record.facts, EnergyScope::cpu);
  }
  return all_cpu ? std::optional(EnergyScope::cpu) : std::nullopt;
}

double power_score(const HostFacts& facts, EnergyScope scope, const Resources& need, const Resources& load) {
  const PowerCurve& curve = curve_of(facts, scope);
  const auto draw = [&](const Resources& used) {
    if (used.cores <= Cores{}) return Watts{};
    return curve.at(used.cores / facts.capacity.cores, used.memory / facts.capacity.memory);
  };
  return 10 * std::log(std::max(least_added, draw(load) - draw(load - need)).value);
}

}  // namespace wattle::coordinator
