#include <CLI/CLI.hpp>
#include <fmt/core.h>
#include <unistd.h>

#include "coordinator/daemon/access.hpp"
#include "coordinator/daemon/daemon.hpp"
#include "coordinator/daemon/grid_series.hpp"
#include "coordinator/daemon/model_keeper.hpp"
#include "coordinator/daemon/open_store.hpp"
#include "coordinator/daemon/store_tools.hpp"
#include "core/help.hpp"
#include "core/text.hpp"
#include "core/version.hpp"
#include "platform/log.hpp"

namespace wattle::coordinator {
namespace {

constexpr std::string_view default_config = platform::default_coordinator_config;

struct Flags {
  std::string config;
  std::string state_dir;
  std::string socket;
  std::string listen;
  std::string advertise;
  std::string metrics;
  bool check = false;
  std::string backup;
  std::string restore;
  bool move_store = false;
};

Result<platform::CoordinatorConfig> read_config(const std::string& flag) {
  std::error_code ignored;
  if (flag.empty() && !std::filesystem::exists(default_config, ignored)) return platform::CoordinatorConfig{};
  const auto file = platform::TomlFile::read(flag.empty() ? default_config : std::string_view(flag));
  if (!file) return fail(file.error());
  return platform::read_coordinator_config(*file);
}

Result<platform::CoordinatorConfig> configure(const Flags& flags) {
  auto config = read_config(flags.config);
  if (!config) return config;
  if (!flags.state_dir.empty()) config->state_dir = flags.state_dir;
  if (!flags.socket.empty()) config->socket = flags.socket;
  std::optional<platform::Address> listen;
  for (const auto& [flag, text, address] : {std::tuple("--listen", flags.listen, &listen),
                                            std::tuple("--advertise", flags.advertise, &config->advertise),
                                            std::tuple("--metrics", flags.metrics, &config->metrics)}) {
    if (text.empty()) continue;
    const auto parsed = platform::parse_address(text);
    if (!parsed)
      return fail(fmt::format("{}: {}", flag, parsed.error().what), parsed.error().cause,
                  parsed.error().cure);
    *address = *parsed;
  }
  config->listen = listen.value_or(config->listen);
  if (config->metrics && config->metrics->port == 0)
    return fail("--metrics: Prometheus cannot scrape port 0", "", "give a port, such as 9743");
  if (!is_shared(*config)) return config;
  return platform::check_postgres_url(config->store.url).and_then([&] { return config; });
}

Result<LoadedConfig> with_models(const platform::CoordinatorConfig& config) {
  auto library = read_models(config);
  if (!library) return fail(library.error());
  return LoadedConfig{config, std::move(*library)};
}

void say_what_was_restored(Restored restored) {
  if (restored == Restored::unchecked_backup)
    fmt::print(stderr,
               "warning: the backup has no checksum, so only its structure was checked; unless an earlier "
               "release wrote it, it is damaged\n");
  if (restored == Restored::store_without_journal)
    fmt::print(stderr,
               "warning: no -wal file lay beside that store; unless its coordinator had stopped cleanly, the "
               "latest jobs are missing\n");
  fmt::print(
      "keys and hosts that were removed after the backup are back: see `wattle key list` and `wattle "
      "hosts`\n");
}

int work_on_store(const Flags& flags, const platform::CoordinatorConfig& config) {
  const auto done = flags.move_store       ? move_store(config)
                    : flags.backup.empty() ? restore_from(config, flags.restore).map(say_what_was_restored)
                                           : back_up(config, flags.backup);
  if (!done) fmt::print(stderr, "{}\n", describe(done.error()));
  if (done && flags.backup.empty()) fmt::print("the store is in place; start the coordinator\n");
  return done ? 0 : 1;
}

int run(int argc, char** argv) {
  CLI::App app("Queues jobs, places them on hosts, and switches hosts off and on.", "wattle-coordinator");
  Flags flags;
  use_wattles_help(app, version());
  app.add_option("--config", flags.config, fmt::format("Read this file, not {}", default_config))
      ->type_name("FILE");
  app.add_option("--state-dir", flags.state_dir, "Keep the store, the key and logs here")->type_name("DIR");
  app.add_option("--socket", flags.socket, "Answer the wattle command here")->type_name("PATH");
  app.add_option("--listen", flags.listen, "Answer agents here (0.0.0.0:7420)")->type_name("HOST:PORT");
  app.add_option("--advertise", flags.advertise, "Tell agents to connect here")->type_name("HOST:PORT");
  app.add_option("--metrics", flags.metrics, "Serve Prometheus metrics here, such as 127.0.0.1:9743")
      ->type_name("HOST:PORT");
  const std::array tasks{
      app.add_flag("--check", flags.check, "Test the configuration, and exit"),
      app.add_option("--backup", flags.backup, "Copy the store and its key to this file, and exit")
          ->type_name("FILE"),
      app.add_option("--restore", flags.restore, "Fill an empty store from a backup, and exit")
          ->type_name("FILE"),
      app.add_flag("--move-store", flags.move_store, "Move the store from SQLite to [store] url, and exit")};
  app.footer(
      "Examples:\n"
      "  wattle-coordinator --advertise head.example:7420 --metrics 127.0.0.1:9743\n"
      "  wattle-coordinator --backup /srv/backups/wattle.sqlite\n"
      "  wattle-coordinator --check --config coordinator.toml");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  const auto task_count =
      std::ranges::count_if(tasks, [](const CLI::Option* task) { return task->count() > 0; });
  auto config = configure(flags);
  if (task_count > 1) config = fail("give only one of --check, --backup, --restore and --move-store");
  if (task_count == 1 && !flags.check && !flags.move_store && flags.backup.empty() && flags.restore.empty())
    config = fail("the backup's name is empty", "", "name a file");
  if (config && task_count == 1 && !flags.check) return work_on_store(flags, *config);
  auto loaded = config.and_then(with_models);
  if (loaded && flags.check) {
    const auto sound =
        Access::from(*config).and_then([&](const Access&) { return check_grid_series(*config); });
    if (sound) return 0;
    loaded = fail(sound.error());
  }
  if (!loaded) {
    fmt::print(stderr, "{}\n", describe(loaded.error()));
    return 2;
  }
  const auto ran = run_daemon(*loaded, [&] { return configure(flags).and_then(with_models); });
  // A fresh process stands by, so that nothing that this one knew or had begun can outlive its lead.
  if (ran) ::execvp(argv[0], argv);
  platform::log::error("{}", ran ? "cannot start afresh: " + errno_text(errno) : describe(ran.error()));
  return 1;
}

}  // namespace
}  // namespace wattle::coordinator

int main(int argc, char** argv) { return wattle::coordinator::run(argc, argv); }
