#include "platform/config/coordinator_config.hpp"

#include <set>

#include "core/policy_names.hpp"
#include "core/text.hpp"
#include "platform/grid/rate_source.hpp"

namespace wattle::platform {
namespace {

// A daemon's working folder is nothing to rely on.
void read_path(const TomlTable& table, std::string_view key, std::filesystem::path& path) {
  const auto text = table.text(key);
  if (!text) return;
  if (!text->starts_with('/')) table.fault(key, "the path is not absolute", "start it with /");
  path = *text;
}

template <RateKind kind>
Result<std::string> parse_series(std::string_view text) {
  const auto source = parse_rate_source(text, kind);
  if (!source) return fail(source.error());
  if (std::holds_alternative<double>(*source))
    return fail("a flat rate makes no hour better than another", "",
                "give a file or a daily schedule; the rates of reports belong in rates.toml");
  if (const auto* file = std::get_if<SeriesFile>(&*source); file != nullptr && !file->path.starts_with('/'))
    return fail("the path is not absolute", "", "start it with /");
  return std::string(text);
}

void read_store(const TomlTable& table, CoordinatorConfig::Store& store) {
  store.url = table.text("url").value_or("");
  if (table.has("url") && !store.url.starts_with("postgresql://") && !store.url.starts_with("postgres://"))
    table.fault("url", "it is not PostgreSQL's",
                R"(write it like "postgresql://wattle@db.example/wattle", or leave it out for SQLite)");
  read_path(table, "password_file", store.password_file);
  store.keep_jobs = table.integer("keep_jobs", 100, INT64_MAX).value_or(store.keep_jobs);
  store.keep_events = table.integer("keep_events", 1000, INT64_MAX).value_or(store.keep_events);
}

Cap read_cap(const TomlTable& table) {
  constexpr std::int64_t most = 1'000'000'000;
  const auto user = table.text("user");
  const auto group = table.text("group");
  if (table.has("user") == table.has("group"))
    table.fault("user", "a cap is over either a user or a group", R"(give one: user = "*" is each user)");
  if (group && table.has("reservations"))
    table.fault("reservations", "they are counted for each user", "move it to a cap over a user");
  return {.over = group         ? Cap::Over::group
                  : user == "*" ? Cap::Over::each_user
                                : Cap::Over::user,
          .name = group.value_or(user.value_or("")),
          .cores = table.cores("cores"),
          .memory = table.bytes("memory"),
          .gpus = table.integer("gpus", 0, most),
          .tasks = table.integer("tasks", 0, most),
          .reservations = table.integer("reservations", 0, most)};
}

std::vector<Cap> read_caps(const TomlTable& root) {
  std::vector<Cap> caps;
  std::set<std::pair<Cap::Over, std::string>> named;
  for (const TomlTable& table : root.tables("cap")) {
    const Cap& cap = caps.emplace_back(read_cap(table));
    if (!cap.name.empty() && !named.emplace(cap.over, cap.name).second)
      table.fault(cap.over == Cap::Over::group ? "group" : "user", in_quotes(cap.name) + " has a cap already",
                  "make one of the two");
  }
  return caps;
}

}  // namespace

Result<CoordinatorConfig> read_coordinator_config(const TomlFile& file) {
  CoordinatorConfig config;
  const TomlTable root = file.root();
  read_path(root, "state_dir", config.state_dir);
  read_path(root, "socket", config.socket);
  config.listen = root.parsed("listen", parse_address).value_or(config.listen);
  config.advertise = root.parsed("advertise", parse_address);
  if (config.advertise && config.advertise->port == 0) {
    root.fault("advertise", "agents cannot connect to port 0", "give the port that they reach");
  }
  config.metrics = root.parsed("metrics", parse_address);
  if (config.metrics && config.metrics->port == 0)
    root.fault("metrics", "Prometheus cannot scrape port 0", "give a port, such as 9743");

  read_store(root.table("store"), config.store);

  const TomlTable access = root.table("access");
  config.operator_group = access.text("operator_group").value_or("");
  config.submit_group = access.text("submit_group").value_or("");
  config.any_user_group = access.text("any_user_group").value_or("");
  config.caps = read_caps(root);

  const TomlTable logs = root.table("logs");
  config.log_quota = logs.bytes("quota").value_or(config.log_quota);
  if (config.log_quota < 32_MiB)
    logs.fault("quota", "one task's log would not fit", "give at least \"32MiB\"");

  const TomlTable grid = root.table("grid");
  config.price = grid.parsed("price", parse_series<RateKind::price>).value_or("");
  config.carbon = grid.parsed("carbon", parse_series<RateKind::carbon>).value_or("");

  const TomlTable models = root.table("models");
  for (const std::string_view name : model_names) {
    std::filesystem::path own;
    read_path(models, name, own);
    if (!own.empty()) config.models.emplace(name, own);
  }

  config.switches = read_site_switches(root);

  if (auto checked = file.finish(); !checked) return fail(checked.error());
  return config;
}

}  // namespace wattle::platform
