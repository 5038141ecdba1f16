#pragma once

#include <string>
#include <variant>

#include "core/energy.hpp"
#include "core/job.hpp"
#include "core/resources.hpp"

namespace wattle {

/// What an agent says about its host.
struct HostFacts {
  std::string hardware_id;  ///< Differs between two machines booted from one disk image.
  std::string
      kernel_boot;      ///< The kernel's boot id; empty if the agent is confined to a part of its machine.
  std::string address;  ///< Where linked tasks on other hosts reach this one.
  Resources capacity;   ///< For tasks: the host's reserve is already taken off.
  Labels labels;
  PowerCurve curve;
  bool can_shut_down = false;  ///< Its own configuration names a way to do so.

  bool operator==(const HostFacts&) const = default;
};

struct IpmiSwitch {
  std::string address;
  std::uint16_t port = 623;
  std::string user;
  std::string password_file;  ///< On the coordinator's machine, read at each use.
  int cipher_suite = 0;       ///< 3 or 17; 0 tries 17, then 3.

  bool operator==(const IpmiSwitch&) const = default;
};

struct WakeOnLanSwitch {
  std::string mac;
  std::string address;  ///< The IPv4 broadcast address of the host's segment, or any address on it.
  std::uint16_t port = 9;

  bool operator==(const WakeOnLanSwitch&) const = default;
};

/// How the coordinator switches a host on, if it can.
using PowerSwitch = std::variant<std::monostate, IpmiSwitch, WakeOnLanSwitch>;

}  // namespace wattle
