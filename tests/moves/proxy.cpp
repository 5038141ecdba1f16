#include "tests/moves/proxy.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>

#include "tests/support/check.hpp"

namespace wattle::test {
namespace {

using platform::Fd;
using Join = int (*)(int, const sockaddr*, socklen_t);

template <class SocketAddress>
Fd joined(Join join, int family, const SocketAddress& address) {
  Fd socket(::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (join(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) socket.close();
  return socket;
}

Fd on_loopback(Join join, std::uint16_t port) {
  return joined(
      join, AF_INET,
      sockaddr_in{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}});
}

Fd at_path(Join join, const std::filesystem::path& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.native().copy(address.sun_path, sizeof address.sun_path - 1);
  return joined(join, AF_UNIX, address);
}

std::uint16_t port_of(const Fd& socket) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

}  // namespace

std::uint16_t unused_port() { return port_of(on_loopback(bind, 0)); }

Proxy::Proxy(std::uint16_t server_port) : server_port_(server_port), listener_(on_loopback(bind, 0)) {
  REQUIRE(listen(listener_.get(), SOMAXCONN) == 0);
  acceptor_ = std::jthread([this] { accept_all(); });
}

Proxy::Proxy(const std::filesystem::path& own_socket, const std::filesystem::path& server_socket)
    : server_socket_(server_socket), listener_(at_path(bind, own_socket)) {
  REQUIRE(listen(listener_.get(), SOMAXCONN) == 0);
  acceptor_ = std::jthread([this] { accept_all(); });
}

Proxy::~Proxy() {
  shutdown(listener_.get(), SHUT_RDWR);
  acceptor_.join();
  for (const Link& link : links_) link.close();
  release();
}

std::string Proxy::endpoint() const { return "127.0.0.1:" + std::to_string(port_of(listener_)); }

void Proxy::Link::close() const {
  shutdown(client.get(), SHUT_RDWR);
  shutdown(server.get(), SHUT_RDWR);
}

void Proxy::accept_all() {
  while (true) {
    Fd client(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!client && errno == EINVAL) return;
    Fd server = server_port_ != 0 ? on_loopback(connect, server_port_) : at_path(connect, server_socket_);
    const std::lock_guard lock(mutex_);
    links_.remove_if([](const Link& link) { return link.pumps_done == 2; });
    if (!client || !server || is_down_) continue;
    const int on = 1;
    for (const int fd : {client.get(), server.get()})
      setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    Link& link = links_.emplace_back();
    link.client = std::move(client);
    link.server = std::move(server);
    link.requests = std::jthread([this, &link] { pump(link, true); });
    link.answers = std::jthread([this, &link] { pump(link, false); });
  }
}

void Proxy::pump(Link& link, bool from_client) {
  const int from = (from_client ? link.client : link.server).get();
  const int to = (from_client ? link.server : link.client).get();
  std::array<char, 16'384> buffer{};
  for (ssize_t count = 0; (count = read(from, buffer.data(), buffer.size())) > 0;) {
    const std::string_view bytes(buffer.data(), count);
    {
      std::unique_lock lock(mutex_);
      from_client ? pass_request(link, bytes, lock) : pass_answer(link, bytes, lock);
      if (recording_) *recording_ += bytes;
    }
    if (send(to, bytes.data(), bytes.size(), MSG_NOSIGNAL) != count) break;
  }
  link.close();
  const std::lock_guard lock(mutex_);
  ++link.pumps_done;
}

void Proxy::pass_request(Link& link, std::string_view bytes, std::unique_lock<std::mutex>& lock) {
  if (awaited_text_.empty() || !contains(bytes, awaited_text_)) return;
  awaited_text_.clear();
  link.is_held = true;
  is_holding_ = moment_ != Moment::after;
  if (moment_ == Moment::before) released_.wait(lock, [&] { return !link.is_held; });
}

void Proxy::pass_answer(Link& link, std::string_view bytes, std::unique_lock<std::mutex>& lock) {
  sent_by_server_ += Bytes{std::ssize(bytes)};
  link.is_held |= hold_beyond_ && sent_by_server_ > *hold_beyond_;
  is_holding_ |= link.is_held;
  released_.wait(lock, [&] { return !link.is_held; });
}

void Proxy::hold_request(std::string text, Moment moment) {
  const std::lock_guard lock(mutex_);
  awaited_text_ = std::move(text);
  moment_ = moment;
}

void Proxy::hold_after(Bytes amount) {
  const std::lock_guard lock(mutex_);
  hold_beyond_ = sent_by_server_ + amount;
}

bool Proxy::is_holding() const {
  const std::lock_guard lock(mutex_);
  return is_holding_;
}

void Proxy::release() {
  const std::lock_guard lock(mutex_);
  for (Link& link : links_) link.is_held = false;
  hold_beyond_.reset();
  is_holding_ = false;
  released_.notify_all();
}

void Proxy::cut() {
  {
    const std::lock_guard lock(mutex_);
    for (const Link& link : links_)
      if (link.is_held) link.close();
  }
  release();
}

void Proxy::set_down(bool down) {
  const std::lock_guard lock(mutex_);
  is_down_ = down;
}

void Proxy::record() {
  const std::lock_guard lock(mutex_);
  recording_.emplace();
}

std::string Proxy::recorded() const {
  const std::lock_guard lock(mutex_);
  return recording_.value_or("");
}

Bytes Proxy::sent_by_server() const {
  const std::lock_guard lock(mutex_);
  return sent_by_server_;
}

}  // namespace wattle::test
