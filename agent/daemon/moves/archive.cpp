#include "agent/daemon/moves/archive.hpp"

#include <nlohmann/json.hpp>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <map>
#include <set>

#include "agent/daemon/moves/cgroup_image.hpp"
#include "agent/host/cgroups/cgroups.hpp"
#include "agent/host/cgroups/quota.hpp"
#include "agent/host/engine/engine_json.hpp"
#include "core/text.hpp"

namespace wattle::agent {
namespace {

using nlohmann::json;

constexpr int deepest = 32;
constexpr const char* config_file = "config.dump";
constexpr const char* spec_file = "spec.dump";
constexpr const char* cgroup_file = "checkpoint/cgroup.img";
// No task that moves has any of these. One that publishes a port stays where it is.
constexpr std::string_view never_set =
    "privileged mountAllDevices rootfs pod Dependencies overlayVolumes ctrImageVolumes artifactVolumes "
    "secrets "
    "secret_env chroot_directories cdiDevices ipcNsCtr mountNsCtr netNsCtr pidNsCtr userNsCtr utsNsCtr "
    "cgroupNsCtr noCgroups portMappings newPortMappings";

std::string text_of(const json& value) { return value.is_string() ? value.get<std::string>() : ""; }
bool is_set(const json& value) {
  return value.is_string() ? !text_of(value).empty() : !value.empty() && value != false;
}

bool holds(const json& list, const char* word) {
  return list.is_array() && std::find(list.begin(), list.end(), word) != list.end();
}

std::string group_of(const Landing& landing) {
  const bool systemd = landing.podman.cgroup_manager == "systemd";
  std::string parent = landing.container.cgroup_parent;
  if (parent.empty()) parent = systemd ? "machine.slice" : "/libpod_parent";
  return group_of_parent(parent) + "/libpod-" + landing.id + (systemd ? ".scope" : "");
}

// Rewrites Podman's record of the container and the OCI runtime's, and notes the first thing that it refuses.
class Adapter {
 public:
  explicit Adapter(const Landing& landing) : landing_(landing), task_(landing.container.task) {}

  void adapt(json& config, json& spec) {
    old_id = text_of(take(config, "id"));
    check_config(config);
    rename_volumes(config);
    own_config(config);
    check_process(at(spec, "process"));
    adapt_mounts(spec);
    json& kernel = at(spec, "linux");
    adapt_namespaces(kernel);
    check_devices(kernel);
    if (landing_.podman.seccomp && !is_set(at(kernel, "seccomp"))) refuse("no seccomp filter");
    set_limits(at(kernel, "resources"));
    take(spec, "hooks");
    at(config, "spec") = spec;
  }

  std::string refused;
  std::string old_id;
  std::map<std::string, std::string> volume_files;  ///< Their new names in the archive, by the old.

 private:
  void refuse(const std::string& thing) {
    if (refused.empty()) refused = thing;
  }

  // Go reads keys in any letter case, so another spelling could hide a setting from these checks.
  json& at(json& object, const std::string& key) {
    if (!object.is_object()) object = json::object();
    for (const auto& item : object.items()) {
      const bool plain = std::ranges::none_of(item.key(), [](char letter) { return (letter & 0x80) != 0; });
      if (!plain || (item.key() != key && lower_case(item.key()) == lower_case(key)))
        refuse("the setting " + in_quotes(item.key()));
    }
    return object[key];
  }

  json& list_at(json& object, const char* key) {
    json& list = at(object, key);
    if (list.is_array() || list.is_null()) return list;
    refuse("the setting " + in_quotes(key));
    return list = nullptr;
  }

  json take(json& object, const char* key) {
    json value = std::move(at(object, key));
    object.erase(key);
    return value;
  }

  void check_config(json& config) {
    if (at(config, "rootfsImageID") != landing_.image.id)
      refuse("another image than this host's " + task_.image);
    const std::string user = text_of(at(config, "user"));
    if (user != (task_.user.empty() ? landing_.image.user : task_.user))
      refuse("the user " + in_quotes(user));
    for (const std::string_view key : split(never_set, ' '))
      if (is_set(at(config, std::string(key)))) refuse("the setting " + in_quotes(key));
  }

