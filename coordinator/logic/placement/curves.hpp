#pragma once

// Which power curves hosts are compared by. Those of different scopes never meet.

#include <optional>
#include <span>

#include "coordinator/logic/host.hpp"

namespace wattle::coordinator {

/// Its fit, if that is of the whole host, and else the configured one.
const PowerCurve& whole_host_curve(const HostFacts& facts);

/// Its fit of that scope, and else the configured curve.
const PowerCurve& curve_of(const HostFacts& facts, EnergyScope scope);

/// Of the hosts that can take work: `cpu` if all have such a fit, else `host` if any has that, else nothing.
std::optional<EnergyScope> comparable_scope(std::span<const Host> hosts);

/// A score for the power that `need` adds to the host when it brings it to `load`, with the idle draw of one
/// that is otherwise empty. A tenth more power is about one point more.
double power_score(const HostFacts& facts, EnergyScope scope, const Resources& need, const Resources& load);

}  // namespace wattle::coordinator
