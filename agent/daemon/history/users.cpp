#include "agent/daemon/history/users.hpp"

#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <systemd/sd-login.h>

#include <cstdlib>
#include <memory>
#include <optional>
#include <set>
#include <span>

#include "platform/releaser.hpp"
#include "platform/user_name.hpp"

namespace wattle::agent {
namespace {

using Allocated = std::unique_ptr<void, platform::Releaser<std::free>>;

// A group's entry lists all its members.
constexpr std::size_t entry_bytes = 64 << 10;

std::optional<User> look_up(const std::string& name) {
  std::vector<char> buffer(entry_bytes);
  passwd account{};
  passwd* found = nullptr;
  ::getpwnam_r(name.c_str(), &account, buffer.data(), buffer.size(), &found);
  if (found == nullptr) return std::nullopt;
  User user{account.pw_name, fmt::format("gid {}", account.pw_gid)};
  group entry{};
  group* primary = nullptr;
  ::getgrgid_r(account.pw_gid, &entry, buffer.data(), buffer.size(), &primary);
  if (primary != nullptr) user.group = entry.gr_name;
  return user;
}

std::string property(int (*get)(const char*, char**), const char* session) {
  char* value = nullptr;
  if (get(session, &value) < 0) return {};
  const Allocated owned(value);
  return value;
}

}  // namespace

const User& Users::with(std::uint32_t uid) {
  const auto [place, is_new] = by_uid_.try_emplace(uid);
  if (is_new) place->second = named(platform::user_name_or_uid(uid));
  return place->second;
}

const User& Users::named(const std::string& name) {
  const auto [place, is_new] = by_name_.try_emplace(name);
  if (is_new) place->second = look_up(name).value_or(User{name});
  return place->second;
}

std::vector<std::uint32_t> logged_in_users() {
  char** list = nullptr;
  const int count = sd_get_sessions(&list);
  const Allocated owned_list(static_cast<void*>(list));
  std::set<std::uint32_t> uids;
  for (char* session : std::span(list, std::max(count, 0))) {
    const Allocated owned(session);
    uid_t uid = 0;
    if (property(sd_session_get_class, session).starts_with("user") &&
        property(sd_session_get_state, session) != "closing" && sd_session_get_uid(session, &uid) >= 0)
      uids.insert(uid);
  }
  return {uids.begin(), uids.end()};
}

}  // namespace wattle::agent
