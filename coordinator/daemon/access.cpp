#include "coordinator/daemon/access.hpp"

#include <fmt/core.h>
#include <grp.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "platform/log.hpp"
#include "platform/user_name.hpp"

namespace wattle::coordinator {
namespace {

Result<std::optional<std::uint32_t>> group_named(const std::string& name,
                                                 std::string_view table = "[access]") {
  if (name.empty()) return std::nullopt;
  if (const group* entry = getgrnam(name.c_str())) return entry->gr_gid;
  return fail("there is no group " + in_quotes(name), "",
              fmt::format("make it with groupadd, or correct {}", table));
}

Result<std::uint32_t> id_of(const Cap& cap) {
  if (cap.over == Cap::Over::each_user) return 0;
  if (cap.name.empty()) return fail("a [[cap]] has an empty name");
  if (cap.over == Cap::Over::group)
    return group_named(cap.name, "its [[cap]]").map([](auto gid) { return *gid; });
  if (const passwd* entry = getpwnam(cap.name.c_str())) return entry->pw_uid;
  return fail("there is no user " + in_quotes(cap.name), "", "correct or remove its [[cap]]");
}

Result<std::vector<Cap>> looked_up(std::vector<Cap> caps) {
  // Accounts come and go, and one that is gone submits nothing.
  std::erase_if(caps, [](const Cap& cap) {
    const bool is_gone = cap.over == Cap::Over::user && !cap.name.empty() && !id_of(cap);
    if (is_gone)
      platform::log::warning("there is no user {}, so their [[cap]] is left out", in_quotes(cap.name));
    return is_gone;
  });
  const auto general = std::ranges::find(caps, Cap::Over::each_user, &Cap::over);
  for (Cap& cap : caps) {
    const auto id = id_of(cap);
    if (!id) return fail(id.error());
    cap.id = *id;
    if (cap.over != Cap::Over::user || general == caps.end()) continue;
    const auto inherit = [&](auto Cap::*key) {
      if (!(cap.*key)) cap.*key = (*general).*key;
    };
    inherit(&Cap::cores);
    inherit(&Cap::memory);
    for (const auto key : {&Cap::gpus, &Cap::tasks, &Cap::reservations}) inherit(key);
  }
  return caps;
}

// The group to run in, if `named` is the user themselves: nothing, their name, "UID" or "UID:GID".
std::optional<std::uint32_t> own_group(const std::string& named, const User& user) {
  const auto parts = split(named, ':');
  if (!named.empty() && parts[0] != user.owner.name && parts[0] != std::to_string(user.owner.uid))
    return std::nullopt;
  if (parts.size() < 2) return user.gid;
  const auto gid = parse_whole_number(parts[1], 0, UINT32_MAX);
  return parts.size() == 2 && gid && std::ranges::count(user.owner.groups, *gid) > 0 ? std::optional(*gid)
                                                                                     : std::nullopt;
}

}  // namespace

Result<> confine_to_submitter(JobSpec& job, const User& user) {
  const bool operates = user.role == AccessRole::operate;
  if (job.priority > 0 && !operates)
    return fail(fmt::format("the user {} may not raise a job's priority", user.owner.name), "",
                "give 0 or less, or ask an operator to submit it");
  if (user.runs_as_anyone) return {};
  for (TaskSpec& task : job.tasks) {
    const std::optional<std::uint32_t> gid = own_group(task.user, user);
    if (!gid && operates) continue;
    if (!gid) {
      return fail(fmt::format("the user {} may not run a task as {}", user.owner.name, in_quotes(task.user)),
                  "",
                  "leave the user out, or ask to join the group that the coordinator's [access] names as "
                  "any_user_group");
    }
    task.user = fmt::format("{}:{}", user.owner.uid, *gid);
    task.submitter = {user.owner.name, user.owner.groups};
  }
  return {};
}

Result<Access> Access::from(const platform::CoordinatorConfig& config) {
  const auto operators = group_named(config.operator_group);
  if (!operators) return fail(operators.error());
  const auto submitters = group_named(config.submit_group);
  if (!submitters) return fail(submitters.error());
  const auto any_users = group_named(config.any_user_group);
  if (!any_users) return fail(any_users.error());
  auto caps = looked_up(config.caps);
  if (!caps) return fail(caps.error());
  Access access;
  access.any_user_group_ = *any_users;
  access.caps_ = std::move(*caps);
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
  const std::set groups(caller.groups.begin(), caller.groups.end());
  User user{.owner = {caller.uid, name, {groups.begin(), groups.end()}},
            .gid = caller.groups.back(),
            .runs_as_anyone = caller.uid == 0 || is_in(any_user_group_)};
  if (is_in(submit_group_)) user.role = AccessRole::submit;
  if (caller.uid == 0 || caller.uid == geteuid() || is_in(operator_group_)) user.role = AccessRole::operate;
  return user;
}

Result<platform::Caller> account_named(const std::string& name) {
  const passwd* entry = getpwnam(name.c_str());
  if (entry == nullptr)
    return fail(fmt::format("there is no user {} on the coordinator's machine", in_quotes(name)));
  const auto [uid, gid] = std::pair(entry->pw_uid, entry->pw_gid);
  platform::Caller caller{.uid = uid};
  for (int count = 0; getgrouplist(name.c_str(), gid, caller.groups.data(), &count) < 0;)
    caller.groups.resize(count);
  caller.groups.push_back(gid);
  return caller;
}

Result<User> Access::identify(const RemoteKey& key, Time now) {
  // No account can have this uid, so it owns no job.
  if (key.account.empty()) return User{.owner = {UINT32_MAX, key.name}, .key = key.name};
  auto known = accounts_.find(key.account);
  if (known == accounts_.end() || now > known->second.second + 1min) {
    const auto account = account_named(key.account);
    if (!account) return fail(account.error());
    known = accounts_.insert_or_assign(key.account, std::pair(*account, now)).first;
  }
  User user = identify(known->second.first);
  user.role = key.role;
  user.key = key.name;
  return user;
}

}  // namespace wattle::coordinator
