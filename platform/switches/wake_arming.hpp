#pragma once

#include <string>
#include <vector>

#include "core/error.hpp"

namespace wattle::platform {

enum class WakeArming { unsupported, off, armed };

/// Whether a magic packet to this network card would wake the host. Asking needs CAP_NET_ADMIN.
Result<WakeArming> wake_arming(const std::string& interface);

struct NetworkInterface {
  std::string name;
  std::string mac;           ///< Twelve hex digits, in lower case.
  std::string built_in_mac;  ///< Empty if it has none.
  Result<WakeArming> arming = WakeArming::unsupported;
};

/// Those of this network namespace.
std::vector<NetworkInterface> network_interfaces();

// An error says why a magic packet would not wake the host.
Result<> require_armed(const std::string& interface);
/// Of the physical card with that address, which a bridge, a bond or a VLAN may share.
Result<> require_armed(const std::vector<NetworkInterface>& interfaces, std::string_view mac);

}  // namespace wattle::platform
