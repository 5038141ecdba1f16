#pragma once

// What is assumed of hosts where nobody says.

#include <string>

#include "sim/fleet.hpp"

namespace wattle::sim {

inline constexpr Duration usual_boot = 3min;
inline constexpr Watts usual_standby{8};
inline constexpr BitsPerSecond usual_bandwidth{10'000'000'000};

/// Sets the draw asleep and the four transitions, from the idle draw, to those of a usual server.
void set_usual_transitions(HostType& type);

/// `usual_standby`, unless the host idles so low that it draws less than that asleep.
Watts usual_standby_of(const HostType& type);

/// The published host with a usual server's transitions, standby draw and network.
HostType usual_host();

/// So many hosts, with each kind in about the same share as in `fleet`.
Fleet resized(const Fleet& fleet, std::uint32_t hosts);

/// "30 old (32 cores, 64GiB) and 10 dense (128 cores, 192GiB) hosts"
std::string describe(const Fleet& fleet);

}  // namespace wattle::sim
