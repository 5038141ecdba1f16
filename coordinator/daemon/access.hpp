#pragma once

#include <map>
#include <optional>

#include "coordinator/logic/records.hpp"
#include "coordinator/store/keys.hpp"
#include "platform/config/coordinator_config.hpp"
#include "platform/control.hpp"

namespace wattle::coordinator {

struct User {
  Owner owner;
  AccessRole role = AccessRole::view;
  std::uint32_t gid = 0;
  bool runs_as_anyone = false;  ///< Their tasks run as their images' users, unless they name another.
  std::string key;              ///< The name of the remote key that they came with, if any.

  /// For events.
  [[nodiscard]] std::string actor() const { return key.empty() ? owner.name : "key " + key; }
  [[nodiscard]] bool controls(const JobRecord& job) const {
    return role == AccessRole::operate || job.owner.uid == owner.uid;
  }
};

/// Has the job run with its submitter's uid and groups, and refuses what only an operator may ask for.
Result<> confine_to_submitter(JobSpec& job, const User& user);

/// As the kernel would give it for a fresh login.
Result<platform::Caller> account_named(const std::string& name);

/// Gives a local caller its role: root and the coordinator's own user operate, and groups add others.
class Access {
 public:
  static Result<Access> from(const platform::CoordinatorConfig& config);

  User identify(const platform::Caller& caller);
  /// The role is the key's, whatever its account's groups are.
  Result<User> identify(const RemoteKey& key, Time now);
  /// With their names looked up. A user's own has what it leaves out from the one over each user.
  [[nodiscard]] const std::vector<Cap>& caps() const { return caps_; }

 private:
  std::optional<std::uint32_t> operator_group_;
  std::optional<std::uint32_t> submit_group_;
  std::optional<std::uint32_t> any_user_group_;
  std::map<std::string, std::pair<platform::Caller, Time>>
      accounts_;  ///< Keys' accounts, and when each was looked up.
  std::vector<Cap> caps_;
  std::map<std::uint32_t, std::string> names_;  ///< A look-up may cross the network, so each is made once.
};

}  // namespace wattle::coordinator
