#pragma once

#include <functional>
#include <map>
#include <vector>

#include "core/host.hpp"
#include "tests/sensors/web_server.hpp"

namespace wattle::test {

/// A Redfish BMC with one system. Like several real ones, it refuses to switch on a host that is on.
struct FakeBmc {
  FakeBmc();

  /// Pinned, and with the right password.
  [[nodiscard]] RedfishSwitch settings() const;

  TempDir dir;
  std::string state = R"("Off")";  ///< As JSON.
  std::string reset_action = R"("target": "/redfish/v1/reset")";
  /// By their paths under /redfish/v1. They come before all else.
  std::map<std::string, platform::HttpReply> replies;
  std::filesystem::path capture;  ///< Served in place of its own resources.
  std::function<void()> before_request = [] {};
  std::function<platform::HttpReply()> on_reset;

  std::vector<std::string> posts;  ///< "target body"
  int requests = 0;
  WebServer server;

 private:
  platform::HttpReply answer(platform::WebRequest request);
  [[nodiscard]] platform::HttpReply from_capture(std::string path) const;
};

}  // namespace wattle::test
