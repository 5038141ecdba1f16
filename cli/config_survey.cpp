#include "cli/config_survey.hpp"

#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include "agent/host/engine/registry_auth.hpp"
#include "core/text.hpp"
#include "models/library.hpp"
#include "models/weights.hpp"
#include "platform/clock.hpp"
#include "platform/files.hpp"
#include "platform/grid/rate_source.hpp"
#include "platform/switches/switch.hpp"
#include "platform/transport/token.hpp"

namespace wattle::cli {
namespace {

struct Surveyor {
  template <class T>
  void warn_unless(std::string_view key, const Result<T>& result) {
    if (!result) found.warnings.push_back(fmt::format("{}: {}", key, describe(result.error())));
  }

  /// A file that can be read here and is no such model is none anywhere.
  template <class Load>
  void try_model(std::string_view key, const std::filesystem::path& file, std::size_t most_bytes, Load load) {
    const auto bytes = platform::read_file(file, Bytes{static_cast<std::int64_t>(most_bytes)});
    if (!bytes && access(file.c_str(), R_OK) != 0) return warn_unless(key, bytes);
    if (!bytes) return found.faults.push_back(fmt::format("{}: {}", key, describe(bytes.error())));
    if (const auto loaded = load(*bytes); !loaded)
      found.faults.push_back(
          fmt::format("{}: cannot use {}: {}", key, file.native(), describe(loaded.error())));
  }

  void try_library_model(std::string_view key, std::string_view name, const std::filesystem::path& file) {
    try_model(key, file, models::most_model_bytes,
              [name](std::string_view bytes) { return models::Library().load(name, bytes); });
  }

  Survey found;
};

// A bare name is left alone: the daemon's PATH may not be this one.
Result<> can_run(const std::vector<std::string>& command) {
  if (command.empty() || !command.front().starts_with('/') || access(command.front().c_str(), X_OK) == 0)
    return {};
  return fail("cannot run " + command.front(), errno_text(errno));
}

Result<> has_group(const std::string& name) {
  if (name.empty() || getgrnam(name.c_str()) != nullptr) return {};
  return fail(fmt::format("there is no group \"{}\" on this machine", name), "",
              "a coordinator here would refuse this file");
}

Result<> has_holder(const Cap& cap) {
  if (cap.over == Cap::Over::group) return has_group(cap.name);
  if (cap.over == Cap::Over::each_user || getpwnam(cap.name.c_str()) != nullptr) return {};
  return fail(fmt::format("there is no user \"{}\" on this machine", cap.name));
}

Result<> has_series(const std::string& source, platform::RateKind kind) {
  if (source.empty()) return {};
  const auto rate = platform::read_rate(source, kind);
  if (!rate) return fail(rate.error());
  const std::optional<Time> end = rate->tariff()->end();
  if (!end || *end > platform::now()) return {};
  return fail("the series ended at " + to_text(*end), "", "the planner needs the hours to come");
}

}  // namespace

Survey survey(const platform::AgentConfig& config) {
  Surveyor look;
  if (const auto& token = config.cluster.token_file)
    look.warn_unless("cluster.token_file", platform::read_token_file(*token));
  if (const auto& weights = config.scaling.weights)
    look.try_model("scaling.weights", *weights, models::qmix_weights.max_bytes,
                   [](std::string_view bytes) { return models::load_weights(bytes); });
  if (const auto& gnn = config.meter.gnn; gnn && !gnn->empty())
    look.try_library_model("meter.gnn", "gnn", *gnn);
  look.warn_unless("power.shutdown_command", can_run(config.power.shutdown_command));
  look.warn_unless("power.veto_command", can_run(config.power.veto_command));
  look.warn_unless("power.pause_command", can_run(config.power.pause_command));
  look.warn_unless("power.resume_command", can_run(config.power.resume_command));
  if (const auto& file = config.engine.auth_file)
    look.warn_unless("engine.auth_file", agent::registry_auth(*file, "localhost/any"));
  return look.found;
}

Survey survey(const platform::CoordinatorConfig& config) {
  Surveyor look;
  look.warn_unless("access.operator_group", has_group(config.operator_group));
  look.warn_unless("access.submit_group", has_group(config.submit_group));
  look.warn_unless("access.any_user_group", has_group(config.any_user_group));
  for (const Cap& cap : config.caps) look.warn_unless("cap", has_holder(cap));
  look.warn_unless("grid.price", has_series(config.price, platform::RateKind::price));
  look.warn_unless("grid.carbon", has_series(config.carbon, platform::RateKind::carbon));
  for (const auto& [name, file] : config.models) look.try_library_model("models." + name, name, file);
  for (const auto& [name, commands] : config.switches) {
    look.warn_unless("switch " + name, can_run(commands.on));
    look.warn_unless("switch " + name, can_run(commands.status));
  }
  return look.found;
}

Survey survey(const platform::Inventory& inventory) {
  Surveyor look{survey(platform::CoordinatorConfig{.switches = inventory.site})};
  for (const platform::Inventory::Host& host : inventory.hosts)
    look.warn_unless("host " + host.name, platform::checked(host.power_switch, inventory.site));
  return look.found;
}

Survey survey(const platform::CiConfig& config) {
  Surveyor look;
  if (config.gitlab)
    look.warn_unless("gitlab.token_file", platform::read_file(config.gitlab->web.password_file));
  if (config.github)
    look.warn_unless("github.token_file", platform::read_file(config.github->web.password_file));
  return look.found;
}

}  // namespace wattle::cli
