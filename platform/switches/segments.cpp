#include "platform/switches/segments.hpp"

#include <arpa/inet.h>
#include <fnmatch.h>
#include <ifaddrs.h>
#include <net/if.h>

#include <algorithm>
#include <array>
#include <memory>

namespace wattle::platform {
namespace {

constexpr std::array engine_bridges{"docker[0-9]*", "br-[0-9a-f][0-9a-f][0-9a-f][0-9a-f]????????",
                                    "podman[0-9]*", "cni-podman[0-9]*", "virbr[0-9]*"};

std::uint32_t ipv4_of(const sockaddr* address) {
  return ntohl(reinterpret_cast<const sockaddr_in*>(address)->sin_addr.s_addr);
}

bool reaches_others(const ifaddrs& interface) {
  constexpr unsigned needed = IFF_UP | IFF_RUNNING | IFF_BROADCAST;
  const auto is_named = [&](const char* pattern) { return ::fnmatch(pattern, interface.ifa_name, 0) == 0; };
  return interface.ifa_addr != nullptr && interface.ifa_netmask != nullptr &&
         interface.ifa_addr->sa_family == AF_INET && (interface.ifa_flags & needed) == needed &&
         std::ranges::none_of(engine_bridges, is_named);
}

}  // namespace

std::vector<Segment> local_segments() {
  std::vector<Segment> segments;
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) return segments;
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first, freeifaddrs);
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    if (!reaches_others(*each)) continue;
    const std::uint32_t mask = ipv4_of(each->ifa_netmask);
    segments.push_back({.network = ipv4_of(each->ifa_addr) & mask, .mask = mask});
  }
  std::ranges::sort(segments, {}, [](const Segment& one) { return std::pair(one.network, one.mask); });
  segments.erase(std::unique(segments.begin(), segments.end()), segments.end());
  return segments;
}

}  // namespace wattle::platform
