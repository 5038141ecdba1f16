#pragma once

// The two ends of an encrypted connection. Only the transport's sources include this.

#include <functional>
#include <optional>

#include "platform/poll.hpp"
#include "platform/transport/sockets.hpp"

namespace wattle::platform {

/// Admits only those who prove a key that its owner accepts. It belongs to one thread, and never waits.
class Listener {
 public:
  /// Gets the key, and the address that it came from.
  using Admits = std::function<bool(const PublicKey&, std::string_view)>;

  /// Port 0 takes a free one.
  static Result<Listener> open(const Address& address, const KeyPair& keys, Bytes most_per_frame);

  [[nodiscard]] std::uint16_t port() const { return port_; }
  std::vector<Watch> watches() { return {{.socket = zap_.handle()}, {.socket = router_.handle()}}; }
  /// A message's first frame is its route.
  zmq::socket_t& socket() { return router_; }

  void answer_handshakes(const Admits& admits);

 private:
  Listener(const Address& address, const KeyPair& keys, Bytes most_per_frame);

  zmq::context_t context_;
  zmq::socket_t zap_;  // Before the router, so that it closes after it.
  zmq::socket_t router_;
  std::uint16_t port_ = 0;
};

/// The key that the handshake proved. A handshake happens once, so check it again for each message.
std::optional<PublicKey> sender_of(zmq::message_t& frame);
std::string_view address_of(zmq::message_t& frame);

/// A socket to a `Listener`. libzmq gives up for good after a refusal, so its owner replaces it.
class Dialer {
 public:
  enum class Event { admitted, key_refused, handshake_failed, cut };

  /// Connect it with `dial`, after setting any options of your own. Both may throw `zmq::error_t`.
  Dialer(zmq::context_t& context, const Address& address, const PublicKey& listener, const KeyPair& keys);
  Dialer(const Dialer&) = delete;
  Dialer& operator=(const Dialer&) = delete;
  ~Dialer();
  void dial() { socket_.connect(endpoint_); }

  zmq::socket_t& socket() { return socket_; }
  std::vector<Watch> watches(bool to_write = false) {
    return {{.socket = socket_.handle(), .write = to_write}, {.socket = monitor_.handle()}};
  }
  std::optional<Event> next_event();

 private:
  std::string endpoint_;
  zmq::socket_t socket_;
  zmq::socket_t monitor_;
};

}  // namespace wattle::platform
