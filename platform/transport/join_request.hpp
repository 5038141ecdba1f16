#pragma once

// How `wattle join` and `wattle leave` talk to the agent: a file each way in its state folder. A request
// waits there for an agent that starts later, and stays until the agent has given its last answer.

#include <cstdint>
#include <filesystem>
#include <optional>

#include "platform/transport/identity.hpp"

namespace wattle::platform {

struct JoinRequest {
  std::uint64_t id = 0;
  std::optional<JoinToken> token;  ///< Without one, the host is to leave.
  bool replace = false;            ///< It may end a membership of another cluster, or under another name.
  bool force = false;              ///< It may end a membership under running tasks.

  bool operator==(const JoinRequest&) const = default;
};

struct JoinAnswer {
  enum class State { trying, done, refused };

  std::uint64_t id = 0;
  State state = State::trying;
  Error trouble;
};

Result<> write_join_request(const std::filesystem::path& folder, const JoinRequest& request);
Result<std::optional<JoinRequest>> read_join_request(const std::filesystem::path& folder);
/// Leaves a later request in place.
void remove_join_request(const std::filesystem::path& folder, std::uint64_t id);

Result<> write_join_answer(const std::filesystem::path& folder, const JoinAnswer& answer);
std::optional<JoinAnswer> read_join_answer(const std::filesystem::path& folder, std::uint64_t id);

enum class JoinKind {
  again,    ///< The host is that member already.
  first,    ///< It is in no cluster.
  new_key,  ///< It stays the same member of the same cluster.
  replace,
};

/// What the token would do to this host, or why it must not.
Result<JoinKind> judge_join(const std::filesystem::path& folder, const JoinToken& token, bool may_replace);

}  // namespace wattle::platform
