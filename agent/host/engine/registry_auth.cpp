#include "agent/host/engine/registry_auth.hpp"

#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "platform/base64.hpp"
#include "platform/files.hpp"

namespace wattle::agent {
namespace {

using nlohmann::json;

constexpr std::string_view implied_registry = "docker.io";

// "https://Registry.example/v1/" gives "registry.example/". Podman's entries may go on with a namespace.
std::string prefix_of(std::string_view entry) {
  if (const std::size_t scheme = entry.find("://"); scheme != entry.npos) {
    entry.remove_prefix(scheme + 3);
    entry = entry.substr(0, entry.find('/'));
  }
  std::string prefix = lower_case(entry);
  if (prefix == "index." + std::string(implied_registry)) prefix = implied_registry;
  return prefix.ends_with('/') ? prefix : prefix + '/';
}

std::string full_name_of(std::string_view image) {
  const std::string_view first = image.substr(0, image.find('/'));
  const bool names_registry =
      first != image && (first.find_first_of(".:") != first.npos || first == "localhost");
  const std::string name =
      lower_case(image.substr(0, std::min(image.find('@'), image.find(':', image.rfind('/') + 1)))) + '/';
  return names_registry ? name : std::string(implied_registry) + '/' + name;
}

std::string text_at(const json& entry, const char* key) {
  const auto found = entry.find(key);
  return found != entry.end() && found->is_string() ? found->get<std::string>() : "";
}

}  // namespace

Result<std::string> registry_auth(const std::filesystem::path& file, std::string_view image) {
  auto text = platform::read_text_file(file);
  if (!text) return text;
  const std::string what = "cannot use the credentials in " + printable(file.native());
  const json all = json::parse(
      *text, [](int depth, auto, auto&) { return depth < 8; }, false);
  if (!all.is_object() || !all.value("auths", json::object()).is_object())
    return fail(what, "it is not the JSON that a login writes",
                "make it with `podman login --authfile FILE` or `docker --config DIR login`");

  const std::string name = full_name_of(image);
  const json entries = all.value("auths", json::object());
  std::string key;
  for (const auto& entry : entries.items())
    if (name.starts_with(prefix_of(entry.key())) &&
        (key.empty() || prefix_of(entry.key()).size() > prefix_of(key).size()))
      key = entry.key();
  if (key.empty()) return "";

  const json& entry = entries.at(key);
  const std::string pair = platform::from_base64(text_at(entry, "auth")).value_or("");
  const std::size_t colon = pair.find(':');
  json auth{{"serveraddress", name.substr(0, name.find('/'))},
            {"username", colon != pair.npos ? pair.substr(0, colon) : text_at(entry, "username")},
            {"password", colon != pair.npos ? pair.substr(colon + 1) : text_at(entry, "password")},
            {"identitytoken", text_at(entry, "identitytoken")}};
  if (auth.value("password", "").empty() && auth.value("identitytoken", "").empty())
    return fail(
        what, "its entry for " + printable(key) + " holds no password, as when a credential helper keeps it",
        "log in without a helper");
  return platform::to_base64(auth.dump(-1, ' ', false, json::error_handler_t::replace),
                             platform::Base64::url);
}

}  // namespace wattle::agent
