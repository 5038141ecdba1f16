#include "agent/daemon/settings.hpp"

#include "platform/config/agent_paths.hpp"
#include "platform/files.hpp"

namespace wattle::agent {
namespace {

namespace fs = std::filesystem;
using platform::AgentConfig;

Result<models::Weights> load_weights(const std::optional<fs::path>& file) {
  if (!file) return models::shipped_weights();
  const auto bytes = platform::read_file(*file, {static_cast<std::int64_t>(models::qmix_weights.max_bytes)});
  if (!bytes) return fail("scaling.weights", describe(bytes.error()));
  auto weights = models::load_weights(*bytes);
  if (!weights) return fail("cannot use the weights in " + file->string(), describe(weights.error()));
  return weights;
}

}  // namespace

Result<AgentConfig> read_config(const Options& options) {
  std::error_code ignored;
  Result<AgentConfig> config = AgentConfig{};
  if (options.config_file || fs::exists(platform::usual_agent_config, ignored))
    config = platform::read_agent_config(options.config_file.value_or(platform::usual_agent_config));
  if (!config) return config;
  config->state_dir = options.state_folder.value_or(config->state_dir.value_or(platform::own_agent_state()));
  if (options.metrics) config->metrics = options.metrics;
  if (options.advise) config->scaling.advise = true;
  return config;
}

Result<Settings> settings_for(AgentConfig config, const KernelRoots& roots) {
  auto host = describe_host(config, roots);
  if (!host) return fail(host.error());
  auto weights = load_weights(config.scaling.weights);
  if (!weights) return fail(weights.error());
  auto network = read_power_network(config.meter);
  if (!network) return fail(network.error());
  return Settings{std::move(config), std::move(*host), std::move(*weights), std::move(*network)};
}

std::vector<std::string_view> needing_restart(const AgentConfig& running, const AgentConfig& wanted) {
  AgentConfig::Host relabelled = running.host;
  relabelled.labels = wanted.host.labels;
  const std::initializer_list<std::pair<std::string_view, bool>> parts{
      {"state_dir", running.state_dir == wanted.state_dir},
      {"history", running.history == wanted.history},
      {"ebpf", running.ebpf == wanted.ebpf},
      {"[cluster]", running.cluster == wanted.cluster},
      {"[host]", relabelled == wanted.host},
      {"[engine]", running.engine == wanted.engine},
      {"[meter]", running.meter == wanted.meter},
      {"[migration]", running.migration == wanted.migration}};
  std::vector<std::string_view> changed;
  for (const auto& [name, same] : parts)
    if (!same) changed.push_back(name);
  return changed;
}

}  // namespace wattle::agent
