#include "cli/audit/local_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "agent/host/engine/socket_url.hpp"
#include "agent/host/source_name.hpp"
#include "core/text.hpp"
#include "platform/config/agent_paths.hpp"

namespace wattle::cli {
namespace {

namespace fs = std::filesystem;

Result<> read_root(std::string_view flag, const std::string& given, fs::path& root) {
  if (given.empty()) return {};
  std::error_code ignored;
  if (!fs::is_directory(given, ignored))
    return fail(fmt::format("{}: {} is not a folder", flag, in_quotes(given)));
  root = given;
  return {};
}

Result<> read_source(const std::string& given, std::optional<EnergySource>& source) {
  if (given.empty()) return {};
  const std::string name = lower_case(given);
  source = agent::source_named(name);
  if (source || name == "auto") return {};
  return fail("--source: there is no source " + in_quotes(given), "",
              fmt::format("choose one of auto, {}", fmt::join(energy_source_names, ", ")));
}

}  // namespace

void add_local_flags(Options& command, LocalFlags& flags) {
  command.value("--source", flags.source, "NAME",
                fmt::format("The meter: {}; by default the best", fmt::join(energy_source_names, ", ")));
  command.value("--engine", flags.engine, "SOCKET", "The only engine to ask for containers' names");
  command.value("--config", flags.config, "FILE",
                fmt::format("The agent's configuration; {}, if that exists", platform::usual_agent_config));
  command.value("--sysfs", flags.sysfs, "DIR", "In place of /sys");
  command.value("--procfs", flags.procfs, "DIR", "In place of /proc");
}

Fallible<LocalSetup> read_local_setup(const LocalFlags& flags) {
  LocalSetup setup;
  if (!flags.config.empty() || ::access(platform::usual_agent_config, R_OK) == 0) {
    setup.config_file = flags.config.empty() ? platform::usual_agent_config : flags.config;
    auto config = platform::read_agent_config(*setup.config_file);
    if (!config) return bad_input(config.error());
    setup.config = std::move(*config);
  }
  if (!flags.engine.empty())
    setup.config.engine.socket = agent::socket_in_url(flags.engine).value_or(flags.engine);
  const auto read = read_root("--sysfs", flags.sysfs, setup.roots.sysfs)
                        .and_then([&] { return read_root("--procfs", flags.procfs, setup.roots.procfs); })
                        .and_then([&] { return read_source(flags.source, setup.config.meter.source); });
  if (!read) return bad_input(read.error());
  auto network = agent::read_power_network(setup.config.meter);
  if (!network) return bad_input(network.error());
  setup.power_network = std::move(*network);
  return setup;
}

}  // namespace wattle::cli
