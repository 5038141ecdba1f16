#include "platform/transport/server.hpp"

#include <fmt/core.h>

#include "platform/transport/connection.hpp"

namespace wattle::platform {
namespace {

constexpr int most_per_batch = 256;

}  // namespace

struct Server::Impl {
  Listener listener;
  ClusterId cluster{};
  Admits admits;
  Refusals refusals;

  bool admit(const std::optional<PublicKey>& key, std::string_view from) {
    if (key && admits(*key)) return true;
    ++refusals.unknown_keys;
    refusals.latest = fmt::format("{} came with a key that is not admitted", printable(from));
    return false;
  }

  bool send(const Route& route, const ToAgent& message) {
    const std::string bytes = encode(message, cluster);
    return std::ssize(bytes) < most_message_bytes.value && send_frames(listener.socket(), {route.id, bytes});
  }

  std::optional<Received> accept(std::vector<zmq::message_t>& frames) {
    Route route{frames.front().to_string()};
    zmq::message_t& body = frames.back();
    const auto sender = sender_of(body);
    if (!admit(sender, address_of(body))) {
      send(route, Refusal{"this host's key is no longer admitted"});
      return std::nullopt;
    }
    auto message = frames.size() == 2 ? decode_to_coordinator(body.to_string_view(), cluster)
                                      : fail("a message was refused", "it has several frames");
    if (message) return Received{*sender, std::move(route), std::move(*message)};
    ++refusals.bad_messages;
    refusals.latest = fmt::format("from {}, {}", printable(address_of(body)), describe(message.error()));
    send(route, Refusal{describe(message.error())});
    return std::nullopt;
  }
};

Server::Server(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Server::Server(Server&& other) noexcept = default;
Server::~Server() = default;

Result<Server> Server::listen(const Address& address, const KeyPair& keys, Admits admits) {
  auto listener = Listener::open(address, keys, most_message_bytes);
  if (!listener) return fail(listener.error());
  return Server(
      std::make_unique<Impl>(Impl{std::move(*listener), cluster_id(keys.public_key), std::move(admits)}));
}

std::uint16_t Server::port() const { return impl_->listener.port(); }
const Refusals& Server::refusals() const { return impl_->refusals; }
std::vector<Watch> Server::watches() const { return impl_->listener.watches(); }

std::vector<Received> Server::receive() {
  impl_->listener.answer_handshakes(
      [&](const PublicKey& key, std::string_view from) { return impl_->admit(key, from); });
  std::vector<Received> batch;
  for (int count = 0; count < most_per_batch; ++count) {
    auto frames = receive_frames(impl_->listener.socket());
    if (frames.empty()) break;
    if (auto received = impl_->accept(frames)) batch.push_back(std::move(*received));
  }
  return batch;
}

bool Server::send(const Route& route, const ToAgent& message) { return impl_->send(route, message); }

}  // namespace wattle::platform
