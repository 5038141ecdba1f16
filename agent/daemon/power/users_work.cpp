#include "agent/daemon/power/users_work.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#include <utmpx.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <set>

#include "agent/host/cgroups/discovery.hpp"
#include "core/text.hpp"
#include "platform/files.hpp"
#include "platform/user_name.hpp"

namespace wattle::agent {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_process_name = 15;

/// These hold someone's work wherever they run, and whoever started them.
struct Holder {
  const char* pattern;
  const char* what;
};
constexpr std::array<Holder, 12> holders{{{"tmux: server", "a tmux session"},
                                          {"tmux", "a tmux session"},
                                          {"screen", "a screen session"},
                                          {"screen-[0-9]*", "a screen session"},
                                          {"zellij", "a zellij session"},
                                          {"dtach", "a dtach session"},
                                          {"mosh-server", "a mosh session"},
                                          {"qemu-system-*", "a virtual machine"},
                                          {"qemu-kvm", "a virtual machine"},
                                          {"kvm", "a virtual machine"},
                                          {"wattle-coordina", "a coordinator"},
                                          {"postgres", "a PostgreSQL server"}}};

// What a login leaves behind with no work in it. Any work that these start is a process of its own.
constexpr std::array idle_helpers{
    "systemd", "(sd-pam)", "sudo", "dbus-*", "ssh-agent", "gpg-agent", "dirmngr", "keyboxd", "scdaemon",
    "gnome-keyring-d", "gcr-ssh-agent", "pipewire*", "wireplumber", "pulseaudio", "mpris-proxy", "gvfs*",
    "at-spi*", "xdg-*", "dconf-service",
    // Engines. Their containers are counted apart.
    "podman", "podman pause", "catatonit", "conmon", "crun", "runc*", "dockerd", "docker-proxy",
    "containerd*", "rootlesskit", "rootlessport*", "slirp4netns", "pasta*", "fuse-overlayfs", "aardvark-dns",
    // A login screen.
    "gdm*:*", "Debian-gdm:*", "lightdm:*", "sddm:*", "gdm-*", "lightdm", "sddm-helper"};

template <class Patterns>
bool is_listed(const Patterns& patterns, const std::string& user, const std::string& name) {
  const auto matches = [](const std::string& pattern, const std::string& text) {
    return ::fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
  };
  // People write a program's whole name.
  const auto names_it = [&](const std::string& pattern) {
    return matches(pattern, name) || (name.size() == longest_process_name && pattern.starts_with(name));
  };
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    const std::size_t colon = pattern.find(':');
    return names_it(pattern) || (colon != std::string::npos && matches(pattern.substr(0, colon), user) &&
                                 names_it(pattern.substr(colon + 1)));
  });
}

// Not a system account, one that systemd makes for a service, or nobody.
bool is_a_person(std::uint32_t uid) { return uid >= 1000 && (uid < 61184 || uid > 65535); }

bool is_a_users(const Process& process) {
  const auto in_user_slice = [](const std::string& group) { return user_of_group(group).has_value(); };
  const auto in_service = [](const std::string& group) {
    return group.find(".service") != std::string::npos;
  };
  return process.login_uid || process.on_terminal || std::ranges::any_of(process.groups, in_user_slice) ||
         (is_a_person(process.uid) && std::ranges::none_of(process.groups, in_service));
}

template <std::size_t size>
std::string text_of(const char (&field)[size]) {
  return {field, ::strnlen(field, size)};
}

}  // namespace

Result<std::vector<Login>> logins_in_utmp(const fs::path& utmp, const fs::path& procfs) {
  std::vector<Login> logins;
  std::error_code error;
  if (!fs::exists(utmp, error) && !error) return logins;
  const auto bytes = platform::read_file(utmp, 16_MiB);
  if (!bytes) return fail(bytes.error());
  for (std::size_t at = 0; at + sizeof(utmpx) <= bytes->size(); at += sizeof(utmpx)) {
    utmpx entry{};
    std::memcpy(&entry, bytes->data() + at, sizeof entry);
    // tmux and screen enter their windows here too.
    const std::string from = text_of(entry.ut_host);
    const bool is_window = from.starts_with("tmux(") || from.find(":S.") != std::string::npos;
    if (entry.ut_type == USER_PROCESS && !is_window &&
        fs::exists(procfs / std::to_string(entry.ut_pid), error))
      logins.push_back({text_of(entry.ut_user), text_of(entry.ut_line)});
  }
  return logins;
}

std::vector<std::string> users_objections(const std::vector<Login>& logins,
                                          const std::vector<Process>& processes,
                                          const std::vector<std::string>& ignored) {
  std::vector<std::string> objections;
  std::set<std::string> named;
  for (const Login& login : logins)
    if (named.insert(login.user).second)
      objections.push_back(fmt::format("{} is logged in ({})", login.user, login.where));

  std::map<std::uint32_t, std::string> users;
  std::set<std::string> held;
  std::map<std::string, const Process*> oldest;
  for (const Process& process : processes) {
    const auto* holder = std::ranges::find_if(
        holders, [&](const Holder& one) { return ::fnmatch(one.pattern, process.name.c_str(), 0) == 0; });
    if ((holder == holders.end() && !is_a_users(process)) || container_of(process)) continue;
    const std::uint32_t uid = process.login_uid.value_or(process.uid);
    if (!users.contains(uid)) users[uid] = platform::user_name_or_uid(uid);
    const std::string& user = users[uid];
    if (is_listed(ignored, user, process.name)) continue;
    if (holder == holders.end()) {
      if (!is_listed(idle_helpers, user, process.name)) oldest.try_emplace(user, &process);
    } else if (held.insert(user + holder->what).second) {
      objections.push_back(fmt::format("{} has {} (pid {})", user, holder->what, process.pid));
      named.insert(user);
    }
  }
  for (const auto& [user, process] : oldest)
    if (!named.contains(user))
      objections.push_back(fmt::format("{} has {} running (pid {})", user, process->name, process->pid));
  return objections;
}

}  // namespace wattle::agent
