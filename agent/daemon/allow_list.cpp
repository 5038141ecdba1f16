#include "agent/daemon/allow_list.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/daemon/path_rights.hpp"
#include "core/text.hpp"

namespace wattle::agent {
namespace {

namespace fs = std::filesystem;
using Allow = platform::AgentConfig::Allow;

tl::unexpected<Error> refuse(const std::string& thing, std::string_view key) {
  return fail("this host does not allow " + thing, "", fmt::format("add it to [allow] {} there", key));
}

// Podman joins the fields of a mount or a device into one string and splits it again, so a separator in one
// field could rewrite another.
Result<> check_spelling(const std::string& path) {
  if (path.starts_with('/') && path.find_first_of(std::string_view(",:\"\n\r\0", 6)) == std::string::npos)
    return {};
  return fail(fmt::format("the path {} cannot be passed to the engine", path),
              "it must be absolute, and hold no comma, colon, quote or line break");
}

bool begins_with(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

bool is_under(const fs::path& path, const fs::path& allowed) {
  std::error_code missing;
  const fs::path root = fs::canonical(allowed, missing);
  return !missing && begins_with(path, root);
}

bool is_in_reach(const fs::path& real, const TaskSpec& task) {
  if (!task.submitter) return true;
  const auto uid = parse_whole_number(split(task.user, ':').front(), 0, UINT32_MAX);
  return uid && can_reach(real, *uid, task.submitter->groups);
}

Result<> resolve(std::string& path, const TaskSpec& task, const std::vector<fs::path>& allowed,
                 std::string_view key) {
  if (auto spelled = check_spelling(path); !spelled) return spelled;
  // The allow-list comes first, so that a refusal says nothing about what exists outside it.
  std::error_code error;
  const fs::path real = fs::weakly_canonical(path, error);
  if (error || std::none_of(allowed.begin(), allowed.end(),
                            [&](const fs::path& root) { return is_under(real, root); }))
    return refuse(path, key);
  if (!is_in_reach(real, task))
    return fail(fmt::format("{} is in a folder that is closed to {}", path, task.submitter->name));
  if (fs::canonical(path, error) != real)
    return fail(path + " does not exist on this host", "",
                "make it there first, or keep to hosts that have it with host_labels");
  path = real;
  return check_spelling(path);
}

// The engine makes a missing working folder or mount point as root. Within a mount, that would be on the
// host.
Result<> check_needs_no_making(const fs::path& inside, const TaskSpec& task, const Mount* itself) {
  const Mount* holder = nullptr;
  for (const Mount& mount : task.mounts) {
    if (begins_with(inside, mount.target) && &mount != itself &&
        (holder == nullptr || mount.target.size() > holder->target.size()))
      holder = &mount;
  }
  if (holder == nullptr || inside == holder->target) return {};
  const fs::path on_host = holder->source / inside.lexically_relative(holder->target);
  std::error_code missing;
  if (is_in_reach(on_host, task) && fs::canonical(on_host, missing) == on_host) return {};
  return fail(fmt::format("{} would be made on this host, as root", inside.native()),
              fmt::format("{} is missing, a link, or closed to {}", on_host.native(), task.submitter->name),
              "make it there first");
}

Result<> check_makes_nothing(const TaskSpec& task) {
  if (!task.submitter) return {};
  for (const Mount& mount : task.mounts)
    if (auto checked = check_needs_no_making(mount.target, task, &mount); !checked) return checked;
  const fs::path workdir = (fs::path(task.workdir) / "").lexically_normal().parent_path();
  return task.workdir.empty() ? Result<>() : check_needs_no_making(workdir, task, nullptr);
}

// Podman also takes references such as "docker-archive:/path", which read the host's files.
bool is_image_name(std::string_view image) {
  const auto usual = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("._-/:@").find(letter) != std::string_view::npos;
  };
  return !image.empty() && std::isalnum(static_cast<unsigned char>(image.front())) != 0 &&
         std::all_of(image.begin(), image.end(), usual) && image.find(":/") == std::string_view::npos &&
         image.find("..") == std::string_view::npos;
}

}  // namespace

AllowList spelled_out(const Allow& allow) {
  const auto spellings = [](const std::vector<fs::path>& roots) {
    std::vector<std::string> texts;
    for (const fs::path& root : roots) {
      texts.push_back(root.lexically_normal());
      std::error_code missing;
      if (const fs::path real = fs::canonical(root, missing); !missing && real != texts.back())
        texts.push_back(real);
    }
    return texts;
  };
  return {spellings(allow.mounts), spellings(allow.devices), allow.ports, allow.users};
}

Result<TaskSpec> admit(TaskSpec task, const Allow& allow) {
  if (!is_image_name(task.image)) return fail(fmt::format("\"{}\" is not the name of an image", task.image));
  for (Mount& mount : task.mounts) {
    if (auto spelled = check_spelling(mount.target); !spelled) return fail(spelled.error());
    if (auto found = resolve(mount.source, task, allow.mounts, "mounts"); !found) return fail(found.error());
  }
  if (auto checked = check_makes_nothing(task); !checked) return fail(checked.error());
  for (std::string& device : task.devices)
    if (auto found = resolve(device, task, allow.devices, "devices"); !found) return fail(found.error());
  if (const std::string thing = first_forbidden(spelled_out(allow), task); !thing.empty())
    return fail("this host does not allow " + thing, "", "add it to [allow] there");
  return task;
}

}  // namespace wattle::agent