  // These come from the image's VOLUME lines. Under their old names, they would meet the old container's.
  void rename_volumes(json& config) {
    for (json& volume : list_at(config, "namedVolumes")) {
      const std::string name = landing_.id + "-" + std::to_string(volume_folders_.size());
      volume_files["volumes/" + text_of(at(volume, "volumeName")) + ".tar"] = "volumes/" + name + ".tar";
      volume_folders_[text_of(at(volume, "dest"))] = landing_.podman.volume_folder + "/" + name + "/_data";
      for (const json& option : list_at(volume, "options"))
        if (text_of(option).find('=') != std::string::npos)
          refuse("a volume with " + in_quotes(text_of(option)));
      at(volume, "volumeName") = name;
      at(volume, "setAnonymous") = true;  // So it goes with its container.
    }
  }

  void own_config(json& config) {
    for (const char* path : {"ShmDir", "staticDir", "mounts", "secretsPath", "logPath", "conmonPidFile",
                             "pid_file", "exitCommand"})
      take(config, path);
    at(config, "id") = landing_.id;
    at(config, "name") = landing_.container.name;
    at(config, "rootfsImageName") = task_.image;
    at(config, "cgroupParent") = landing_.container.cgroup_parent;
    json& labels = at(config, "labels");
    if (!labels.is_object()) labels = json::object();
    for (const auto& label : landing_.container.labels) labels[label.first] = label.second;
  }

  void check_process(json& process) {
    const auto granted = split(landing_.podman.capabilities, ',');
    for (const json& set : at(process, "capabilities"))
      for (const json& capability : set)
        if (!is_among(text_of(capability), granted))
          refuse("the capability " + in_quotes(text_of(capability)));
    const auto uid = parse_whole_number(split(task_.user, ':').front(), 0, UINT32_MAX);
    if (uid && at(at(process, "user"), "uid") != *uid) refuse("another user than " + task_.user);
  }

  void adapt_mounts(json& spec) {
    json kept = json::array();
    for (json& mount : list_at(spec, "mounts"))
      if (adapt_mount(mount)) kept.push_back(std::move(mount));
    at(spec, "mounts") = std::move(kept);
  }

  // False for one that the engine makes anew.
  bool adapt_mount(json& mount) {
    const std::string target = text_of(at(mount, "destination"));
    const json options = at(mount, "options");
    const std::string type = text_of(at(mount, "type"));
    if (is_among(type, {"proc", "tmpfs", "devpts", "mqueue", "sysfs", "cgroup"}) && !holds(options, "bind") &&
        !holds(options, "rbind"))
      return true;

    const auto asked = std::ranges::find_if(task_.mounts, [&](const Mount& each) {
      return (std::filesystem::path(each.target) / "").lexically_normal() ==
             std::filesystem::path(target) / "";
    });
    if (asked != task_.mounts.end()) {
      // The same path may be another link here.
      mount = {{"destination", target},
               {"type", "bind"},
               {"source", asked->source},
               {"options", {asked->read_only ? "ro" : "rw", "rprivate", "rbind"}}};
    } else if (volume_folders_.contains(target)) {
      at(mount, "type") = "bind";
      at(mount, "source") = volume_folders_[target];
    } else {
      if (!is_among(target, {"/dev/shm", "/etc/hostname", "/etc/hosts", "/etc/resolv.conf", "/etc/passwd",
                             "/etc/group", "/etc/localtime", "/run/.containerenv", "/run/secrets",
                             "/var/run/.containerenv", "/var/run/secrets"}))
        refuse("the mount " + in_quotes(target));
      return false;
    }
    return true;
  }

  void adapt_namespaces(json& kernel) {
    std::set<std::string> shared{"pid", "mount", "ipc", "uts"};
    if (landing_.container.network != "host") shared.insert("network");
    for (json& space : list_at(kernel, "namespaces")) {
      const std::string type = text_of(at(space, "type"));
      // The engine makes the network's, and fills its path in.
      if (!is_set(take(space, "path")) || type == "network") shared.erase(type);
    }
    if (!shared.empty()) refuse("a shared " + *shared.begin() + " namespace");
  }

