#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/error.hpp"

namespace wattle::platform {

struct Address {
  std::string host;  ///< A name or an IP address, without brackets.
  std::uint16_t port = 0;

  bool operator==(const Address&) const = default;
};

/// "head.example:7420", "10.0.0.1:7420" or "[fd00::1]:7420".
Result<Address> parse_address(std::string_view text);
std::string to_text(const Address& address);

/// Whether the text is spelled like a host's name or an IP address.
bool is_host(std::string_view text);

}  // namespace wattle::platform
