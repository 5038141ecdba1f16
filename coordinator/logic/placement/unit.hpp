#pragma once

#include <optional>
#include <span>
#include <vector>

#include "coordinator/logic/job.hpp"

namespace wattle::coordinator {

struct UnitTask {
  std::uint32_t index = 0;  ///< In its job.
  const TaskSpec* spec = nullptr;
  std::vector<Peer> peers;  ///< By their place in the unit.
  /// The hosts of linked tasks that are not in the unit, as when this one alone is tried again.
  std::vector<HostId> anchors;
};

/// Tasks that are placed all or none: a connected component of a job's graph.
struct Unit {
  /// Links to tasks that are not among `members` only leave `anchors`. `members` is sorted.
  Unit(const Job& job, std::span<const std::uint32_t> members);

  std::vector<UnitTask> tasks;
  Resources total;  ///< On one host, where their traffic costs nothing.
  std::optional<Time> deadline;
  bool constrained =
      false;  ///< By more than its cores and memory, such as by labels, ports, GPUs or anchors.
};

/// What task `position` takes of its host, with each of the unit's tasks on the host that `hosts` names.
Resources claim_of(const Unit& unit, std::span<const HostId> hosts, std::size_t position);

}  // namespace wattle::coordinator
