#pragma once

// The operator's caps on what users and groups hold at once.

#include <span>

#include "coordinator/logic/cluster.hpp"
#include "coordinator/logic/placement/unit.hpp"

namespace wattle::coordinator {

enum class Capped { cores, memory, tasks, gpus };

/// A cap that something would pass.
struct Excess {
  const Cap* cap = nullptr;
  Capped what = Capped::cores;
};

inline Holding holding_of(const Unit& unit) { return {unit.total, std::ssize(unit.tasks)}; }

/// The user's own cap, or else the one over each user, which leaves root free. Null if there is neither.
const Cap* cap_of_user(std::span<const Cap> caps, std::uint32_t uid);
/// That one, and those of their groups.
std::vector<const Cap*> caps_over(std::span<const Cap> caps, const Owner& owner);

/// What counts against the cap now.
Holding held_under(const Cluster& cluster, const Cap& cap, const Owner& owner);
/// What the cap does not allow `more` of, on top of `held`.
std::optional<Capped> passed(const Cap& cap, const Holding& held, const Holding& more);
/// The first cap that the owner would pass with `more`.
std::optional<Excess> excess_of(const Cluster& cluster, const Owner& owner, const Holding& more);

/// "the cap of 8 cores on the user ada"
std::string describe(const Excess& excess, const Owner& owner);
/// The same, with what is held and wanted.
std::string describe(const Cluster& cluster, const Excess& excess, const Owner& owner, const Holding& more);

/// Refuses a job that would pass a cap even if nothing else ran.
Result<> check_within_caps(std::span<const Cap> caps, const Job& job);

}  // namespace wattle::coordinator
