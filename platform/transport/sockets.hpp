#pragma once

// What the two ends of the transport share. Only their sources include this.

#include <zmq.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "platform/transport/address.hpp"
#include "platform/transport/keys.hpp"

namespace wattle::platform {

std::string endpoint(const Address& address);

/// A socket that bounds its frames, drops dead connections and does not delay an exit.
zmq::socket_t network_socket(zmq::context_t& context, zmq::socket_type type, const Address& address);

void set_key(zmq::socket_t& socket, int option, const KeyBytes& key);

/// Neither of these waits.
bool send_frames(zmq::socket_t& socket, std::initializer_list<std::string_view> frames);
/// Empty if no message waits. Frames past the first few are dropped.
std::vector<zmq::message_t> receive_frames(zmq::socket_t& socket);

}  // namespace wattle::platform