  void check_devices(json& kernel) {
    std::set<json> nodes;
    const auto node_of = [&](json& device) {
      return json{at(device, "type"), at(device, "major"), at(device, "minor")};
    };
    for (json& device : list_at(kernel, "devices")) {
      const std::string path = std::filesystem::path(text_of(at(device, "path"))).lexically_normal();
      struct stat here {};
      const bool asked =
          std::ranges::any_of(task_.devices, [&](const auto& each) { return is_within(path, each); });
      if (!asked || ::stat(path.c_str(), &here) != 0 ||
          node_of(device) !=
              json{S_ISBLK(here.st_mode) ? "b" : "c", major(here.st_rdev), minor(here.st_rdev)})
        refuse("the device " + in_quotes(path));
      nodes.insert(node_of(device));
    }
    for (json& rule : list_at(at(kernel, "resources"), "devices"))
      if (at(rule, "allow") == true && !nodes.contains(node_of(rule))) refuse("the use of other devices");
  }

  void set_limits(json& resources) {
    const Quota quota = Quota::of(task_.cores);
    at(resources, "cpu") = {{"shares", engine_json::cpu_shares(task_.cores)},
                            {"quota", quota.microseconds.value_or(0)},
                            {"period", quota.period}};
    at(resources, "memory") = {{"limit", task_.memory.value}, {"swap", task_.memory.value}};
    take(resources, "unified");
  }

  const Landing& landing_;
  const TaskSpec& task_;
  std::map<std::string, std::string> volume_folders_;  ///< By where they are mounted.
};

Result<std::string> content_of(Tar& tar, const std::string& name) {
  const TarEntry* entry = tar.find(name);
  if (entry == nullptr) return fail("it lacks " + name);
  // The engine would go by the last.
  if (std::ranges::count(tar.entries, name, &TarEntry::name) > 1) return fail("it holds " + name + " twice");
  return tar.read(*entry);
}

Result<json> document(Tar& tar, const std::string& name) {
  const auto text = content_of(tar, name);
  if (!text) return fail(text.error());
  bool too_deep = false;
  const auto shallow = [&](int depth, json::parse_event_t, json&) { return !(too_deep |= depth > deepest); };
  json parsed = json::parse(*text, shallow, false);
  if (too_deep || !parsed.is_object()) return fail("its " + name + " is damaged");
  return parsed;
}

// All else stays behind, above all ctr.log: the coordinator has the output so far.
bool is_needed(std::string_view name) {
  constexpr std::string_view images = "checkpoint/";
  return (name.starts_with(images) && name.find('/', images.size()) == std::string_view::npos) ||
         is_among(name, {config_file, spec_file, "artifacts/", "network.status", "devshm-checkpoint.tar",
                         "rootfs-diff.tar", "deleted.files"});
}

Result<> adapt(Tar& tar, const Landing& landing) {
  auto config = document(tar, config_file);
  if (!config) return fail(config.error());
  auto spec = document(tar, spec_file);
  if (!spec) return fail(spec.error());
  Adapter adapter(landing);
  adapter.adapt(*config, *spec);
  if (!adapter.refused.empty()) return fail("it comes with " + adapter.refused + ", unlike its task");
  auto groups = content_of(tar, cgroup_file).and_then([&](const std::string& image) {
    return regrouped(image, adapter.old_id, group_of(landing));
  });
  if (!groups) return fail(groups.error());

  tar.find(config_file)->replacement = config->dump(-1, ' ', false, json::error_handler_t::replace);
  tar.find(spec_file)->replacement = spec->dump(-1, ' ', false, json::error_handler_t::replace);
  tar.find(cgroup_file)->replacement = std::move(*groups);
  const auto& volumes = adapter.volume_files;
  std::erase_if(tar.entries, [&](const TarEntry& entry) {
    return !is_needed(entry.name) && !volumes.contains(entry.name);
  });
  for (TarEntry& entry : tar.entries)
    if (const auto volume = volumes.find(entry.name); volume != volumes.end()) entry.name = volume->second;
  return {};
}

}  // namespace

Result<Tar> adapt_archive(const std::filesystem::path& file, const Landing& landing) {
  auto tar = Tar::open(file);
  const Result<> adapted = tar ? adapt(*tar, landing) : fail(tar.error());
  if (!adapted) return fail("the checkpoint cannot be used", describe(adapted.error()));
  return tar;
}

}  // namespace wattle::agent
