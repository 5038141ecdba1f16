#include "platform/url.hpp"

#include <algorithm>

namespace wattle::platform {
namespace {

std::uint16_t usual_port(bool secure) { return secure ? 443 : 80; }

}  // namespace

bool is_request_target(std::string_view text) {
  return text.starts_with('/') &&
         std::ranges::all_of(text, [](char letter) { return letter > ' ' && letter < 0x7f; });
}

Result<Url> parse_url(std::string_view text) {
  const auto refuse = [](std::string why, std::string cure = "write it like \"https://10.0.0.9/path\"") {
    return fail("this is not a usable URL", std::move(why), std::move(cure));
  };
  text = trimmed(text);
  text = text.substr(0, text.find('#'));
  const std::size_t scheme_end = text.find("://");
  const std::string scheme = lower_case(text.substr(0, scheme_end));
  if (scheme_end == std::string_view::npos || !is_among(scheme, {"http", "https"}))
    return refuse("it starts with neither http:// nor https://");
  text.remove_prefix(scheme_end + 3);

  Url url{.secure = scheme == "https"};
  std::string authority(text.substr(0, text.find_first_of("/?")));
  text.remove_prefix(authority.size());
  if (authority.find('@') != std::string::npos)
    return refuse("it holds a login", "move that to `user` and `password_file`");
  if (authority.ends_with(']') || authority.find(':') == std::string::npos)
    authority += ":" + std::to_string(usual_port(url.secure));
  const auto address = parse_address(authority);
  if (!address) return refuse("its host or port is misspelled");
  url.address = *address;
  url.target = (text.starts_with('/') ? "" : "/") + std::string(text);
  if (!is_request_target(url.target))
    return refuse("it holds a blank or a letter outside ASCII", "escape it, as %20 for a blank");
  return url;
}

std::string origin_of(const Url& url) {
  std::string authority = to_text(url.address);
  if (url.address.port == usual_port(url.secure)) authority.erase(authority.rfind(':'));
  return (url.secure ? "https://" : "http://") + authority;
}

Result<std::string> parse_fingerprint(std::string_view text) {
  // openssl prints "sha256 Fingerprint=" in front.
  std::string digits = lower_case(trimmed(text.substr(text.find('=') + 1)));
  std::erase(digits, ':');
  if (digits.size() == 64 && digits.find_first_not_of("0123456789abcdef") == std::string::npos)
    return std::string(digits.data(), digits.size());
  return fail(in_quotes(text) + " is not a SHA-256 fingerprint", {},
              "give the 64 hex digits that `wattle sensors` shows without a pin");
}

}  // namespace wattle::platform
