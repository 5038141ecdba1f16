#include <CLI/CLI.hpp>
#include <fmt/core.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "agent/daemon/start_up.hpp"
#include "core/help.hpp"
#include "core/version.hpp"

int main(int argc, char** argv) {
  using namespace wattle;
  constexpr int bad_usage = static_cast<int>(agent::ExitCode::bad_input);

  agent::Options options;
  std::string config_file;
  std::string state_folder;
  std::string metrics;
  std::string sysfs = options.roots.sysfs;
  std::string procfs = options.roots.procfs;

  CLI::App app("Runs, meters and resizes this host's containers.", "wattle-agent");
  app.add_option("--config", config_file, "The configuration; /etc/wattle/agent.toml, if that exists")
      ->type_name("FILE");
  app.add_option("--state-dir", state_folder, "Where it keeps its state; /var/lib/wattle-agent")
      ->type_name("DIR");
  app.add_option("--metrics", metrics, "Serve Prometheus metrics here, such as 127.0.0.1:9742")
      ->type_name("HOST:PORT");
  app.add_option("--sysfs", sysfs, "In place of /sys")->check(CLI::ExistingDirectory)->option_text("DIR");
  app.add_option("--procfs", procfs, "In place of /proc")->check(CLI::ExistingDirectory)->option_text("DIR");
  app.add_flag("--advise", options.advise, "Say what it would do to CPU limits, and change none");
  CLI::Option* restore = app.add_flag("--restore-limits", options.restore_limits,
                                      "Put back the CPU limits that it changed, and exit");
  app.add_flag("--check", options.check, "Test the configuration, and exit")->excludes(restore);
  app.footer(
      "Examples:\n"
      "  wattle-agent --advise --metrics 127.0.0.1:9742\n"
      "  wattle-agent --check --config agent.toml");
  use_wattles_help(app, version());
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : bad_usage;
  }

  options.roots = {sysfs, procfs};
  if (!config_file.empty()) options.config_file = config_file;
  if (!state_folder.empty()) options.state_folder = state_folder;
  if (!metrics.empty()) {
    const auto address = platform::parse_address(metrics);
    if (!address) {
      fmt::print(stderr, "--metrics: {}\n", describe(address.error()));
      return bad_usage;
    }
    options.metrics = *address;
  }
  const agent::ExitCode code = agent::run_agent(options);
  if (code != agent::ExitCode::begin_anew) return static_cast<int>(code);
  // By the path that started it: through /proc/self/exe the process would be called "exe".
  ::execv(reinterpret_cast<const char*>(::getauxval(AT_EXECFN)), argv);  // NOLINT(performance-no-int-to-ptr)
  fmt::print(stderr, "cannot start again after the suspend: {}\n", errno_text(errno));
  return static_cast<int>(agent::ExitCode::failure);
}
