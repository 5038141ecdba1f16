#include "platform/transport/server.hpp"

#include <fmt/core.h>

#include "platform/transport/sockets.hpp"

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

struct Server::Impl {
  zmq::context_t context;
  zmq::socket_t zap;  // Before the router, so that it closes after it.
  zmq::socket_t router;
  ClusterId cluster{};
  Admits admits;
  std::uint16_t port = 0;
  Refusals refusals;

  void bind(const Address& address, const KeyPair& keys) {
    zap = zmq::socket_t(context, zmq::socket_type::rep);
    zap.set(zmq::sockopt::linger, 0);
    zap.bind("inproc://zeromq.zap.01");

    router = network_socket(context, zmq::socket_type::router, address);
    router.set(zmq::sockopt::router_mandatory, true);
    router.set(zmq::sockopt::sndhwm, queue_per_peer);
    router.set(zmq::sockopt::rcvhwm, queue_per_peer);
    router.set(zmq::sockopt::backlog, waiting_connections);
    router.set(zmq::sockopt::zap_domain, "wattle");
    router.set(zmq::sockopt::integral_option<zap_enforce_domain, int>{}, 1);
    router.set(zmq::sockopt::curve_server, true);
    set_key(router, ZMQ_CURVE_SECRETKEY, keys.secret);
    const Address local{address.host == "localhost" ? "127.0.0.1" : address.host, address.port};
    router.bind(endpoint(local));
    port = parse_port_number(split(router.get(zmq::sockopt::last_endpoint), ':').back()).value_or(0);
  }

  void note_unknown_key(std::string_view from) {
    ++refusals.unknown_keys;
    refusals.latest = fmt::format("{} came with a key that is not admitted", printable(from));
  }

  void answer_handshake(const std::vector<zmq::message_t>& request) {
    const bool curve = request.size() == zap_frames && request[zap_mechanism].to_string_view() == "CURVE";
    const auto key = curve ? public_key_from(request[zap_key].to_string_view()) : std::nullopt;
    const bool admitted = key && admits(*key);
    if (!admitted) note_unknown_key(request.at(zap_address).to_string_view());
    send_frames(zap, {"1.0", request.at(zap_request).to_string_view(), admitted ? "200" : "400", "",
                      admitted ? to_text(*key) : "", ""});
  }

  bool send(const Route& route, const ToAgent& message) {
    const std::string bytes = encode(message, cluster);
    return std::ssize(bytes) < most_message_bytes.value && send_frames(router, {route.id, bytes});
  }

  std::optional<Received> accept(std::vector<zmq::message_t>& frames) {
    Route route{frames.front().to_string()};
    zmq::message_t& body = frames.back();
    const auto sender = parse_public_key(property(body, "User-Id"));
    if (!sender || !admits(*sender)) {
      note_unknown_key(property(body, "Peer-Address"));
      send(route, Refusal{"this host's key is no longer admitted"});
      return std::nullopt;
    }
    auto message = frames.size() == 2 ? decode_to_coordinator(body.to_string_view(), cluster)
                                      : fail("a message was refused", "it has several frames");
    if (message) return Received{*sender, std::move(route), std::move(*message)};
    ++refusals.bad_messages;
    refusals.latest =
        fmt::format("from {}, {}", printable(property(body, "Peer-Address")), describe(message.error()));
    send(route, Refusal{describe(message.error())});
    return std::nullopt;
  }
};

Server::Server(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Server::Server(Server&& other) noexcept = default;
Server::~Server() = default;

Result<Server> Server::listen(const Address& address, const KeyPair& keys, Admits admits) {
  const std::string what = "cannot listen on " + printable(to_text(address));
  if (zmq_has("curve") == 0)
    return fail(what, "this libzmq has no CURVE", "install one built with libsodium");
  auto impl = std::make_unique<Impl>();
  impl->cluster = cluster_id(keys.public_key);
  impl->admits = std::move(admits);
  try {
    impl->bind(address, keys);
  } catch (const zmq::error_t& error) {
    return fail(what, error.what(),
                error.num() == EADDRINUSE ? "stop the program that has that port, or choose another"
                                          : "give an IP address of this machine, or 0.0.0.0 for all");
  }
  return Server(std::move(impl));
}

std::uint16_t Server::port() const { return impl_->port; }
const Refusals& Server::refusals() const { return impl_->refusals; }

std::vector<Watch> Server::watches() const {
  return {{.socket = impl_->zap.handle()}, {.socket = impl_->router.handle()}};
}

std::vector<Received> Server::receive() {
  for (int count = 0; count < most_per_batch; ++count) {
    const auto request = receive_frames(impl_->zap);
    if (request.empty()) break;
    impl_->answer_handshake(request);
  }
  std::vector<Received> batch;
  for (int count = 0; count < most_per_batch; ++count) {
    auto frames = receive_frames(impl_->router);
    if (frames.empty()) break;
    if (auto received = impl_->accept(frames)) batch.push_back(std::move(*received));
  }
  return batch;
}

bool Server::send(const Route& route, const ToAgent& message) { return impl_->send(route, message); }

}  // namespace wattle::platform
