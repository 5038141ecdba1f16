#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/error.hpp"
#include "platform/transport/address.hpp"

namespace wattle::platform {

struct Url {
  bool secure = false;
  Address address;
  std::string target = "/";  ///< Path and query.

  bool operator==(const Url&) const = default;
};

/// "http://plug/status" or "https://[fd00::1]:8443". Errors do not quote it, since it may hold a secret.
Result<Url> parse_url(std::string_view text);
/// The part that is safe to show: "https://bmc:8443".
std::string origin_of(const Url& url);
/// Whether the text can stand in a request line as it is.
bool is_request_target(std::string_view text);

/// A certificate's SHA-256, with or without colons, as 64 digits in lower case.
Result<std::string> parse_fingerprint(std::string_view text);

/// A web server, how to know it, and how to log in.
struct WebService {
  Url url;
  std::string user;  ///< Empty if it needs none.
  std::filesystem::path password_file;
  std::filesystem::path ca_file;  ///< In place of the system's authorities.
  std::string pin;                ///< A fingerprint, in place of any authority.

  bool operator==(const WebService&) const = default;
};

}  // namespace wattle::platform
