#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/units.hpp"

namespace wattle::coordinator {

/// Each end names a host or a network. All traffic between the two shares the bandwidth.
struct NetworkLink {
  std::string one;
  std::string other;
  BitsPerSecond bandwidth;
  Duration delay{};
};

/// "none", or a list such as "rack1 rack2 1Gbit/s 2ms, ash birch 100Mbit/s 5ms".
Result<std::vector<NetworkLink>> parse_links(std::string_view text);
std::string links_text(std::span<const NetworkLink> links);

}  // namespace wattle::coordinator
