#include "agent/logic/scaling/factory.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "agent/logic/scaling/none.hpp"
#include "agent/logic/scaling/qmix.hpp"
#include "agent/logic/scaling/round_robin.hpp"
#include "agent/logic/scaling/threshold.hpp"
#include "agent/logic/scaling/uncapped.hpp"
#include "agent/logic/scaling/water_fill.hpp"
#include "core/policy_names.hpp"

namespace wattle::agent {

ScalingFactory scaling_factory(models::Weights weights, std::uint64_t seed) {
  return [weights = std::move(weights), table = std::make_shared<ThresholdTable>(seed)](
             std::string_view name) -> Result<std::unique_ptr<ScalingPolicy>> {
    if (name == "none") return std::make_unique<NoScaling>();
    if (name == "uncapped") return std::make_unique<Uncapped>();
    if (name == "water-fill") return std::make_unique<WaterFill>();
    if (name == "round-robin") return std::make_unique<RoundRobinScaling>();
    if (name == "threshold") return std::make_unique<Threshold>();
    if (name == "q-threshold") return std::make_unique<QThreshold>(table);
    if (name != "qmix")
      return fail(fmt::format("there is no scaling policy {:?}", name), {},
                  fmt::format("choose one of {}", fmt::join(scaling_policy_names, ", ")));
    if (!weights) return fail("cannot scale with qmix", "no weights are loaded", "choose water-fill");
    return std::make_unique<Qmix>(weights);
  };
}

}  // namespace wattle::agent
