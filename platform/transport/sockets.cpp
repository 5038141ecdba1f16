#include "platform/transport/sockets.hpp"

#include <cerrno>

#include "platform/transport/wire.hpp"

namespace wattle::platform {
namespace {

constexpr int ping_every_ms = 5000;
constexpr int dead_after_ms = 15'000;
// After a restart, a coordinator has all its agents' at once.
constexpr int longest_handshake_ms = 60'000;
constexpr std::size_t most_frames = 8;

/// libzmq can be interrupted even when it is told not to wait.
bool succeeds(const auto& call) {
  while (call() < 0)
    if (errno != EINTR) return false;
  return true;
}

}  // namespace

std::string endpoint(const Address& address) { return "tcp://" + to_text(address); }

zmq::socket_t network_socket(zmq::context_t& context, zmq::socket_type type, const Address& address) {
  zmq::socket_t socket(context, type);
  socket.set(zmq::sockopt::linger, 0);
  socket.set(zmq::sockopt::maxmsgsize, most_message_bytes.value);
  socket.set(zmq::sockopt::heartbeat_ivl, ping_every_ms);
  socket.set(zmq::sockopt::heartbeat_timeout, dead_after_ms);
  socket.set(zmq::sockopt::handshake_ivl, longest_handshake_ms);
  // With this on, a name would resolve to IPv6 alone, where the coordinator may not listen.
  socket.set(zmq::sockopt::ipv6, address.host.find(':') != std::string::npos);
  return socket;
}

void set_key(zmq::socket_t& socket, int option, const KeyBytes& key) {
  if (zmq_setsockopt(socket.handle(), option, key.data(), key.size()) != 0) throw zmq::error_t();
}

bool send_frames(zmq::socket_t& socket, std::initializer_list<std::string_view> frames) {
  std::size_t left = frames.size();
  for (const std::string_view frame : frames) {
    const int flags = ZMQ_DONTWAIT | (--left > 0 ? ZMQ_SNDMORE : 0);
    if (!succeeds([&] { return zmq_send(socket.handle(), frame.data(), frame.size(), flags); })) return false;
  }
  return true;
}

std::vector<zmq::message_t> receive_frames(zmq::socket_t& socket) {
  std::vector<zmq::message_t> frames;
  for (bool more = true; more;) {
    zmq::message_t frame;
    if (!succeeds([&] { return zmq_msg_recv(frame.handle(), socket.handle(), ZMQ_DONTWAIT); })) return {};
    more = frame.more();
    if (frames.size() < most_frames) frames.push_back(std::move(frame));
  }
  return frames;
}

}  // namespace wattle::platform
