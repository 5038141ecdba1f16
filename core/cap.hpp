#pragma once

#include <optional>
#include <string>

#include "core/units.hpp"

namespace wattle {

/// The most that a user, or the members of a group together, may hold at once.
struct Cap {
  enum class Over { each_user, user, group };

  Over over = Over::each_user;
  std::string name;
  std::uint32_t id = 0;  ///< The uid or gid of `name`, once that has been looked up.
  std::optional<Cores> cores;
  std::optional<Bytes> memory;
  std::optional<std::int64_t> gpus;
  std::optional<std::int64_t> tasks;
  std::optional<std::int64_t> reservations;  ///< Hosts held on with `wattle reserve`. Not for a group.

  bool operator==(const Cap&) const = default;
};

}  // namespace wattle
