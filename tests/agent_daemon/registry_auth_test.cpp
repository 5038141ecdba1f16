#include "agent/host/engine/registry_auth.hpp"

#include <nlohmann/json.hpp>

#include "platform/base64.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"

namespace wattle::test {

using nlohmann::json;

TEST_CASE("a password goes only to its own registry, and the longest entry wins") {
  const TempDir folder;
  json entries;
  for (const std::string name :
       {"https://Registry.example/v1/", "registry.example/team", "registry.example:5000"})
    entries[name] = {{"auth", platform::to_base64("ada:of " + name)}};
  const auto file = folder.write("auth.json", json{{"auths", entries}}.dump());
  const auto password_for = [&](std::string_view image) -> std::string {
    const std::string auth = must(agent::registry_auth(file, image));
    return auth.empty()
               ? "none"
               : json::parse(platform::from_base64(auth, platform::Base64::url).value()).at("password");
  };
  CHECK(password_for("registry.example/app:1") == "of https://Registry.example/v1/");
  CHECK(password_for("registry.example/team/app@sha256:0f") == "of registry.example/team");
  CHECK(password_for("registry.example/teamster") == "of https://Registry.example/v1/");
  CHECK(password_for("registry.example:5000/app") == "of registry.example:5000");
  for (const char* other :
       {"registry.example.invalid/app", "registry.example:5001/app", "registry.example", "app"})
    CHECK(password_for(other) == "none");
}

TEST_CASE("credentials that cannot be used are named, and never quoted") {
  const TempDir folder;
  const auto fault = [&](std::string_view text) {
    return describe(agent::registry_auth(folder.write("auth.json", text), "registry.example/app").error());
  };
  CHECK(contains(fault(R"({"auths": {"registry.example": {}}, "credsStore": "pass"})"), "credential helper"));
  CHECK(!contains(fault("ada:secret"), "secret"));
}

}  // namespace wattle::test
