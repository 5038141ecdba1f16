#pragma once

#include "core/error.hpp"
#include "platform/fd.hpp"
#include "platform/transport/address.hpp"

namespace wattle::cli {

/// It tries until `give_up`, since a host's agent can be up before its other servers are.
Result<platform::Fd> connect_patiently(const platform::Address& address, Time give_up);
/// Passes standard input to the socket, and the socket to standard output, until the far end closes.
void tunnel(const platform::Fd& socket);

}  // namespace wattle::cli
