#include "tests/switches/fake_bmc.hpp"

#include <fmt/core.h>

#include <utility>

#include "platform/files.hpp"

namespace wattle::test {

using platform::HttpReply;

FakeBmc::FakeBmc()
    : on_reset([this] { return HttpReply{std::exchange(state, R"("On")") == R"("On")" ? 409 : 204}; }),
      server(true, [this](const platform::WebRequest& request) { return answer(request); }) {
  dir.write("password", "open sesame\r\n");
}

RedfishSwitch FakeBmc::settings() const {
  return {.url = server.origin(),
          .user = "wattle",
          .password_file = dir / "password",
          .pin = server.fingerprint()};
}

HttpReply FakeBmc::from_capture(std::string path) const {
  for (std::size_t at = 0; (at = path.find('/')) != std::string::npos;) path.replace(at, 1, "__");
  auto body = platform::read_file(capture / ((path.empty() ? "ServiceRoot" : path) + ".json"));
  if (!body) return {404};
  const std::size_t value = body->find(':', body->find("\"PowerState\""));
  if (value != std::string::npos) body->replace(value + 1, body->find(',', value) - value - 1, state);
  return {200, *body};
}

HttpReply FakeBmc::answer(platform::WebRequest request) {
  ++requests;
  before_request();
  const std::string path = request.target.substr(std::string_view("/redfish/v1/").size());
  if (request.method == "POST") posts.push_back(request.target + " " + request.json);
  if (replies.contains(path)) return replies[path];
  if (!path.empty() && request.headers["authorization"] != "Basic d2F0dGxlOm9wZW4gc2VzYW1l") return {401};
  if (request.method == "POST")
    return request.headers["content-type"] == "application/json" ? on_reset() : HttpReply{415};
  if (!capture.empty()) return from_capture(path);
  if (path.empty()) {
    return {200, R"({"Systems": {"@odata.id": "/redfish/v1/all"},
                     "Links": {"Sessions": {"@odata.id": "/redfish/v1/sessions"}}})"};
  }
  if (path == "all") return {200, R"({"Members": [{"@odata.id": "/redfish/v1/all/node"}]})"};
  if (path != "all/node") return {404};
  return {200, fmt::format(
                   R"({{"UUID": "AB-12", "PowerState": {}, "Actions": {{"#ComputerSystem.Reset": {{{}}}}}}})",
                   state, reset_action)};
}

}  // namespace wattle::test
