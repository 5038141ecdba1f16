#pragma once

// How other machines reach this coordinator.

#include <vector>

#include "platform/config/coordinator_config.hpp"

namespace wattle::coordinator {

/// What tokens tell agents. `port` is the one that it listens on.
platform::Address advertised_address(const platform::CoordinatorConfig& config, std::uint16_t port);

/// Further addresses of this machine, for a token or a key's file.
std::vector<platform::Address> fallbacks_for(const platform::Address& advertised);

}  // namespace wattle::coordinator
