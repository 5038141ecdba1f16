#pragma once

#include <compare>
#include <cstdint>
#include <type_traits>

namespace wattle {

enum class JobId : std::uint64_t {};
enum class HostId : std::uint32_t {};
/// One try at running one task on one host. Never reused, not even by a new or restored store.
enum class AttemptId : std::uint64_t {};
/// Counts a state machine's writes. Confirming one confirms all before it.
enum class WriteId : std::uint64_t {};

template <class Id>
requires std::is_enum_v<Id>
constexpr auto number(Id id) { return static_cast<std::underlying_type_t<Id>>(id); }

template <class Id>
requires std::is_enum_v<Id>
constexpr Id after(Id id) { return Id{number(id) + 1}; }

/// One container's worth of a job. `index` runs over all its tasks, with each `count` spelled out.
struct TaskId {
  JobId job{};
  std::uint32_t index = 0;

  friend constexpr auto operator<=>(const TaskId&, const TaskId&) = default;
};

}  // namespace wattle
