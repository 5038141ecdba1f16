#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wattle::platform {

/// One IPv4 address of this machine. Numbers are in host byte order.
struct Interface {
  std::string name;
  unsigned flags = 0;  ///< `IFF_…`
  std::uint32_t address = 0;
  std::uint32_t mask = 0;

  [[nodiscard]] bool has(unsigned wanted) const { return (flags & wanted) == wanted; }
  /// It has no other machine behind it, and many hosts have one with the same addresses.
  [[nodiscard]] bool is_engine_bridge() const;
};

std::vector<Interface> local_interfaces();

/// The addresses at which other machines may reach this one.
std::vector<std::string> outward_addresses();

}  // namespace wattle::platform
