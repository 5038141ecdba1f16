#pragma once

#include "models/library.hpp"
#include "platform/config/coordinator_config.hpp"

namespace wattle::coordinator {

/// A configuration, and the models that it names, as they were at one reading.
struct LoadedConfig {
  platform::CoordinatorConfig config;
  models::Library models;
};

}  // namespace wattle::coordinator
