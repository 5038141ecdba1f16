#pragma once

#include <optional>
#include <string_view>

namespace wattle::agent {

/// The path in "unix://PATH", as DOCKER_HOST spells a socket. Nothing for any other text.
constexpr std::optional<std::string_view> socket_in_url(std::string_view url) {
  constexpr std::string_view scheme = "unix://";
  return url.starts_with(scheme) ? std::optional(url.substr(scheme.size())) : std::nullopt;
}

}  // namespace wattle::agent
