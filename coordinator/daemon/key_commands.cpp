// Remote keys. Only their public halves ever come here.

#include <fmt/core.h>

#include "coordinator/daemon/addresses.hpp"
#include "coordinator/daemon/request.hpp"
#include "core/text.hpp"

namespace wattle::coordinator {
namespace {

constexpr std::array<std::string_view, 3> role_names{"view", "submit", "operate"};

Json details_of(const RemoteKey& key) {
  return {{"name", key.name},
          {"role", role_names.at(static_cast<std::size_t>(key.role))},
          {"user", key.account.empty() ? Json() : Json(key.account)},
          {"created", to_text(std::chrono::floor<std::chrono::seconds>(key.created))}};
}

// The event also brings about the write that the key's change goes with.
void announce(const Request& request, std::string kind, const std::string& name, std::string_view text) {
  request.services.logic.log({.at = request.now,
                              .kind = std::move(kind),
                              .actor = request.user.actor(),
                              .text = fmt::format("the key {} {}", name, text)});
}

Result<std::string> fresh_key(const Request& request, const std::string& name) {
  const auto key = platform::parse_public_key(request.body.at("key").get<std::string>());
  if (!key) return fail(key.error());
  std::string text = platform::to_text(*key);
  const RemoteKey* holder = request.services.remote_keys.holder_of(text);
  const auto is_its = [&](const Host& host) {
    return host.record.key == text || host.record.join_key == text;
  };
  if ((holder != nullptr && holder->name != name) ||
      std::ranges::any_of(request.services.logic.cluster().hosts, is_its))
    return fail("that key is in use already");
  return text;
}

Result<RemoteKey> wanted_key(const Request& request) {
  RemoteKey key{
      .name = request.body.at("name"), .account = request.body.value("user", ""), .created = request.now};
  if (!is_name(key.name))
    return fail(in_quotes(key.name) + " cannot name a key", "", "use letters, digits, '.', '_' and '-'");
  const auto* role = std::ranges::find(role_names, request.body.at("role").get<std::string>());
  if (role == role_names.end()) return fail("--role takes view, submit or operate");
  key.role = static_cast<AccessRole>(role - role_names.begin());
  if (key.role == AccessRole::view && !key.account.empty())
    return fail("a key that only views is no user's", "", "leave --user out");
  if (key.role == AccessRole::submit && key.account.empty())
    return fail("a key that submits needs a user", "", "say whose its jobs are, with --user");
  if (key.role == AccessRole::operate && key.account.empty()) key.account = "root";
  if (const auto account = key.account.empty() ? platform::Caller{} : account_named(key.account); !account)
    return fail(account.error());
  return fresh_key(request, key.name).map([&](const std::string& text) {
    key.key = text;
    return key;
  });
}

void add(const Request& request) {
  Services& services = request.services;
  const auto key = wanted_key(request);
  if (!key) return request.reject(key.error());
  const RemoteKey* known = services.remote_keys.named(key->name);
  if (known != nullptr && known->key != key->key)
    return request.refuse(
        {"there is a key called " + key->name + " already", "", "revoke it first, or choose another name"});
  Json answer = details_of(*key);
  if (known == nullptr) {
    services.remote_keys.put(*key);
    announce(
        request, "key.added", key->name,
        "may " + answer["role"].get<std::string>() + (key->account.empty() ? "" : " as " + key->account));
  }
  answer["coordinator_key"] = platform::to_text(services.keys.public_key);
  answer["addresses"] = {platform::to_text(services.advertised)};
  for (const platform::Address& address : fallbacks_for(services.advertised))
    answer["addresses"].push_back(platform::to_text(address));
  request.answer_once_stored([answer] { return answer; });
}

void list(const Request& request) {
  Json keys = Json::array();
  for (const auto& entry : request.services.remote_keys.all()) keys.push_back(details_of(entry.second));
  request.answer(std::move(keys));
}

void revoke(const Request& request) {
  const std::string name = request.body.at("name");
  if (request.services.remote_keys.named(name) == nullptr)
    return request.reject({"there is no key " + in_quotes(name), "", "`wattle key list` lists them"});
  request.services.remote_keys.erase(name);
  announce(request, "key.revoked", name, "is revoked");
  request.answer_once_stored([name] { return Json{{"name", name}}; });
}

void rotate(const Request& request) {
  const RemoteKey* own = request.services.remote_keys.named(request.user.key);
  if (own == nullptr)
    return request.reject({"only a key's holder can rotate it", "", "name its file with --key"});
  const auto fresh = fresh_key(request, own->name);
  if (!fresh) return request.reject(fresh.error());
  RemoteKey key = *own;
  // One that is still there is the one that the caller came with.
  if (key.previous_key.empty()) key.previous_key = key.key;
  key.key = *fresh;
  key.created = request.now;
  request.services.remote_keys.put(key);
  announce(request, "key.rotated", key.name, "has a successor");
  request.answer_once_stored([key] { return details_of(key); });
}

}  // namespace

void note_use_of_key(const Request& request, Event event) {
  if (request.user.key.empty()) return;
  event.at = request.now;
  event.kind = "key.used";
  event.actor = request.user.actor();
  request.services.logic.log(std::move(event));
}

void add_key_commands(Commands& commands) {
  commands["key.add"] = {.handle = add};
  commands["key.list"] = {AccessRole::operate, false, list};
  // It holds at once, even while the store takes no writes.
  commands["key.revoke"] = {AccessRole::operate, false, revoke};
  commands["key.rotate"] = {AccessRole::view, true, rotate};
}

}  // namespace wattle::coordinator
