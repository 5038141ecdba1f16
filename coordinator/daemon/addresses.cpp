#include "coordinator/daemon/addresses.hpp"

#include "platform/host_name.hpp"
#include "platform/switches/interfaces.hpp"

namespace wattle::coordinator {

platform::Address advertised_address(const platform::CoordinatorConfig& config, std::uint16_t port) {
  if (config.advertise) return *config.advertise;
  if (config.listen.host != "0.0.0.0" && config.listen.host != "::") return {config.listen.host, port};
  return {platform::own_host_name(), port};
}

// This machine's name often means nothing on other hosts, or leads to their own loopback.
std::vector<platform::Address> fallbacks_for(const platform::Address& advertised) {
  constexpr std::size_t most = 6;
  std::vector<platform::Address> fallbacks;
  if (advertised.host != platform::own_host_name()) return fallbacks;
  for (std::string& address : platform::outward_addresses())
    if (fallbacks.size() < most) fallbacks.push_back({std::move(address), advertised.port});
  if (fallbacks.empty()) fallbacks.push_back({"127.0.0.1", advertised.port});
  return fallbacks;
}

}  // namespace wattle::coordinator
