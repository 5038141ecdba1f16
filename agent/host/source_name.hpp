#pragma once

#include <algorithm>
#include <optional>

#include "core/energy.hpp"

namespace wattle::agent {

/// The reverse of `name_of`.
constexpr std::optional<EnergySource> source_named(std::string_view name) {
  const auto* const found = std::ranges::find(energy_source_names, name);
  if (found == energy_source_names.end()) return std::nullopt;
  return static_cast<EnergySource>(found - energy_source_names.begin());
}

}  // namespace wattle::agent
