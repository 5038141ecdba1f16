#include "platform/config/agent_config.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/policy_names.hpp"
#include "core/text.hpp"
#include "platform/config/values.hpp"

namespace wattle::platform {
namespace {

namespace fs = std::filesystem;
using Strings = std::vector<std::string>;

bool is_cgroup_parent(std::string_view text) {
  if (text.ends_with(".slice")) return is_name(text);
  const fs::path path(text);
  if (!path.is_absolute() || !path.has_filename()) return false;
  return std::all_of(std::next(path.begin()), path.end(),
                     [](const fs::path& part) { return is_name(part.string()); });
}

void check_size(const TomlTable& table, const AgentConfig::Host& host) {
  if (host.cores && *host.cores < host.reserve_cores + core_step)
    table.fault("cores", "no cores are left for tasks", "make it greater than reserve_cores");
  if (host.memory && *host.memory <= host.reserve_memory.value_or(Bytes{}))
    table.fault("memory", "no memory is left for tasks", "make it greater than reserve_memory");
  if (host.cgroup_parent.empty()) return;
  table.require("cores", "2");
  table.require("memory", "\"4GiB\"");
}

AgentConfig::Cluster read_cluster(const TomlTable& table, const fs::path& folder) {
  AgentConfig::Cluster cluster{read_path(table, "token_file", folder),
                               table.parsed("coordinator", parse_address)};
  for (const std::string& text : table.list("coordinators").value_or(Strings{})) {
    if (const auto address = parse_address(text))
      cluster.coordinators.push_back(*address);
    else
      table.fault("coordinators", address.error());
  }
  if (cluster.coordinator && !cluster.coordinators.empty())
    table.fault("coordinators", "coordinator names one already", "list it with the others");
  return cluster;
}

AgentConfig::Host read_host(const TomlTable& table) {
  AgentConfig::Host host;
  host.cores = table.cores("cores");
  host.memory = table.bytes("memory");
  host.reserve_cores = table.cores("reserve_cores").value_or(host.reserve_cores);
  host.reserve_memory = table.bytes("reserve_memory");
  host.bandwidth = table.bit_rate("bandwidth").value_or(host.bandwidth);
  host.labels = table.text_map("labels").value_or(Labels{});
  host.gpus = table.list("gpus");
  if (const auto address = table.text("address")) {
    if (is_host(*address))
      host.address = *address;
    else
      table.fault("address", "this is not a host's name or address", "write one like \"10.0.0.7\"");
  }
  if (const auto parent = table.text("cgroup_parent")) {
    if (is_cgroup_parent(*parent))
      host.cgroup_parent = *parent;
    else
      table.fault("cgroup_parent", "this names no group",
                  R"(write "/wattle/a", or "wattle.slice" if systemd manages the engine's groups)");
  }
  check_size(table, host);
  return host;
}

Duration read_span(const TomlTable& table, std::string_view key, Duration usual) {
  const Duration span = table.duration(key).value_or(usual);
  if (span < 100ms || span > 24h) table.fault(key, "this is out of range", "write one from 100ms to 24h");
  return span;
}

// `key` is "shutdown" or "suspend", and each has its `KEY_command`.
AgentConfig::Power::Shutdown read_method(const TomlTable& table, const std::string& key, bool confined) {
  using Shutdown = AgentConfig::Power::Shutdown;
  static constexpr std::array<std::string_view, 2> names{"logind", "command"};
  Shutdown method = Shutdown::none;
  if (const auto chosen = table.choice(key, names))
    method = *chosen == 0 ? Shutdown::logind : Shutdown::command;

  const std::string command = key + "_command";
  if (method == Shutdown::command)
    table.require(command, fmt::format(R"(["/usr/local/bin/{}-host"])", key));
  else if (table.has(command) && (method == Shutdown::logind || !table.has(key)))
    table.fault(command, "it would never run", fmt::format("set {} = \"command\", or leave it out", key));
  if (method == Shutdown::logind && confined)
    table.fault(key, "an agent confined by cgroup_parent must not switch off the whole machine",
                fmt::format("use {} = \"command\", or remove cgroup_parent", key));
  return method;
}

AgentConfig::Power read_power(const TomlTable& table, bool confined) {
  AgentConfig::Power power;
  power.shutdown_command = read_command(table, "shutdown_command");
  power.shutdown = read_method(table, "shutdown", confined);
  power.suspend_command = read_command(table, "suspend_command");
  power.suspend = read_method(table, "suspend", confined);
  power.suspend_timeout = read_span(table, "suspend_timeout", power.suspend_timeout);
  power.veto_command = read_command(table, "veto_command");
  power.pause_command = read_command(table, "pause_command");
  power.resume_command = read_command(table, "resume_command");
  if (!power.pause_command.empty()) table.require("resume_command", R"(["wattle", "ci", "resume"])");
  power.ignore_containers = table.list("ignore_containers").value_or(Strings{});
  power.ignore_processes = table.list("ignore_processes").value_or(Strings{});
  power.wake_interface = table.text("wake_interface").value_or("");
  power.check_wake_arming = table.boolean("check_wake_arming").value_or(true);

  if (!power.check_wake_arming && !power.wake_interface.empty())
    table.fault("wake_interface", "it would never be checked", "leave out this, or check_wake_arming");
  return power;
}

std::vector<PortRange> read_ports(const TomlTable& table) {
  std::vector<PortRange> ranges;
  for (const std::string& text : table.list("ports").value_or(Strings{})) {
    const std::size_t dash = text.find('-');
    const auto first = parse_port_number(text.substr(0, dash));
    const auto last = dash == std::string::npos ? first : parse_port_number(text.substr(dash + 1));
    if (first && last && *first > 0 && *first <= *last)
      ranges.push_back({*first, *last});
    else
      table.fault("ports", fmt::format("\"{}\" is not a port or a range of ports", text),
                  R"(write them like ["443", "8000-8999"])");
  }
  return ranges;
}

std::vector<fs::path> read_absolute_paths(const TomlTable& table, std::string_view key) {
  std::vector<fs::path> paths;
  for (const std::string& text : table.list(key).value_or(Strings{})) {
    if (text.starts_with('/'))
      paths.emplace_back(text);
    else
      table.fault(key, fmt::format("\"{}\" is not an absolute path", text), "start it with /");
  }
  return paths;
}

AgentConfig::Readiness read_readiness(const TomlTable& table) {
  const AgentConfig::Readiness usual;
  return {.mounts = read_absolute_paths(table, "mounts"),
          .devices = read_absolute_paths(table, "devices"),
          .command = read_command(table, "command"),
          .interval = read_span(table, "interval", usual.interval),
          .timeout = read_span(table, "timeout", usual.timeout)};
}

}  // namespace

Result<AgentConfig> parse_agent_config(const TomlFile& file, const fs::path& folder) {
  const TomlTable root = file.root();
  AgentConfig config;
  config.state_dir = read_path(root, "state_dir", folder);
  config.metrics = root.parsed("metrics", parse_address);

  config.cluster = read_cluster(root.table("cluster"), folder);
  config.host = read_host(root.table("host"));

  const TomlTable engine = root.table("engine");
  config.engine = {read_path(engine, "socket", folder), engine.text("network").value_or(""),
                   read_path(engine, "auth_file", folder), engine.list("emulates").value_or(Strings{})};
  if (config.engine.socket && config.engine.socket->string().find("://") != std::string::npos)
    engine.fault("socket", "this is a URL", "write the socket's path, like \"/run/docker.sock\"");

  const TomlTable scaling = root.table("scaling");
  if (const auto policy = scaling.choice("policy", scaling_policy_names))
    config.scaling.policy = scaling_policy_names.at(*policy);
  config.scaling.weights = read_path(scaling, "weights", folder);
  config.scaling.advise = scaling.boolean("advise").value_or(false);
  config.scaling.advise_alone = scaling.boolean("advise_alone").value_or(false);

  config.meter = read_meter_config(root.table("meter"), folder);
  if (config.meter.gnn && config.confined())
    root.table("meter").fault("gnn", "it models the whole machine, and this agent is confined to a part",
                              "leave it out, or host.cgroup_parent");
  config.ebpf = root.boolean("ebpf").value_or(true);
  config.history = root.boolean("history").value_or(true);
  config.power = read_power(root.table("power"), config.confined());
  config.readiness = read_readiness(root.table("readiness"));

  const TomlTable migration = root.table("migration");
  config.migration = {.checkpoints = migration.boolean("checkpoints").value_or(true),
                      .listen = migration.parsed("listen", parse_address).value_or(config.migration.listen),
                      .advertise = migration.parsed("advertise", parse_address)};

  const TomlTable allow = root.table("allow");
  config.allow = {.mounts = read_absolute_paths(allow, "mounts"),
                  .devices = read_absolute_paths(allow, "devices"),
                  .ports = read_ports(allow),
                  .users = allow.list("users")};

  if (auto checked = file.finish(); !checked) return fail(checked.error());
  return config;
}

Result<AgentConfig> read_agent_config(const fs::path& path) {
  return TomlFile::read(path).and_then(
      [&](const TomlFile& file) { return parse_agent_config(file, path.parent_path()); });
}

}  // namespace wattle::platform
