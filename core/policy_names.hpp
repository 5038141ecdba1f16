#pragma once

#include <array>
#include <string_view>

namespace wattle {

/// The coordinator hands these names to agents without knowing the policies behind them.
inline constexpr std::array<std::string_view, 7> scaling_policy_names{
    "qmix", "none", "uncapped", "water-fill", "round-robin", "threshold", "q-threshold"};

}  // namespace wattle
