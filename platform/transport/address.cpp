#include "platform/transport/address.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace wattle::platform {

std::optional<std::uint16_t> parse_port_number(std::string_view text) {
  std::uint16_t port = 0;
  const auto read = std::from_chars(text.begin(), text.end(), port);
  if (read.ec != std::errc{} || read.ptr != text.end()) return std::nullopt;
  return port;
}

bool is_host(std::string_view text) {
  if (text.size() > 253 || printable(text) != text) return false;
  in6_addr ignored{};
  const std::string terminated(text);
  if (text.find(':') != std::string_view::npos) return inet_pton(AF_INET6, terminated.c_str(), &ignored) == 1;
  // A resolver would read "10.1" or "010.0.0.1" as some other address.
  if (text.find_first_not_of("0123456789.") == std::string_view::npos)
    return inet_pton(AF_INET, terminated.c_str(), &ignored) == 1;
  const auto labels = split(text, '.');
  return std::all_of(labels.begin(), labels.end(), is_name);
}

Result<Address> parse_address(std::string_view text) {
  const std::string_view typed = trimmed(text);
  const std::size_t colon = typed.rfind(':');
  std::string_view host = typed.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  const auto port =
      colon == std::string_view::npos ? std::nullopt : parse_port_number(typed.substr(colon + 1));
  if (!port || !is_host(host) || bracketed != (host.find(':') != std::string_view::npos))
    return fail(in_quotes(text) + " is not an address with a port", {},
                R"(write it like "head.example:7420", "10.0.0.1:7420" or "[fd00::1]:7420")");
  return Address{std::string(host), *port};
}

std::string to_text(const Address& address) {
  if (address.host.find(':') != std::string::npos) return fmt::format("[{}]:{}", address.host, address.port);
  return fmt::format("{}:{}", address.host, address.port);
}

}  // namespace wattle::platform
