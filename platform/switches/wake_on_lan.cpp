#include "platform/switches/wake_on_lan.hpp"

#include <arpa/inet.h>
#include <net/if.h>
#include <sys/socket.h>

#include <cerrno>
#include <charconv>

#include "core/text.hpp"
#include "platform/fd.hpp"
#include "platform/switches/interfaces.hpp"

namespace wattle::platform {
namespace {

constexpr int copies = 3;

/// "aa:bb:cc:dd:ee:ff", also with '-', as "aabb.ccdd.eeff", or without separators.
Result<std::string> parse_mac(std::string_view text) {
  std::string digits(trimmed(text));
  std::erase_if(digits, [](char c) { return c == ':' || c == '-' || c == '.'; });
  std::uint64_t number = 0;
  const char* end = digits.data() + digits.size();
  std::string mac;
  if (digits.size() == 12 && std::from_chars(digits.data(), end, number, 16).ptr == end)
    for (int shift = 40; shift >= 0; shift -= 8) mac += static_cast<char>(number >> shift);
  const bool names_a_group = !mac.empty() && (mac[0] & 1) != 0;
  if (number == 0 || mac.empty() || names_a_group)
    return fail(in_quotes(text) + " is not a network card's MAC address", {},
                "write it like 3c:ec:ef:12:34:56, as `ip link` shows it on the host");
  return mac;
}

/// In host byte order.
Result<std::uint32_t> parse_ipv4(const std::string& text) {
  in_addr address{};
  if (text.find('\0') != std::string::npos || inet_pton(AF_INET, text.c_str(), &address) != 1 ||
      address.s_addr == INADDR_ANY || IN_MULTICAST(ntohl(address.s_addr)))
    return fail(in_quotes(text) + " is not an address to send a wake packet to", {},
                "give the IPv4 broadcast address of the host's segment, like 192.168.1.255");
  return ntohl(address.s_addr);
}

struct Path {
  std::uint32_t destination = 0;
  unsigned interface = 0;  ///< Zero leaves it to the routes.
};

/// A sleeping host answers no ARP, so on its own segment the packet must be a broadcast.
Path path_to(std::uint32_t address) {
  Path best{.destination = address};
  std::uint32_t narrowest = 0;
  for (const Interface& each : local_interfaces()) {
    const bool has_broadcast = each.has(IFF_UP | IFF_BROADCAST) && ~each.mask > 1;
    if (!has_broadcast || each.mask <= narrowest || ((each.address ^ address) & each.mask) != 0) continue;
    narrowest = each.mask;
    best = {address | ~each.mask, if_nametoindex(each.name.c_str())};
  }
  return best;
}

}  // namespace

Result<> validate(const WakeOnLanSwitch& target) {
  if (const auto mac = parse_mac(target.mac); !mac) return fail(mac.error());
  if (const auto address = parse_ipv4(target.address); !address) return fail(address.error());
  if (target.port == 0) return fail("0 is not a port", {}, "wake packets usually go to port 9");
  return {};
}

Result<> send_magic_packet(const WakeOnLanSwitch& target) {
  if (auto valid = validate(target); !valid) return valid;
  std::string packet(6, '\xff');
  for (int count = 0; count < 16; ++count) packet += *parse_mac(target.mac);

  const Path path = path_to(*parse_ipv4(target.address));
  const sockaddr_in to{
      .sin_family = AF_INET, .sin_port = htons(target.port), .sin_addr = {htonl(path.destination)}};
  const Fd sender(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int yes = 1;
  const std::uint32_t interface = htonl(path.interface);
  bool sent = sender && setsockopt(sender.get(), SOL_SOCKET, SO_BROADCAST, &yes, sizeof yes) == 0 &&
              setsockopt(sender.get(), IPPROTO_IP, IP_UNICAST_IF, &interface, sizeof interface) == 0;
  for (int count = 0; sent && count < copies; ++count)
    sent = sendto(sender.get(), packet.data(), packet.size(), 0, reinterpret_cast<const sockaddr*>(&to),
                  sizeof to) > 0;
  if (sent) return {};
  const std::string cause = errno_text(errno);
  return fail("cannot send a wake packet to " + target.address, cause,
              "give this machine an interface on the host's segment, or a route to it");
}

}  // namespace wattle::platform
