#include "platform/switches/segments.hpp"

#include <net/if.h>

#include <algorithm>

#include "platform/switches/interfaces.hpp"

namespace wattle::platform {

std::vector<Segment> local_segments() {
  std::vector<Segment> segments;
  for (const Interface& each : local_interfaces()) {
    if (each.has(IFF_UP | IFF_RUNNING | IFF_BROADCAST) && !each.is_engine_bridge())
      segments.push_back({.network = each.address & each.mask, .mask = each.mask});
  }
  std::ranges::sort(segments, {}, [](const Segment& one) { return std::pair(one.network, one.mask); });
  segments.erase(std::unique(segments.begin(), segments.end()), segments.end());
  return segments;
}

}  // namespace wattle::platform
