#pragma once

// A host's first words with a coordinator. Both calls wait for the network, so a daemon gives them a thread.

#include <string>

#include "platform/transport/identity.hpp"

namespace wattle::platform {

struct Rebuff {
  Error error;
  bool is_final = false;  ///< The coordinator has said no, so asking again is of no use.
};

/// Where the coordinator answered.
using Reception = tl::expected<Address, Rebuff>;

/// Has the identity's key accepted under its token, at the first of the token's addresses that leads to the
/// coordinator. It is safe to repeat. `patience` is for each step at each address.
Reception enrol(const Identity& identity, const std::string& hardware_id, Duration patience = 3s);

/// Whether the coordinator knows the identity's key. It changes nothing there.
Reception knock(const Identity& identity, Duration patience = 3s);

}  // namespace wattle::platform
