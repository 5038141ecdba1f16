#include "platform/spawn.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "core/text.hpp"

namespace wattle::platform {
namespace {

std::vector<std::string> environment(const std::map<std::string, std::string>& extra) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(split(*entry, '=').front());
    // systemd means these for the daemon alone.
    const bool ours = name == "NOTIFY_SOCKET" || name.starts_with("WATCHDOG_");
    if (!ours && !extra.contains(name)) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : extra) entries.emplace_back(name).append("=").append(value);
  return entries;
}

std::vector<char*> pointers(std::vector<std::string>& strings) {
  std::vector<char*> result(strings.size() + 1, nullptr);
  std::transform(strings.begin(), strings.end(), result.begin(),
                 [](std::string& each) { return each.data(); });
  return result;
}

}  // namespace

bool open_pipe(Fd& reader, Fd& writer) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return false;
  reader = Fd(ends[0]);
  writer = Fd(ends[1]);
  return true;
}

int spawn(std::vector<std::string> argv, const std::map<std::string, std::string>& extra_env,
          const Wiring& wiring, pid_t& child) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, wiring.out, STDOUT_FILENO);
  if (wiring.err >= 0) posix_spawn_file_actions_adddup2(&actions, wiring.err, STDERR_FILENO);
  if (wiring.in >= 0) {
    posix_spawn_file_actions_adddup2(&actions, wiring.in, STDIN_FILENO);
  } else {
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  const int session = wiring.own_session ? POSIX_SPAWN_SETSID : 0;
  posix_spawnattr_setflags(&attributes,
                           static_cast<short>(session | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF));

  std::vector<std::string> env = environment(extra_env);
  const int code = posix_spawnp(&child, argv[0].c_str(), &actions, &attributes, pointers(argv).data(),
                                pointers(env).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return code;
}

int exit_code_of(int status) { return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status); }

}  // namespace wattle::platform
