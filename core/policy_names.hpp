#pragma once

#include <array>
#include <string_view>

namespace wattle {

/// The coordinator hands these names to agents without knowing the policies behind them.
inline constexpr std::array<std::string_view, 7> scaling_policy_names{
    "qmix", "none", "uncapped", "water-fill", "round-robin", "threshold", "q-threshold"};

/// The coordinator's models, which the operator may replace.
inline constexpr std::array<std::string_view, 4> model_names{"odts", "evolved", "gnn", "unreal"};

}  // namespace wattle
