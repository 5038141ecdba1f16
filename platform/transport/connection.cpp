#include "platform/transport/connection.hpp"

#include <fmt/core.h>

#include <atomic>
#include <cstring>

namespace wattle::platform {
namespace {

/// ZMQ_ZAP_ENFORCE_DOMAIN, which libzmq accepts but names only among its drafts. Without it, a missing
/// handler would admit everyone.
constexpr int zap_enforce_domain = 93;
constexpr int most_per_batch = 256;
constexpr int queue_per_peer = 64;
constexpr int waiting_connections = 4096;

enum ZapFrame {
  zap_version,
  zap_request,
  zap_domain,
  zap_address,
  zap_identity,
  zap_mechanism,
  zap_key,
  zap_frames
};

std::string_view property(zmq::message_t& frame, const char* name) {
  const char* value = zmq_msg_gets(frame.handle(), name);
  return value != nullptr ? value : "";
}

}  // namespace

Listener::Listener(const Address& address, const KeyPair& keys, Bytes most_per_frame)
    : zap_(context_, zmq::socket_type::rep),
      router_(network_socket(context_, zmq::socket_type::router, address)) {
  zap_.set(zmq::sockopt::linger, 0);
  zap_.bind("inproc://zeromq.zap.01");

  router_.set(zmq::sockopt::maxmsgsize, most_per_frame.value);
  router_.set(zmq::sockopt::router_mandatory, true);
  router_.set(zmq::sockopt::sndhwm, queue_per_peer);
  router_.set(zmq::sockopt::rcvhwm, queue_per_peer);
  router_.set(zmq::sockopt::backlog, waiting_connections);
  // libzmq searches all peers' timers to cancel one, so here the kernel finds the dead ones. They still ping.
  router_.set(zmq::sockopt::heartbeat_ivl, 0);
  router_.set(zmq::sockopt::tcp_keepalive, 1);
  router_.set(zmq::sockopt::tcp_keepalive_idle, 30);
  router_.set(zmq::sockopt::tcp_keepalive_intvl, 10);
  router_.set(zmq::sockopt::tcp_keepalive_cnt, 3);
  router_.set(zmq::sockopt::zap_domain, "wattle");
  router_.set(zmq::sockopt::integral_option<zap_enforce_domain, int>{}, 1);
  router_.set(zmq::sockopt::curve_server, true);
  set_key(router_, ZMQ_CURVE_SECRETKEY, keys.secret);
  router_.bind(endpoint({address.host == "localhost" ? "127.0.0.1" : address.host, address.port}));
  port_ = parse_port_number(split(router_.get(zmq::sockopt::last_endpoint), ':').back()).value_or(0);
}

Result<Listener> Listener::open(const Address& address, const KeyPair& keys, Bytes most_per_frame) {
  const std::string what = "cannot listen on " + printable(to_text(address));
  if (zmq_has("curve") == 0)
    return fail(what, "this libzmq has no CURVE", "install one built with libsodium");
  try {
    return Listener(address, keys, most_per_frame);
  } catch (const zmq::error_t& error) {
    return fail(what, error.what(),
                error.num() == EADDRINUSE ? "stop the program that has that port, or choose another"
                                          : "give an IP address of this machine, or 0.0.0.0 for all");
  }
}

void Listener::answer_handshakes(const Admits& admits) {
  for (int count = 0; count < most_per_batch; ++count) {
    const auto request = receive_frames(zap_);
    if (request.empty()) return;
    const bool curve = request.size() == zap_frames && request[zap_mechanism].to_string_view() == "CURVE";
    const auto key = curve ? public_key_from(request[zap_key].to_string_view()) : std::nullopt;
    const bool admitted = key && admits(*key, request.at(zap_address).to_string_view());
    send_frames(zap_, {"1.0", request.at(zap_request).to_string_view(), admitted ? "200" : "400", "",
                       admitted ? to_text(*key) : "", ""});
  }
}

std::optional<PublicKey> sender_of(zmq::message_t& frame) {
  const auto key = parse_public_key(property(frame, "User-Id"));
  return key ? std::optional(*key) : std::nullopt;
}

std::string_view address_of(zmq::message_t& frame) { return property(frame, "Peer-Address"); }

Dialer::Dialer(zmq::context_t& context, const Address& address, const PublicKey& listener,
               const KeyPair& keys)
    : endpoint_(endpoint(address)),
      socket_(network_socket(context, zmq::socket_type::dealer, address)),
      monitor_(context, zmq::socket_type::pair) {
  socket_.set(zmq::sockopt::reconnect_ivl_max, 1000);
  set_key(socket_, ZMQ_CURVE_SERVERKEY, listener.bytes);
  set_key(socket_, ZMQ_CURVE_PUBLICKEY, keys.public_key.bytes);
  set_key(socket_, ZMQ_CURVE_SECRETKEY, keys.secret);

  static std::atomic<std::uint64_t> count;
  const std::string events = fmt::format("inproc://dialer-{}", ++count);
  zmq_socket_monitor(socket_.handle(), events.c_str(),
                     ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH |
                         ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL | ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL |
                         ZMQ_EVENT_DISCONNECTED);
  monitor_.set(zmq::sockopt::linger, 0);
  monitor_.set(zmq::sockopt::rcvhwm, 0);
  monitor_.connect(events);
}

// An event with no reader would block libzmq's I/O thread.
Dialer::~Dialer() { zmq_socket_monitor(socket_.handle(), nullptr, 0); }

std::optional<Dialer::Event> Dialer::next_event() {
  const auto frames = receive_frames(monitor_);
  if (frames.empty()) return std::nullopt;
  std::uint16_t event = 0;
  std::memcpy(&event, frames.front().data(), sizeof event);
  switch (event) {
    case ZMQ_EVENT_HANDSHAKE_SUCCEEDED: return Event::admitted;
    case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH: return Event::key_refused;
    case ZMQ_EVENT_DISCONNECTED: return Event::cut;
    default: return Event::handshake_failed;
  }
}

}  // namespace wattle::platform
