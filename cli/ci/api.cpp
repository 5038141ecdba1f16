#include "cli/ci/api.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "core/text.hpp"
#include "core/version.hpp"
#include "platform/clock.hpp"
#include "platform/password_file.hpp"

namespace wattle::cli {
namespace {

using platform::HttpReply;
using platform::WebRequest;

constexpr Duration patience = 8s;
constexpr Duration longest_quiet = 1h;
constexpr std::size_t longest_token = 2048;
constexpr int most_redirects = 3;
constexpr int deepest_json = 32;

std::string header(const HttpReply& reply, const std::string& name) {
  const auto found = reply.headers.find(name);
  return found == reply.headers.end() ? "" : std::string(trimmed(found->second));
}

std::optional<std::int64_t> number_in(const HttpReply& reply, const std::string& name) {
  const auto number = parse_whole_number(header(reply, name), 0, UINT32_MAX);
  return number ? std::optional<std::int64_t>(*number) : std::nullopt;
}

// A server behind a proxy often gets its own name wrong, so only the path and the query count.
std::string target_of(std::string_view url) {
  const std::size_t scheme = url.starts_with('/') ? url.npos : url.find("://");
  return std::string(scheme == url.npos ? url : url.substr(std::min(url.find('/', scheme + 3), url.size())));
}

// Only its number, since the library has undone the link's escapes, such as those in a project's path.
std::string next_page(const HttpReply& reply) {
  const std::string links = header(reply, "link");
  for (const std::string_view link : split(links, '<')) {
    const std::size_t end = link.find('>');
    if (end == link.npos || link.find(R"(rel="next")", end) == link.npos) continue;
    const std::string_view url = link.substr(0, end);
    for (const std::string_view pair : split(url.substr(url.find('?') + 1), '&'))
      if (pair.starts_with("page=")) return std::string(pair);
  }
  return {};
}

// The limit's reset is a time on the server's clock, which may not be this one.
std::int64_t server_time(const HttpReply& reply) {
  std::tm parts{};
  return ::strptime(header(reply, "date").c_str(), "%a, %d %b %Y %T", &parts) != nullptr ? ::timegm(&parts)
                                                                                         : std::time(nullptr);
}

Json parse(const std::string& body) {
  return Json::parse(
      body, [](int depth, auto, auto&) { return depth < deepest_json; }, false);
}

std::string message_in(const HttpReply& reply) {
  const Json body = parse(reply.body);
  for (const char* key : {"message", "error_description", "error"})
    if (const std::string text = text_at(body, key); !text.empty()) return shortened(text, 200);
  return {};
}

}  // namespace

const Json& member_at(const Json& object, std::string_view key) {
  static const Json absent;
  const auto found = object.find(std::string(key));
  return found == object.end() ? absent : *found;
}

std::string text_at(const Json& object, std::string_view key) {
  const Json& value = member_at(object, key);
  return value.is_string() ? value.get<std::string>() : value.is_number_integer() ? value.dump() : "";
}

std::vector<std::string> texts_at(const Json& object, std::string_view key) {
  std::vector<std::string> texts;
  for (const Json& item : member_at(object, key))
    if (item.is_string()) texts.push_back(item);
  return texts;
}

Api::Api(std::string name, const platform::WebService& service, std::string_view root,
         std::map<std::string, std::string> headers)
    : name_(std::move(name)),
      client_(service, patience),
      root_(service.url.target),
      headers_(std::move(headers)) {
  while (root_.ends_with('/')) root_.pop_back();
  if (!root_.ends_with(root)) root_ += root;
  headers_["User-Agent"] = fmt::format("wattle/{}", version());
}

bool Api::heed_rate_limit(const HttpReply& reply) {
  const auto figure = [&](const std::string& name) {
    const auto github = number_in(reply, "x-ratelimit-" + name);
    return github ? github : number_in(reply, "ratelimit-" + name);
  };
  const bool is_spent = figure("remaining") == 0;
  const auto retry_after = number_in(reply, "retry-after");
  const bool refused =
      reply.status == 429 ||
      (reply.status == 403 &&
       (is_spent || retry_after || lower_case(message_in(reply)).find("rate limit") != std::string::npos));
  refusals_ = refused ? refusals_ + 1 : 0;
  Duration quiet{};
  if (retry_after && reply.status >= 400) {
    quiet = 1s * *retry_after;
  } else if (const auto reset = figure("reset"); is_spent && reset) {
    quiet = 1s * (*reset - server_time(reply) + 1);
  } else if (refused) {
    quiet = 1min * (1 << std::min(refusals_ - 1, 6));
  }
  quiet_until_ = platform::now() + std::min(quiet, longest_quiet);
  return refused;
}

Error Api::too_soon() const {
  return {fmt::format("{} is not asked until {}", name_,
                      to_text(std::chrono::ceil<std::chrono::seconds>(quiet_until_))),
          "it has asked for a pause, as at its rate limit", "if this recurs, give a longer interval"};
}

Error Api::refusal(const WebRequest& request, const HttpReply& reply) const {
  const std::string message = message_in(reply);
  const char* cure = reply.status == 401   ? "the token is wrong or has expired; replace it"
                     : reply.status == 403 ? "give the token the rights that docs/ci.md lists"
                     : reply.status == 404 ? "check the name, and that the token may see it"
                                           : "";
  return {fmt::format("{} refuses {} {}", name_, request.method,
                      printable(request.target.substr(0, request.target.find('?')))),
          fmt::format("status {}{}{}", reply.status, message.empty() ? "" : ", ", message), cure};
}

Result<HttpReply> Api::send(WebRequest request) {
  // Read each time, so that a new token needs no restart.
  const auto token = platform::read_password(client_.service().password_file, longest_token);
  if (!token) return fail(token.error());
  if (printable(*token) != *token)
    return fail("the token of " + name_ + " has control characters in it", "", "save it again");
  request.headers.insert(headers_.begin(), headers_.end());
  request.headers["Authorization"] = fmt::format("Bearer {}", trimmed(*token));
  for (int redirects = 0;; ++redirects) {
    if (platform::now() < quiet_until_) return fail(too_soon());
    auto reply = client_.send(request);
    if (!reply) return reply;
    if (heed_rate_limit(*reply)) return fail(too_soon());
    if (reply->status / 100 == 2 || reply->status == 304) return reply;
    // As for a repository that has been renamed.
    const bool has_moved = reply->status == 301 || reply->status == 307 || reply->status == 308;
    if (!has_moved || redirects == most_redirects) return fail(refusal(request, *reply));
    request.target = target_of(header(*reply, "location"));
  }
}

Result<Api::Page> Api::fetch(WebRequest request) {
  const auto known = request.method == "GET" ? pages_.find(request.target) : pages_.end();
  // GitHub does not count a request that it can answer with "unchanged".
  if (known != pages_.end()) request.headers["If-None-Match"] = known->second.etag;
  const auto reply = send(request);
  if (!reply) return fail(reply.error());
  if (reply->status == 304 && known != pages_.end()) {
    known->second.used = true;
    return known->second;
  }
  Page page{reply->status == 204 ? Json() : parse(reply->body), next_page(*reply), header(*reply, "etag")};
  if (page.body.is_discarded())
    return fail(fmt::format("the answer of {} is not JSON", name_), "", "check its url");
  if (request.method == "GET" && !page.etag.empty()) pages_[request.target] = page;
  return page;
}

Result<Json> Api::call(const std::string& method, const std::string& path, const Json& body) {
  return fetch({.method = method, .target = root_ + path, .json = body.is_null() ? "" : body.dump()})
      .map([](Page page) { return std::move(page.body); });
}

Result<std::vector<Json>> Api::list(const std::string& path, std::string_view key) {
  std::vector<Json> entries;
  std::string target = root_ + path;
  // A queue that goes on past this wakes every host anyway.
  for (int pages = 0; !target.empty() && pages < most_pages; ++pages) {
    const auto page = fetch({.target = target});
    if (!page) return fail(page.error());
    const Json& found = key.empty() ? page->body : member_at(page->body, key);
    if (!found.is_array())
      return fail(fmt::format("the answer of {} is not the list that was asked for", name_), "",
                  "check its url");
    entries.insert(entries.end(), found.begin(), found.end());
    target = page->next.empty() ? "" : fmt::format("{}{}&{}", root_, path, page->next);
  }
  return entries;
}

void Api::forget_unused() {
  std::erase_if(pages_, [](const auto& entry) { return !entry.second.used; });
  for (auto& entry : pages_) entry.second.used = false;
}

}  // namespace wattle::cli
