#include "agent/daemon/engine/peer_names.hpp"

#include <netdb.h>

#include <array>
#include <memory>

#include "core/text.hpp"
#include "platform/log.hpp"
#include "platform/releaser.hpp"
#include "platform/switches/interfaces.hpp"

namespace wattle::agent {
namespace {

// Empty if there is none. IPv4 comes first, since the engines' usual networks have nothing else.
std::string look_up(const std::string& address) {
  for (const int family : {AF_INET, AF_INET6}) {
    const addrinfo hints{.ai_family = family, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (::getaddrinfo(address.c_str(), nullptr, &hints, &found) != 0) continue;
    const std::unique_ptr<addrinfo, platform::Releaser<::freeaddrinfo>> owned(found);
    std::array<char, NI_MAXHOST> text{};
    if (::getnameinfo(found->ai_addr, found->ai_addrlen, text.data(), text.size(), nullptr, 0,
                      NI_NUMERICHOST) == 0)
      return text.data();
  }
  platform::log::warning(
      "linked tasks on {} get no names here, since that is not found; set [host] address there",
      printable(address));
  return {};
}

// A host's own name often leads to its loopback, which in a container is the container's.
std::string as_seen_from_a_container(const std::string& address, bool shares_hosts_network) {
  std::string ip = look_up(address);
  if (shares_hosts_network || !(ip.starts_with("127.") || ip == "::1")) return ip;
  const std::vector<std::string> outward = platform::outward_addresses();
  return outward.empty() ? ip : outward.front();
}

}  // namespace

std::vector<std::string> hosts_entries(const Labels& addresses, bool shares_hosts_network) {
  Labels ips;
  std::vector<std::string> entries;
  for (const auto& [name, address] : addresses) {
    const auto [ip, is_new] = ips.try_emplace(address);
    if (is_new) ip->second = as_seen_from_a_container(address, shares_hosts_network);
    if (!ip->second.empty()) entries.push_back(name + ':' + ip->second);
  }
  return entries;
}

}  // namespace wattle::agent
