#pragma once

#include <nlohmann/json.hpp>

#include <map>

#include "platform/web_client.hpp"

namespace wattle::cli {

using Json = nlohmann::ordered_json;

/// The REST manners that GitLab and GitHub share: a bearer token, pages chained by `Link`, ETags, and rate
/// limits. The token goes only to the configured server, wherever a link or a redirect points.
class Api {
 public:
  static constexpr int most_pages = 100;

  /// `root` follows the path of the service's URL.
  Api(std::string name, const platform::WebService& service, std::string_view root,
      std::map<std::string, std::string> headers);

  Result<Json> call(const std::string& method, const std::string& path, const Json& body = {});
  /// The entries of all its pages. `path` has a query. `key` names the list in each page, or is empty if the
  /// page is the list.
  Result<std::vector<Json>> list(const std::string& path, std::string_view key = {});
  /// Drops the remembered pages that have not been asked for since the last call.
  void forget_unused();

 private:
  struct Page {
    Json body;
    std::string next;  ///< "page=2", or empty on the last.
    std::string etag;
    bool used = true;
  };

  Result<Page> fetch(platform::WebRequest request);
  Result<platform::HttpReply> send(platform::WebRequest request);
  /// Whether the reply is a refusal for asking too often.
  bool heed_rate_limit(const platform::HttpReply& reply);
  [[nodiscard]] Error too_soon() const;
  [[nodiscard]] Error refusal(const platform::WebRequest& request, const platform::HttpReply& reply) const;

  std::string name_;
  platform::WebClient client_;
  std::string root_;
  std::map<std::string, std::string> headers_;
  std::map<std::string, Page> pages_;
  Time quiet_until_;
  int refusals_ = 0;  ///< In a row, for asking too often.
};

/// Empty, or null, where the service has left it out or given something else.
std::string text_at(const Json& object, std::string_view key);
const Json& member_at(const Json& object, std::string_view key);
std::vector<std::string> texts_at(const Json& object, std::string_view key);

}  // namespace wattle::cli
