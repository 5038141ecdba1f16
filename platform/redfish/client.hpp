#pragma once

#include <nlohmann/json_fwd.hpp>

#include <optional>
#include <string>
#include <vector>

#include "platform/web_client.hpp"

namespace wattle::platform::redfish {

using Json = nlohmann::json;

struct Failure {
  Error error;
  bool absent = false;    ///< The service works, and does not offer this resource.
  bool conflict = false;  ///< It may have refused only because of the state that its host is in.
};

template <class T>
using Answer = tl::expected<T, Failure>;

inline tl::unexpected<Failure> failed(Error error, bool absent = false) {
  return tl::unexpected(Failure{std::move(error), absent});
}

// These take a JSON pointer, and give null or nothing for what is missing or of another type.
const Json& part(const Json& resource, const char* pointer);
std::string text(const Json& resource, const char* pointer);
std::string link(const Json& resource, const char* pointer);
std::vector<std::string> links(const Json& resource, const char* pointer);

enum class Login {
  session,       ///< For polling.
  each_request,  ///< For rare calls: basic authentication leaves nothing behind, even after a crash.
};

/// A BMC's Redfish service. BMCs have few sessions, and leaked ones lock administrators out, so this holds
/// at most one and closes it when it goes. Calls block.
class Client {
 public:
  explicit Client(WebService service, Login login = Login::session)
      : web_(std::move(service), 10s), login_(login) {}
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() { log_out(); }

  Answer<Json> get(const std::string& path);
  /// Sent once only. `purpose` completes "refuses …".
  Answer<void> post(const std::string& path, const Json& body, const std::string& purpose);
  void hang_up() { web_.hang_up(); }
  /// The paths in one of the root's collections: "/Systems" or "/Chassis".
  Answer<std::vector<std::string>> members(const char* collection);
  /// The system with this id or UUID; or, if that is empty, the only one.
  Answer<Json> system(const std::string& id);

  [[nodiscard]] std::string name() const { return "the BMC at " + origin_of(web_.service().url); }

 private:
  struct Refusal {
    Error error;
    std::string password;
    Time until;
  };

  Result<> log_in();
  Result<> open_session(const std::string& sessions, const std::string& password);
  void log_out();
  Result<HttpReply> send(WebRequest request);
  Error refused(const HttpReply& reply, const std::string& password);
  [[nodiscard]] Error explain(const HttpReply& reply, const std::string& what) const;

  WebClient web_;
  Login login_;
  bool logged_in_ = false;
  std::string token_;  ///< Empty for a service without sessions.
  std::string session_;
  std::optional<Refusal> refusal_;
};

/// The last part of a path.
std::string id_of(std::string_view path);

}  // namespace wattle::platform::redfish
