#include <fmt/core.h>

#include "agent/host/engine/checkpoint_support.hpp"
#include "cli/sensors/checks.hpp"

namespace wattle::cli {

Finding check_checkpoints(const LocalSetup& setup) {
  const platform::AgentConfig& config = setup.config;
  if (!config.migration.checkpoints)
    return {"checkpoints", Finding::Status::ok, "the configuration turns them off"};
  agent::Engine engine(config.engine.socket ? std::vector{*config.engine.socket}
                                            : agent::Engine::usual_sockets());
  const auto facts = agent::checkpoint_facts(engine, config.migration, "", setup.roots.procfs);
  if (!facts)
    return {"checkpoints", Finding::Status::note,
            "tasks can move only by restarting: " + describe({facts.error().what, facts.error().cause}),
            facts.error().cure};
  return {"checkpoints", Finding::Status::ok,
          fmt::format("tasks can move to other {} hosts, which must reach port {} here", facts->platform,
                      config.migration.advertise.value_or(config.migration.listen).port)};
}

}  // namespace wattle::cli
