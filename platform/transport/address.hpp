#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/error.hpp"
#include "core/text.hpp"

namespace wattle::platform {

using wattle::to_text;

struct Address {
  std::string host;  ///< A name or an IP address, without brackets.
  std::uint16_t port = 0;

  bool operator==(const Address&) const = default;
};

/// "head.example:7420", "10.0.0.1:7420" or "[fd00::1]:7420".
Result<Address> parse_address(std::string_view text);
std::string to_text(const Address& address);

std::optional<std::uint16_t> parse_port_number(std::string_view text);

/// Whether the text is spelled like a host's name or an IP address.
bool is_host(std::string_view text);

}  // namespace wattle::platform
