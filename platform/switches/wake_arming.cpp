#include "platform/switches/wake_arming.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/ethernet.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <span>

#include "core/text.hpp"
#include "platform/fd.hpp"
#include "platform/releaser.hpp"

namespace wattle::platform {
namespace {

// Returns an `errno`, or 0.
int ask(const std::string& interface, unsigned long question, ifreq& request) {
  const Fd socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  interface.copy(request.ifr_name, IFNAMSIZ - 1);
  return ::ioctl(socket.get(), question, &request) == 0 ? 0 : errno;
}

int ask_driver(const std::string& interface, void* command) {
  ifreq request{};
  request.ifr_data = static_cast<char*>(command);
  return ask(interface, SIOCETHTOOL, request);
}

std::string mac_text(const void* bytes) {
  return fmt::format("{:02x}", fmt::join(std::span(static_cast<const unsigned char*>(bytes), ETH_ALEN), ""));
}

std::string current_mac(const std::string& interface) {
  ifreq request{};
  return ask(interface, SIOCGIFHWADDR, request) == 0 ? mac_text(request.ifr_hwaddr.sa_data) : "";
}

std::string built_in_mac(const std::string& interface) {
  // An `ethtool_perm_addr`, with room for the address at its end.
  struct {
    std::uint32_t command = ETHTOOL_GPERMADDR;
    std::uint32_t size = ETH_ALEN;
    std::array<unsigned char, ETH_ALEN> bytes{};
  } address;
  if (ask_driver(interface, &address) != 0 || address.bytes == decltype(address.bytes){}) return {};
  return mac_text(address.bytes.data());
}

Result<> judge(const std::string& interface, const Result<WakeArming>& arming, const char* if_unsupported) {
  if (!arming) return fail(arming.error());
  if (arming == WakeArming::armed) return {};
  if (arming == WakeArming::unsupported)
    return fail(interface + " cannot do Wake-on-LAN", "", if_unsupported);
  return fail("Wake-on-LAN is not armed on " + interface, "", "run ethtool -s " + interface + " wol g");
}

}  // namespace

Result<WakeArming> wake_arming(const std::string& interface) {
  ethtool_wolinfo wake{.cmd = ETHTOOL_GWOL};
  if (const int code = ask_driver(interface, &wake); code != 0 && code != EOPNOTSUPP)
    return fail("Wake-on-LAN cannot be checked on " + printable(interface), errno_text(code),
                code == EPERM ? "run this as root" : "");
  if ((wake.wolopts & WAKE_MAGIC) != 0) return WakeArming::armed;
  return (wake.supported & WAKE_MAGIC) != 0 ? WakeArming::off : WakeArming::unsupported;
}

std::vector<NetworkInterface> network_interfaces() {
  std::vector<NetworkInterface> interfaces;
  const std::unique_ptr<struct if_nameindex, Releaser<::if_freenameindex>> list(::if_nameindex());
  for (const auto* each = list.get(); each != nullptr && each->if_name != nullptr; ++each) {
    const std::string name = each->if_name;
    interfaces.push_back({name, current_mac(name), built_in_mac(name), wake_arming(name)});
  }
  return interfaces;
}

Result<> require_armed(const std::string& interface) {
  return judge(interface, wake_arming(interface), "name the physical port");
}

Result<> require_armed(const std::vector<NetworkInterface>& interfaces, std::string_view mac) {
  std::string digits = lower_case(mac);
  std::erase_if(digits, [](unsigned char letter) { return std::isxdigit(letter) == 0; });
  // A bond lends one port's address to all the others, and they lose it when the host goes off.
  const auto rank = [&](const NetworkInterface& one) {
    return std::tuple(one.mac == digits || one.built_in_mac == digits, one.built_in_mac == digits,
                      one.arming.value_or(WakeArming::unsupported), !one.built_in_mac.empty());
  };
  const auto card = std::ranges::max_element(interfaces, {}, rank);
  if (card == interfaces.end() || !std::get<0>(rank(*card)))
    return fail("no network card has the Wake-on-LAN address " + shortened(mac, 32), "",
                "correct it with `wattle host set --wol`");
  return judge(card->name, card->arming,
               "give --wol a physical port's address, or for a virtual card set [power] check_wake_arming = "
               "false");
}

}  // namespace wattle::platform
