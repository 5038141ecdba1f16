#pragma once

// The fault simulation's world, with what a test needs to drive it by hand.

#include "sim/faults/world.hpp"
#include "tests/support/check.hpp"

namespace wattle::test {

using namespace coordinator;
using faults::Node;

TaskSpec task(Cores cores, Duration runtime, Bytes memory = 1_GiB, std::string image = "true");
JobSpec job_of(std::vector<TaskSpec> tasks);

class Rig : public faults::World {
 public:
  explicit Rig(std::uint64_t seed = 1) : World(seed) { start_coordinator(); }

  JobId submit(JobSpec spec, const Owner& owner = {.name = "owner"});
  /// Why it is not accepted, or "accepted".
  std::string refusal_of(JobSpec spec, const Owner& owner = {.name = "owner"});
  void set(std::string_view key, std::string_view value);

  bool reaches(const Node& node, PowerState state, Duration limit = 1h) {
    return run_until([&] { return host(node).record.power.state == state; }, limit);
  }

  /// As it is on disk.
  [[nodiscard]] Job stored(JobId id) const;
  [[nodiscard]] TaskState state_of(JobId id) const { return stored(id).state(); }
  [[nodiscard]] int count_events(std::string_view kind) const;
  std::string explain(JobId id);
  std::string explain(const Node& node);
};

}  // namespace wattle::test
