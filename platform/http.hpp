#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "core/error.hpp"
#include "core/units.hpp"
#include "platform/transport/address.hpp"

namespace wattle::platform {

struct HttpRequest {
  std::string method = "GET";
  std::string target;       ///< Path and query, already escaped.
  std::string json;         ///< The body, if any.
  Duration patience = 60s;  ///< The longest silence.
  /// Takes a successful reply's body as it comes, in place of `HttpReply::body`. False hangs up.
  std::function<bool(std::string_view)> stream;
  /// A tar archive as the body, in place of `json`. Each call gives its next bytes, or none to hang up.
  std::function<std::string_view()> upload;
  Bytes upload_size;
  std::map<std::string, std::string> headers;
};

struct HttpReply {
  int status = 0;
  std::string body;
  std::map<std::string, std::string> headers;  ///< By their names in lower case.
};

/// For one part of a path or one value of a query.
std::string url_escape(std::string_view text);

/// HTTP over a Unix socket, with a connection for each request. Any thread may use it; calls block.
class UnixHttpClient {
 public:
  static constexpr Bytes most_body = 64_MiB;

  UnixHttpClient();
  ~UnixHttpClient();

  /// An error means that no whole reply came, so the server may or may not have acted.
  Result<HttpReply> send(const std::filesystem::path& socket, const HttpRequest& request);
  /// Ends the requests under way, and fails all later ones.
  void close();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

/// Serves one page, on threads of its own.
class PageServer {
 public:
  struct Page {
    std::string path;
    std::string content_type;
    std::function<std::string()> render;
  };

  static Result<PageServer> listen(const Address& address, Page page);
  PageServer(PageServer&& other) noexcept;
  ~PageServer();

 private:
  struct Impl;
  explicit PageServer(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

}  // namespace wattle::platform
