#pragma once

#include <pwd.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace wattle::platform {

// Nothing if no account has the uid. Safe on any thread, but it may wait for a directory service.
inline std::optional<std::string> user_name(std::uint32_t uid) {
  std::vector<char> buffer(16 << 10);
  passwd account{};
  passwd* found = nullptr;
  ::getpwuid_r(uid, &account, buffer.data(), buffer.size(), &found);
  if (found == nullptr) return std::nullopt;
  return account.pw_name;
}

// "ada", or "uid 1000" if no account has it.
inline std::string user_name_or_uid(std::uint32_t uid) {
  return user_name(uid).value_or("uid " + std::to_string(uid));
}

}  // namespace wattle::platform
