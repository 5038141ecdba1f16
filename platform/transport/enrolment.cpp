#include "platform/transport/enrolment.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <netdb.h>
#include <sys/socket.h>

#include <cerrno>
#include <memory>

#include "platform/clock.hpp"
#include "platform/fd.hpp"
#include "platform/transport/connection.hpp"
#include "platform/transport/wire.hpp"

namespace wattle::platform {
namespace {

/// What an address gave. Its error's `cause` ends a sentence that the address begins.
using Visited = tl::expected<void, Rebuff>;

Visited missed(std::string cause) { return tl::unexpected(Rebuff{{.cause = std::move(cause)}}); }
Visited refused(std::string cause, std::string cure = {}) {
  return tl::unexpected(Rebuff{{.cause = std::move(cause), .cure = std::move(cure)}, true});
}

// libzmq keeps to itself why it cannot connect.
Visited probe(const Address& address, Duration patience) {
  const bool is_ipv6 = address.host.find(':') != std::string::npos;
  const addrinfo wanted{.ai_family = is_ipv6 ? AF_INET6 : AF_INET, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &wanted, &found) != 0)
    return missed("does not resolve on this host");
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  std::array<char, NI_MAXHOST> number{};
  ::getnameinfo(found->ai_addr, found->ai_addrlen, number.data(), number.size(), nullptr, 0, NI_NUMERICHOST);
  const std::string which = address.host == number.data() ? "" : fmt::format("({}) ", number.data());

  const Fd line(::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const timeval limit{.tv_sec = patience / 1s, .tv_usec = (patience % 1s) / 1us};
  if (line && ::setsockopt(line.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0 &&
      ::connect(line.get(), found->ai_addr, found->ai_addrlen) == 0)
    return {};
  const int code = errno;
  if (code == ECONNREFUSED) return missed(which + "has that port closed");
  if (code == EINPROGRESS) return missed(which + "does not answer");
  return missed(fmt::format("{}cannot be reached ({})", which, errno_text(code)));
}

struct Visit {
  const JoinToken& token;
  const KeyPair& keys;
  std::optional<Enrol> enrol;  ///< Without it, the visit ends once the key is admitted.
  Duration patience;

  [[nodiscard]] Visited key_refused() const {
    const std::string cure =
        fmt::format("make a new token with `wattle host add {} --rejoin`", token.host_name);
    return refused(enrol ? "refuses the token: it was used already, or replaced by a newer one"
                         : "refuses this host's key: the host was removed, or another machine has its name",
                   cure);
  }

  std::optional<Visited> on_handshake(Dialer& dialer, Dialer::Event event) const {
    if (event == Dialer::Event::key_refused) return key_refused();
    if (event != Dialer::Event::admitted) return missed("answers, but not as this cluster's coordinator");
    if (!enrol) return Visited{};
    send_frames(dialer.socket(), {encode(ToCoordinator(*enrol), cluster_id(token.coordinator_key))});
    return std::nullopt;
  }

  [[nodiscard]] Visited on_answer(std::string_view bytes) const {
    const auto answer = decode_to_agent(bytes, cluster_id(token.coordinator_key));
    if (!answer) return missed(fmt::format("cannot be understood ({})", describe(answer.error())));
    if (const auto* refusal = std::get_if<Refusal>(&*answer)) return refused("says: " + refusal->reason);
    return std::holds_alternative<Enrolled>(*answer) ? Visited{} : missed("gives an unexpected answer");
  }

  [[nodiscard]] Visited talk(const Address& address) const {
    zmq::context_t context;
    Dialer dialer(context, address, token.coordinator_key, keys);
    dialer.dial();
    for (const Time deadline = now() + patience; now() < deadline;) {
      std::vector<Watch> watches = dialer.watches();
      poll(watches, deadline);
      if (const auto frames = receive_frames(dialer.socket()); !frames.empty())
        return on_answer(frames.front().to_string_view());
      if (const auto event = dialer.next_event())
        if (auto end = on_handshake(dialer, *event)) return *end;
    }
    return missed("takes the connection, but does not answer");
  }

  [[nodiscard]] Visited at(const Address& address) const {
    try {
      return probe(address, patience).and_then([&] { return talk(address); });
    } catch (const zmq::error_t& error) {
      return missed(fmt::format("cannot be reached ({})", error.what()));
    }
  }

  [[nodiscard]] Reception anywhere() const {
    std::vector addresses{token.coordinator};
    addresses.insert(addresses.end(), token.fallbacks.begin(), token.fallbacks.end());
    std::vector<std::string> causes;
    for (const Address& address : addresses) {
      const Visited visited = at(address);
      if (visited) return address;
      const auto& [error, is_final] = visited.error();
      causes.push_back(to_text(address) + ' ' + error.cause);
      if (is_final)
        return tl::unexpected(Rebuff{
            {"cannot join as " + token.host_name, "the coordinator at " + causes.back(), error.cure}, true});
    }
    return tl::unexpected(
        Rebuff{{"cannot reach the coordinator", fmt::format("{}", fmt::join(causes, ", ")),
                "check that it runs and that no firewall is in the way, or name an address that works from "
                "here with `wattle join --coordinator HOST:PORT`"}});
  }
};

}  // namespace

Reception enrol(const Identity& identity, const std::string& hardware_id, Duration patience) {
  return Visit{identity.token, identity.token.one_time_key, Enrol{identity.keys.public_key, hardware_id},
               patience}
      .anywhere();
}

Reception knock(const Identity& identity, Duration patience) {
  return Visit{identity.token, identity.keys, std::nullopt, patience}.anywhere();
}

}  // namespace wattle::platform
