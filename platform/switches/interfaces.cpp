#include "platform/switches/interfaces.hpp"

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

}  // namespace

bool Interface::is_engine_bridge() const {
  return std::ranges::any_of(engine_bridges,
                             [&](const char* pattern) { return ::fnmatch(pattern, name.c_str(), 0) == 0; });
}

std::vector<Interface> local_interfaces() {
  std::vector<Interface> interfaces;
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) return interfaces;
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first, freeifaddrs);
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    if (each->ifa_addr == nullptr || each->ifa_netmask == nullptr || each->ifa_addr->sa_family != AF_INET)
      continue;
    interfaces.push_back(
        {each->ifa_name, each->ifa_flags, ipv4_of(each->ifa_addr), ipv4_of(each->ifa_netmask)});
  }
  return interfaces;
}

std::vector<std::string> outward_addresses() {
  std::vector<std::string> addresses;
  for (const Interface& interface : local_interfaces()) {
    if (!interface.has(IFF_UP) || interface.has(IFF_LOOPBACK) || interface.is_engine_bridge()) continue;
    const in_addr address{htonl(interface.address)};
    std::array<char, INET_ADDRSTRLEN> text{};
    addresses.emplace_back(::inet_ntop(AF_INET, &address, text.data(), text.size()));
  }
  return addresses;
}

}  // namespace wattle::platform
