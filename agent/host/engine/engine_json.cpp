#include "agent/host/engine/engine_json.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>

#include "core/text.hpp"

namespace wattle::agent::engine_json {
namespace {

using nlohmann::json;

// Every field that we use is in 1.40 and later. Docker 29.0 takes nothing below 1.44.
constexpr int preferred_minor_version = 44;
constexpr std::size_t most_message_length = 500;
// Images carry whole licences as labels, and each container's are kept in memory.
constexpr std::size_t most_labels = 100;
constexpr std::size_t longest_label = 256;

json parse(std::string_view text) { return json::parse(text, nullptr, false); }

// Engines leave fields out, or send null for an empty one, so these never insist.
const json& member(const json& object, const char* key) {
  static const json absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}
std::string text_of(const json& value) { return value.is_string() ? value.get<std::string>() : ""; }
int integer_of(const json& value) { return value.is_number_integer() ? value.get<int>() : 0; }

Labels labels_of(const json& object) {
  Labels labels;
  if (!object.is_object()) return labels;
  for (const auto& item : object.items()) {
    const bool needed = item.key().starts_with("wattle.") || item.key().ends_with(".compose.project");
    if (item.key().size() <= longest_label && (labels.size() < most_labels || needed))
      labels[item.key()] = text_of(item.value()).substr(0, longest_label);
  }
  return labels;
}

std::string name_in(const json& value) {
  const std::string name = text_of(value);
  return name.starts_with('/') ? name.substr(1) : name;
}

std::string image_id_in(const json& value) {
  const std::string id = text_of(value);
  return id.substr(id.find(':') + 1);  // Some replies put "sha256:" first.
}

// "Never" is the year 1.
std::optional<Time> time_of(const json& value) {
  const auto time = parse_time(text_of(value));
  return time && *time > Time{} ? std::optional(*time) : std::nullopt;
}

// A state that we do not know counts as running: that keeps its host on and its container in place.
bool is_running(std::string_view state) {
  static constexpr std::array<std::string_view, 7> at_rest{"created", "configured", "initialized", "exited",
                                                           "stopped", "dead",       "removing"};
  return std::find(at_rest.begin(), at_rest.end(), state) == at_rest.end();
}

std::optional<int> minor_version(const json& value) {
  const std::string text = text_of(value);
  int minor = 0;
  if (!text.starts_with("1.")) return std::nullopt;
  if (std::from_chars(text.data() + 2, text.data() + text.size(), minor).ec != std::errc{}) return {};
  return minor;
}

std::string shortened(std::string_view message) {
  message = message.substr(0, std::min(message.find_last_not_of(" \r\n") + 1, most_message_length));
  return printable(message);
}

}  // namespace

Result<std::string> version_prefix(std::string_view text) {
  const json reply = parse(text);
  const auto newest = minor_version(member(reply, "ApiVersion"));
  if (!newest) return fail("its answer is not that of Docker or Podman");
  const int oldest = minor_version(member(reply, "MinAPIVersion")).value_or(0);
  return "/v1." + std::to_string(std::min(*newest, std::max(oldest, preferred_minor_version)));
}

Result<std::string> version_prefix_up_to(const std::string& newest) {
  const auto minor = minor_version(newest);
  if (!minor) return fail("its answer is not that of Docker or Podman");
  return "/v1." + std::to_string(std::min(*minor, preferred_minor_version));
}

Result<std::vector<ListedContainer>> listing(std::string_view text) {
  const json reply = parse(text);
  if (!reply.is_array()) return fail("the engine's list of containers cannot be read");
  std::vector<ListedContainer> containers;
  for (const json& entry : reply) {
    const json& names = member(entry, "Names");
    containers.push_back({.id = text_of(member(entry, "Id")),
                          .name = names.is_array() && !names.empty() ? name_in(names.front()) : "",
                          .labels = labels_of(member(entry, "Labels")),
                          .running = is_running(text_of(member(entry, "State"))),
                          .image = text_of(member(entry, "Image"))});
  }
  return containers;
}

Result<ContainerDetails> details(std::string_view text) {
  const json reply = parse(text);
  const json& state = member(reply, "State");
  const std::string status = text_of(member(state, "Status"));
  if (status.empty()) return fail("the engine's account of a container cannot be read");
  return ContainerDetails{.id = text_of(member(reply, "Id")),
                          .name = name_in(member(reply, "Name")),
                          .labels = labels_of(member(member(reply, "Config"), "Labels")),
                          .running = is_running(status),
                          .pid = integer_of(member(state, "Pid")),
                          .exit_code = integer_of(member(state, "ExitCode")),
                          .out_of_memory = member(state, "OOMKilled") == true,
                          .started = time_of(member(state, "StartedAt")),
                          .ended = time_of(member(state, "FinishedAt")),
                          .cgroup_parent = text_of(member(member(reply, "HostConfig"), "CgroupParent")),
                          .image_id = image_id_in(member(reply, "Image")),
                          .fresh = is_among(status, {"created", "configured"})};
}

Result<ImageDetails> image(std::string_view text) {
  const json reply = parse(text);
  ImageDetails image{image_id_in(member(reply, "Id")), text_of(member(member(reply, "Config"), "User")),
                     shortened(text_of(member(reply, "Architecture")))};
  if (image.id.empty()) return fail("the engine's account of an image cannot be read");
  return image;
}

Result<std::vector<std::string>> image_names(std::string_view text) {
  const json reply = parse(text);
  if (!reply.is_array()) return fail("the engine's list of images cannot be read");
  std::vector<std::string> names;
  for (const json& image : reply)
    for (const char* key : {"RepoTags", "RepoDigests"})
      for (const json& name : member(image, key)) names.push_back(text_of(name));
  return names;
}

Result<std::string> created_id(std::string_view text) {
  std::string id = text_of(member(parse(text), "Id"));
  if (id.empty()) return fail("the engine's answer cannot be read");
  return id;
}

std::optional<int> exec_exit_code(std::string_view text) {
  const json reply = parse(text);
  const json& code = member(reply, "ExitCode");
  return member(reply, "Running") == false && code.is_number_integer() ? std::optional(integer_of(code))
                                                                       : std::nullopt;
}

Result<PodmanInfo> podman_info(std::string_view text) {
  const json reply = parse(text);
  const json& host = member(reply, "host");
  if (!host.is_object()) return fail("Podman's account of itself cannot be read");
  const json& runtime = member(host, "ociRuntime");
  const json& security = member(host, "security");
  return PodmanInfo{.rootless = member(security, "rootless") == true,
                    .architecture = text_of(member(host, "arch")),
                    .cgroup_version = text_of(member(host, "cgroupVersion")),
                    .cgroup_manager = text_of(member(host, "cgroupManager")),
                    .runtime = std::filesystem::path(text_of(member(runtime, "name"))).filename(),
                    .runtime_version = text_of(member(runtime, "version")),
                    .seccomp = member(security, "seccompEnabled") == true,
                    .capabilities = text_of(member(security, "capabilities")),
                    .volume_folder = text_of(member(member(reply, "store"), "volumePath"))};
}

Result<CheckpointState> checkpoint_state(std::string_view text) {
  const json reply = parse(text);
  const json& state = member(reply, "State");
  if (!state.is_object()) return fail("the engine's account of a container cannot be read");
  return CheckpointState{.checkpointed = member(state, "Checkpointed") == true,
                         .folder = text_of(member(reply, "StaticDir")),
                         .pid_file = text_of(member(reply, "PidFile"))};
}

std::string error_message(std::string_view text) {
  const std::string message = text_of(member(parse(text), "message"));
  return shortened(message.empty() ? text : message);
}

std::optional<std::string> pull_failure(std::string_view line) {
  const json progress = parse(line);
  std::string message = text_of(member(member(progress, "errorDetail"), "message"));
  if (message.empty()) message = text_of(member(progress, "error"));
  return message.empty() ? std::nullopt : std::optional(shortened(message));
}

std::optional<std::string> changed_container(std::string_view line) {
  static constexpr std::array<std::string_view, 5> actions{"start", "die", "died", "destroy", "remove"};
  const json event = parse(line);
  if (text_of(member(event, "Type")) != "container") return std::nullopt;
  if (std::find(actions.begin(), actions.end(), text_of(member(event, "Action"))) == actions.end()) return {};
  return name_in(member(member(member(event, "Actor"), "Attributes"), "name"));
}

bool changes_images(std::string_view line) {
  const json event = parse(line);
  return text_of(member(event, "Type")) == "image" || text_of(member(event, "Action")) == "commit";
}

}  // namespace wattle::agent::engine_json
