#include "cli/study/comparison.hpp"

#include <numeric>

namespace wattle::study {

void add_baselines(Comparison& comparison) {
  const Trial& model = comparison.policies.front();
  Trial always_on{.name = "always on", .input = model.input, .variant = model.variant};
  always_on.variant.settings.placement = "first-fit";
  always_on.variant.settings.scaling = "none";
  always_on.variant.settings.migration = "none";
  always_on.variant.settings.idle = "stay-on";

  Trial timed = always_on;
  timed.name = "off after 30 idle minutes";
  timed.variant.settings.idle = "off-after";
  timed.variant.settings.idle_time = 30min;

  comparison.policies.insert(comparison.policies.begin(), {always_on, timed});
  comparison.baselines = 2;
}

void add_steps(Comparison& comparison) {
  using coordinator::Settings;
  constexpr std::pair<std::string_view, std::string Settings::*> changes[] = {
      {"power-off", &Settings::idle},
      {"placement", &Settings::placement},
      {"scaling", &Settings::scaling},
      {"migration", &Settings::migration}};

  const Settings& goal = comparison.policies.back().variant.settings;
  Trial step = comparison.policies.front();
  for (const auto& [name, policy] : changes) {
    if (step.variant.settings.*policy == goal.*policy && name == "placement") continue;
    step.name = name;
    step.variant.settings.*policy = goal.*policy;
    comparison.steps.push_back(step);
  }
}

std::vector<Trial*> Plan::trials() {
  std::vector<Trial*> all;
  for (Comparison& comparison : comparisons) {
    for (Trial& policy : comparison.policies) all.push_back(&policy);
    for (Trial& step : comparison.steps) all.push_back(&step);
  }
  return all;
}

std::vector<std::uint64_t> seeds_from(std::uint64_t first, std::uint32_t count) {
  std::vector<std::uint64_t> seeds(count);
  std::iota(seeds.begin(), seeds.end(), first);
  return seeds;
}

}  // namespace wattle::study
