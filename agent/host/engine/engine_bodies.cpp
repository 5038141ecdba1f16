// The part of engine_json.hpp that writes requests.

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "agent/host/cgroups/quota.hpp"
#include "agent/host/engine/engine_json.hpp"
#include "core/text.hpp"

namespace wattle::agent::engine_json {
namespace {

using nlohmann::json;

// The engine drops old output past this, so that one task cannot fill the host's disk.
constexpr Bytes most_log_size = 256_MiB;

std::string text_of(const json& body) { return body.dump(-1, ' ', false, json::error_handler_t::replace); }

std::vector<std::string> groups_of(const Submitter& submitter) {
  std::vector<std::string> groups;
  groups.reserve(submitter.groups.size());
  for (const std::uint32_t gid : submitter.groups) groups.push_back(std::to_string(gid));
  return groups;
}

json host_config(const ContainerRequest& request) {
  const TaskSpec& task = request.task;
  // Quota and period, since Docker never lets a container that was made with NanoCpus change to them.
  const Quota quota = Quota::of(task.cores);
  json host{
      {"CpuQuota", *quota.microseconds},
      {"CpuPeriod", quota.period},
      {"CpuShares", cpu_shares(task.cores)},
      {"Memory", task.memory.value},
      {"MemorySwap", task.memory.value},
      {"LogConfig",
       {{"Type", "json-file"}, {"Config", {{"max-size", fmt::format("{}m", most_log_size.value >> 20)}}}}}};
  if (!request.network.empty()) host["NetworkMode"] = request.network;
  if (!request.cgroup_parent.empty()) host["CgroupParent"] = request.cgroup_parent;
  // Unlike Binds, Mounts never makes a missing source.
  for (const Mount& mount : task.mounts)
    host["Mounts"].push_back({{"Type", "bind"},
                              {"Source", mount.source},
                              {"Target", mount.target},
                              {"ReadOnly", mount.read_only}});
  for (const std::string& device : task.devices)
    host["Devices"].push_back(
        {{"PathOnHost", device}, {"PathInContainer", device}, {"CgroupPermissions", "rw"}});
  if (task.shm_size) host["ShmSize"] = task.shm_size->value;
  if (!request.hosts.empty()) host["ExtraHosts"] = request.hosts;
  if (!request.gpus.empty())
    host["DeviceRequests"].push_back({{"Driver", "nvidia"},
                                      {"DeviceIDs", request.gpus},
                                      {"Capabilities", json::array({json::array({"gpu"})})}});
  // Otherwise a program in the image with its setuid bit set would make its submitter root.
  if (task.submitter)
    host.update({{"GroupAdd", groups_of(*task.submitter)},
                 {"CapDrop", {"ALL"}},
                 {"SecurityOpt", {"no-new-privileges"}}});
  return host;
}

void add_podman_network(const std::string& network, json& body) {
  const bool is_mode = is_among(network, {"none", "host", "bridge", "slirp4netns", "pasta"});
  if (!network.empty()) body["netns"] = {{"nsmode", is_mode ? network : "bridge"}};
  if (!network.empty() && !is_mode) body["Networks"][network] = json::object();
}

}  // namespace

std::int64_t cpu_shares(Cores request) {
  return std::clamp<std::int64_t>(request.value * 1024 / one_core.value, 2, 262'144);
}

std::string create_body(const ContainerRequest& request) {
  const TaskSpec& task = request.task;
  json body{{"Image", task.image}, {"Labels", request.labels}, {"HostConfig", host_config(request)}};
  if (!task.command.empty()) body["Cmd"] = task.command;
  if (!task.user.empty()) body["User"] = task.user;
  if (!task.workdir.empty()) body["WorkingDir"] = task.workdir;
  for (const auto& variable : task.env) body["Env"].push_back(variable.first + "=" + variable.second);
  for (const Port& port : task.ports) {
    const std::string inside = std::to_string(port.container) + (port.udp ? "/udp" : "/tcp");
    body["ExposedPorts"][inside] = json::object();
    body["HostConfig"]["PortBindings"][inside].push_back({{"HostPort", std::to_string(port.host)}});
  }
  return text_of(body);
}

std::string podman_create_body(const ContainerRequest& request) {
  const TaskSpec& task = request.task;
  const Quota quota = Quota::of(task.cores);
  json body{
      {"name", request.name},
      {"image", task.image},
      {"labels", request.labels},
      {"env", task.env},
      {"user", task.user},
      {"work_dir", task.workdir},
      {"create_working_dir", true},
      {"hostadd", request.hosts},
      {"cgroup_parent", request.cgroup_parent},
      {"log_configuration", {{"driver", "k8s-file"}, {"size", most_log_size.value}}},
      {"resource_limits",
       {{"cpu",
         {{"quota", *quota.microseconds}, {"period", quota.period}, {"shares", cpu_shares(task.cores)}}},
        {"memory", {{"limit", task.memory.value}, {"swap", task.memory.value}}}}}};
  if (!task.command.empty()) body["command"] = task.command;
  if (task.shm_size) body["shm_size"] = task.shm_size->value;
  if (task.submitter)
    body.update({{"groups", groups_of(*task.submitter)}, {"cap_drop", {"ALL"}}, {"no_new_privileges", true}});
  add_podman_network(request.network, body);
  for (const Mount& mount : task.mounts)
    body["mounts"].push_back({{"type", "bind"},
                              {"source", mount.source},
                              {"destination", mount.target},
                              {"options", json::array({"rbind", mount.read_only ? "ro" : "rw"})}});
  for (const std::string& device : task.devices) body["devices"].push_back({{"path", device + ":rw"}});
  for (const std::string& gpu : request.gpus) body["devices"].push_back({{"path", "nvidia.com/gpu=" + gpu}});
  for (const Port& port : task.ports)
    body["portmappings"].push_back({{"host_port", port.host},
                                    {"container_port", port.container},
                                    {"protocol", port.udp ? "udp" : "tcp"}});
  return text_of(body);
}

std::string exec_body(const ExecCommand& command) {
  // The usual keys for detaching would take Ctrl-P from a shell, and none can be asked for.
  return text_of({{"Cmd", command.words},
                  {"AttachStdin", command.input},
                  {"AttachStdout", true},
                  {"AttachStderr", true},
                  {"Tty", command.terminal},
                  {"DetachKeys", "ctrl-^,ctrl-_,ctrl-^,ctrl-_"}});
}

}  // namespace wattle::agent::engine_json
