#pragma once

#include "core/error.hpp"
#include "core/host.hpp"

namespace wattle::platform {

/// Checks what an operator typed. It sends nothing.
Result<> validate(const WakeOnLanSwitch& target);

/// Broadcasts the magic packet a few times on the interface whose subnet holds the address. If none does,
/// the packet is routed to the address. Nothing answers, so success means only that it left.
Result<> send_magic_packet(const WakeOnLanSwitch& target);

}  // namespace wattle::platform
