#include "platform/redfish/client.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "platform/clock.hpp"
#include "platform/password_file.hpp"

namespace wattle::platform::redfish {
namespace {

constexpr const char* root_path = "/redfish/v1/";
// Each try with a wrong password brings a locked account nearer.
constexpr Duration pause_after_refusal = 30min;
// But a host that is off waits for the next.
constexpr Duration pause_after_rare_refusal = 5min;
// A login that got no answer may have taken a session all the same.
constexpr Duration pause_after_silence = 5min;
constexpr std::size_t most_links = 128;

Json parse(const HttpReply& reply) { return Json::parse(reply.body, nullptr, false); }
bool succeeded(const HttpReply& reply) { return reply.status / 100 == 2; }

// Its last part, since the version in the middle varies.
std::string message_id(const HttpReply& reply) {
  const Json body = parse(reply);
  const Json& info = part(body, "/error/@Message.ExtendedInfo");
  const Json& first = info.is_array() ? part(info, "/0") : info;
  const std::string id = text(first, "/MessageId") + text(first, "/MessageID");
  return shortened(id.substr(id.rfind('.') + 1), 60);
}

std::string header(const HttpReply& reply, const std::string& name) {
  const auto found = reply.headers.find(name);
  return found == reply.headers.end() ? "" : found->second;
}

}  // namespace

const Json& part(const Json& resource, const char* pointer) {
  static const Json nothing;
  const Json::json_pointer path(pointer);
  return resource.contains(path) ? resource.at(path) : nothing;
}

std::string text(const Json& resource, const char* pointer) {
  const Json& value = part(resource, pointer);
  return value.is_string() ? value.get<std::string>() : "";
}

std::string link(const Json& resource, const char* pointer) {
  const std::string path = text(part(resource, pointer), "/@odata.id");
  return path.substr(0, path.find('#'));
}

std::vector<std::string> links(const Json& resource, const char* pointer) {
  std::vector<std::string> paths;
  for (const Json& member : part(resource, pointer))
    if (std::string path = link(member, ""); !path.empty() && paths.size() < most_links)
      paths.push_back(std::move(path));
  return paths;
}

std::string id_of(std::string_view path) {
  if (path.ends_with('/')) path.remove_suffix(1);
  return std::string(path.substr(path.rfind('/') + 1));
}

Error Client::explain(const HttpReply& reply, const std::string& what) const {
  const std::string id = message_id(reply);
  Error error{fmt::format("{} refuses {}", name(), what),
              fmt::format("HTTP {}{}{}", reply.status, id.empty() ? "" : ", ", id)};
  if (id == "OemLicenseNotPassed")
    error.cure = "it needs a licence for this; IPMI on the host itself does not";
  else if (is_among(id, {"SessionLimitExceeded", "RAC0218"}))
    error.cure = "close other sessions on it, or wait until they expire";
  else if (is_among(id, {"InvalidOperationForSystemState", "SYS518"}) || reply.status == 503)
    error.cure = "try again in a moment";
  else if (reply.status == 401 || reply.status == 403)
    error.cure = "check the user, its role and the password file";
  return error;
}

Error Client::refused(const HttpReply& reply, const std::string& password) {
  Error error = explain(reply, "the login");
  const Duration pause = login_ == Login::session ? pause_after_refusal : pause_after_rare_refusal;
  if (reply.status < 500) refusal_ = {error, password, now() + pause};
  return error;
}

Result<HttpReply> Client::send(WebRequest request) {
  request.headers = {{"Accept", "application/json"}, {"OData-Version", "4.0"}};
  if (!token_.empty()) request.headers["X-Auth-Token"] = token_;
  request.basic_auth = logged_in_ && token_.empty() && !web_.service().user.empty();
  return web_.send(request);
}

Result<> Client::open_session(const std::string& sessions, const std::string& password) {
  const Json login{{"UserName", web_.service().user}, {"Password", password}};
  const auto reply = send({.method = "POST",
                           .target = sessions,
                           .json = login.dump(-1, ' ', false, Json::error_handler_t::replace)});
  if (!reply) {
    refusal_ = {reply.error(), password, now() + pause_after_silence};
    return fail(reply.error());
  }
  if (reply->status == 404 || reply->status == 405) return {};
  if (!succeeded(*reply)) return fail(refused(*reply, password));
  token_ = header(*reply, "x-auth-token");
  session_ = header(*reply, "location");
  // It may call itself by another name. Only the path is used, so the token goes nowhere else.
  if (const auto url = parse_url(session_)) session_ = url->target;
  if (session_.empty()) session_ = link(parse(*reply), "");
  return {};
}

Result<> Client::log_in() {
  if (logged_in_ || web_.service().user.empty()) return {};
  const auto password = read_password(web_.service().password_file);
  if (!password) return fail(password.error());
  if (refusal_ && refusal_->password == *password && now() < refusal_->until) return fail(refusal_->error);
  logged_in_ = login_ == Login::each_request;
  if (logged_in_) return {};

  const auto root = send({.target = root_path});
  if (!root) return fail(root.error());
  if (!succeeded(*root) && root->status != 401) return fail(explain(*root, root_path));
  if (const std::string sessions = link(parse(*root), "/Links/Sessions"); !sessions.empty())
    if (const auto opened = open_session(sessions, *password); !opened) return opened;
  logged_in_ = true;
  return {};
}

void Client::log_out() {
  // If this fails there is nothing left to do: the BMC ends the session when it has been idle.
  if (!session_.empty()) std::ignore = send({.method = "DELETE", .target = session_});
  session_.clear();
  token_.clear();
  logged_in_ = false;
}

Answer<Json> Client::get(const std::string& path) {
  const auto ask = [&] { return log_in().and_then([&] { return send({.target = path}); }); };
  const bool old_session = !token_.empty();
  auto reply = ask();
  if (reply && reply->status == 401 && old_session) {
    log_out();
    reply = ask();
  }
  if (!reply) return failed(reply.error());
  if (reply->status == 401) {
    log_out();
    return failed(refused(*reply, read_password(web_.service().password_file).value_or("")));
  }
  if (!succeeded(*reply))
    return failed(explain(*reply, shortened(path, 100)), reply->status == 403 || reply->status == 404);
  Json resource = parse(*reply);
  if (resource.is_object()) return resource;
  return failed({fmt::format("{} gives no JSON for {}", name(), shortened(path, 100))});
}

Answer<void> Client::post(const std::string& path, const Json& body, const std::string& purpose) {
  const auto reply =
      log_in().and_then([&] { return send({.method = "POST", .target = path, .json = body.dump()}); });
  if (!reply) return failed(reply.error());
  // Only the status counts: iLO puts even success inside "error".
  if (succeeded(*reply)) return {};
  return tl::unexpected(
      Failure{.error = explain(*reply, purpose), .conflict = reply->status == 400 || reply->status == 409});
}

Answer<std::vector<std::string>> Client::members(const char* collection) {
  return get(root_path)
      .and_then([&](const Json& root) { return get(link(root, collection)); })
      .map([](const Json& listing) { return links(listing, "/Members"); });
}

Answer<Json> Client::system(const std::string& id) {
  const auto paths = members("/Systems");
  if (!paths) return tl::unexpected(paths.error());
  if (id.empty() && paths->size() == 1) return get(paths->front());
  std::string ids;
  for (const std::string& path : *paths) {
    if (id_of(path) == id) return get(path);
    ids += (ids.empty() ? "" : ", ") + in_quotes(id_of(path));
  }
  for (const std::string& path : id.empty() ? std::vector<std::string>{} : *paths) {
    auto found = get(path);
    if (found ? lower_case(text(*found, "/UUID")) == lower_case(id) : !found.error().absent) return found;
  }
  return failed({"cannot tell which system of " + name() + " is this host",
                 ids.empty() ? "it lists none" : "it has " + shortened(ids, 200),
                 "set `system` to its id or UUID"});
}

}  // namespace wattle::platform::redfish
