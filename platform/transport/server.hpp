#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "platform/poll.hpp"
#include "platform/transport/address.hpp"
#include "platform/transport/wire.hpp"

namespace wattle::platform {

/// One connection. A host's changes whenever it connects again, and its logs come over others.
struct Route {
  std::string id;

  bool operator==(const Route&) const = default;
};

struct Received {
  PublicKey sender;  ///< Proven by the handshake.
  Route route;
  ToCoordinator message;
};

struct Refusals {
  std::uint64_t unknown_keys = 0;
  std::uint64_t bad_messages = 0;
  std::string latest;  ///< Who was refused last, and why.
};

/// The coordinator's end. It belongs to one thread, and never waits.
class Server {
 public:
  /// Asked within `receive`, at each handshake and again for each message, so a removed key is cut off.
  using Admits = std::function<bool(const PublicKey&)>;

  /// Port 0 takes a free one.
  static Result<Server> listen(const Address& address, const KeyPair& keys, Admits admits);
  Server(Server&& other) noexcept;
  ~Server();

  [[nodiscard]] std::uint16_t port() const;
  /// Call `receive` when any of these is ready.
  [[nodiscard]] std::vector<Watch> watches() const;

  /// Answers handshakes, and returns a bounded batch of the messages that wait.
  std::vector<Received> receive();
  /// False if the peer is gone or is not reading. True means only that the message is queued.
  bool send(const Route& route, const ToAgent& message);

  [[nodiscard]] const Refusals& refusals() const;

 private:
  struct Impl;
  explicit Server(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

}  // namespace wattle::platform
