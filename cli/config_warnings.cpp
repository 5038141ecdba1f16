#include "cli/config_warnings.hpp"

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

class Warnings {
 public:
  template <class T>
  void unless(std::string_view key, const Result<T>& result) {
    if (!result) lines.push_back(fmt::format("{}: {}", key, describe(result.error())));
  }

  std::vector<std::string> lines;
};

Result<models::Weights> read_weights(const std::filesystem::path& file) {
  const auto bytes = platform::read_file(file, {static_cast<std::int64_t>(models::qmix_weights.max_bytes)});
  if (!bytes) return fail(bytes.error());
  return models::load_weights(*bytes);
}

Result<> has_model(std::string_view name, const std::filesystem::path& file) {
  return platform::read_file(file, Bytes{models::most_model_bytes}).and_then([&](const std::string& bytes) {
    return models::Library().load(name, bytes);
  });
}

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

std::vector<std::string> warnings_about(const platform::AgentConfig& config) {
  Warnings warn;
  if (const auto& token = config.cluster.token_file)
    warn.unless("cluster.token_file", platform::read_token_file(*token));
  if (const auto& weights = config.scaling.weights) warn.unless("scaling.weights", read_weights(*weights));
  if (const auto& gnn = config.meter.gnn; gnn && !gnn->empty())
    warn.unless("meter.gnn", has_model("gnn", *gnn));
  warn.unless("power.shutdown_command", can_run(config.power.shutdown_command));
  warn.unless("power.veto_command", can_run(config.power.veto_command));
  warn.unless("power.pause_command", can_run(config.power.pause_command));
  warn.unless("power.resume_command", can_run(config.power.resume_command));
  if (const auto& file = config.engine.auth_file)
    warn.unless("engine.auth_file", agent::registry_auth(*file, "localhost/any"));
  return warn.lines;
}

std::vector<std::string> warnings_about(const platform::CoordinatorConfig& config) {
  Warnings warn;
  warn.unless("access.operator_group", has_group(config.operator_group));
  warn.unless("access.submit_group", has_group(config.submit_group));
  warn.unless("access.any_user_group", has_group(config.any_user_group));
  for (const Cap& cap : config.caps) warn.unless("cap", has_holder(cap));
  warn.unless("grid.price", has_series(config.price, platform::RateKind::price));
  warn.unless("grid.carbon", has_series(config.carbon, platform::RateKind::carbon));
  for (const auto& [name, file] : config.models) warn.unless("models." + name, has_model(name, file));
  for (const auto& [name, commands] : config.switches) {
    warn.unless("switch " + name, can_run(commands.on));
    warn.unless("switch " + name, can_run(commands.status));
  }
  return warn.lines;
}

std::vector<std::string> warnings_about(const platform::Inventory& inventory) {
  Warnings warn{warnings_about(platform::CoordinatorConfig{.switches = inventory.site})};
  for (const platform::Inventory::Host& host : inventory.hosts)
    warn.unless("host " + host.name, platform::checked(host.power_switch, inventory.site));
  return warn.lines;
}

std::vector<std::string> warnings_about(const platform::CiConfig& config) {
  Warnings warn;
  if (config.gitlab) warn.unless("gitlab.token_file", platform::read_file(config.gitlab->web.password_file));
  if (config.github) warn.unless("github.token_file", platform::read_file(config.github->web.password_file));
  return warn.lines;
}

}  // namespace wattle::cli
