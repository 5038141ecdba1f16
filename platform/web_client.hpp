#pragma once

#include <map>
#include <memory>
#include <string>

#include "platform/http.hpp"
#include "platform/url.hpp"

namespace wattle::platform {

struct WebRequest {
  std::string method = "GET";
  std::string target;
  std::string json;  ///< The body, if any.
  std::map<std::string, std::string> headers;
  bool basic_auth = false;  ///< With the service's user and password.
};

/// HTTP or HTTPS to one server, over a connection that is kept. It follows no redirect, so what is sent
/// reaches no other. Calls block, and can raise SIGPIPE.
class WebClient {
 public:
  static constexpr Bytes most_body = 1_MiB;

  /// `patience` is the longest silence.
  explicit WebClient(WebService service, Duration patience = 5s);
  ~WebClient();

  /// An error means that no whole reply came.
  Result<HttpReply> send(const WebRequest& request);
  /// Closes the connection. The next request opens another, and reads the CA file again.
  void hang_up();
  [[nodiscard]] const WebService& service() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace wattle::platform
