#pragma once

#include "agent/host/accounting/sampler.hpp"

namespace wattle::agent {

/// A sampler on this machine's sensors, as the configuration asks. It may take a few seconds. Call it before
/// any thread starts. Where it finds no sensor, it uses `network`, unless that is null.
Sampler open_sampler(const platform::AgentConfig& config, const Machine& given, const CgroupMounts& mounts,
                     const PowerNetwork& network,
                     Sensors::Preference preference = Sensors::Preference::widest);

/// For people: where the figures come from, and what they cover.
std::string describe_origin(const Sampler& sampler);

}  // namespace wattle::agent
