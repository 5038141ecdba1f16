#include "coordinator/daemon/access.hpp"

#include <fmt/core.h>
#include <grp.h>
#include <unistd.h>

#include <algorithm>

#include "core/text.hpp"
#include "platform/user_name.hpp"

namespace wattle::coordinator {
namespace {

Result<std::optional<std::uint32_t>> group_named(const std::string& name) {
  if (name.empty()) return std::nullopt;
  if (const group* entry = getgrnam(name.c_str())) return entry->gr_gid;
  return fail(fmt::format("there is no group \"{}\"", name), "",
              "make it with groupadd, or correct [access]");
}

}  // namespace

Result<Access> Access::from(const platform::CoordinatorConfig& config) {
  const auto operators = group_named(config.operator_group);
  if (!operators) return fail(operators.error());
  const auto submitters = group_named(config.submit_group);
  if (!submitters) return fail(submitters.error());
  Access access;
  access.operator_group_ = *operators;
  access.submit_group_ = *submitters;
  return access;
}

User Access::identify(const platform::Caller& caller) {
  std::string& name = names_[caller.uid];
  if (name.empty()) name = printable(platform::user_name_or_uid(caller.uid));
  const auto is_in = [&](std::optional<std::uint32_t> group) {
    return std::find(caller.groups.begin(), caller.groups.end(), group) != caller.groups.end();
  };
  User user{.owner = {caller.uid, name}};
  if (is_in(submit_group_)) user.role = AccessRole::submit;
  if (caller.uid == 0 || caller.uid == geteuid() || is_in(operator_group_)) user.role = AccessRole::operate;
  return user;
}

}  // namespace wattle::coordinator
