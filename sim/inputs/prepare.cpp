#include "sim/inputs/content.hpp"
#include "sim/inputs/fleets.hpp"

namespace wattle::sim {

Result<Study> prepare(const Input& input, const Choices& choices, std::uint64_t seed) {
  const auto* kind = std::get_if<WorkloadKind>(&input.content->value);
  const auto scenario =
      kind != nullptr
          ? std::make_shared<const Scenario>(generate({.kind = *kind, .seed = seed}))
          : std::shared_ptr<const Scenario>(input.content, &std::get<Scenario>(input.content->value));
  Study study{.workload = {scenario, &scenario->workload},
              .fleet = choices.fleet.value_or(scenario->fleet),
              .depends_on_seed = kind != nullptr};
  if (choices.hosts) study.fleet = resized(study.fleet, *choices.hosts);
  return study;
}

}  // namespace wattle::sim
