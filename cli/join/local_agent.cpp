#include "cli/join/local_agent.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <thread>

#include "platform/clock.hpp"
#include "platform/config/agent_paths.hpp"
#include "platform/fd.hpp"

namespace wattle::cli {
namespace {

namespace fs = std::filesystem;

constexpr Duration look_period = 20ms;
// An agent that has just been started has yet to take its lock.
constexpr Duration start_up_time = 2s;

bool is_locked(const fs::path& folder) {
  const platform::Fd lock(::open((folder / "lock").c_str(), O_RDONLY | O_CLOEXEC));
  return lock && ::flock(lock.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

// Whoever forgot sudo must not have the token put in their home.
fs::path usual_folder() {
  const fs::path own = platform::own_agent_state();
  return is_locked(own) ? own : fs::path(platform::system_agent_state);
}

// The files are private, so the agent can read only those that its own user wrote.
Result<> check_owner(const fs::path& folder) {
  struct stat status {};
  const bool exists = ::stat(folder.c_str(), &status) == 0;
  const bool is_roots =
      exists ? status.st_uid == 0 : errno == EACCES || folder == platform::system_agent_state;
  const std::string what = "cannot use the agent's state folder " + printable(folder.native());
  if (is_roots && ::geteuid() != 0) return fail(what, "only root may", "run this with sudo");
  if (exists && status.st_uid != ::geteuid())
    return fail(what, fmt::format("it belongs to uid {}", status.st_uid), "run this as the agent's user");
  return {};
}

}  // namespace

LocalAgent LocalAgent::of(const platform::AgentConfig& config) {
  return {config.state_dir ? *config.state_dir : usual_folder(), config.cluster};
}

bool LocalAgent::runs() const { return is_locked(folder); }

platform::JoinToken LocalAgent::as_dialled(platform::JoinToken token) const {
  const std::vector<platform::Address>& several = config.coordinators;
  token.coordinator = several.empty() ? config.coordinator.value_or(token.coordinator) : several.front();
  token.fallbacks.assign(several.begin() + (several.empty() ? 0 : 1), several.end());
  return token;
}

platform::JoinAnswer LocalAgent::await_answer(std::uint64_t request) const {
  const Time began = platform::now();
  for (Time seen_running = began;; std::this_thread::sleep_for(look_period)) {
    const Time now = platform::now();
    const auto answer = platform::read_join_answer(folder, request);
    if (answer && answer->state != platform::JoinAnswer::State::trying) return *answer;
    if (runs()) seen_running = now;
    if (now - began < timeout && now - seen_running < start_up_time) continue;
    if (seen_running != now) {
      return {
          .trouble = {"no agent runs on " + printable(folder.native()), "",
                      "start it with `systemctl start wattle-agent`, or name its folder with --state-dir"}};
    }
    return answer.value_or(platform::JoinAnswer{
        .trouble = {"the agent has not answered within " + to_text(timeout), "",
                    "read its log (`journalctl -u wattle-agent`); after an upgrade, restart it"}});
  }
}

void LocalAgentFlags::declare(Options command) {
  command.value("--timeout", timeout, "DURATION", "How long to wait (30s)");
  command.value("--config", config, "FILE", "The agent's configuration (/etc/wattle/agent.toml)");
  command.value("--state-dir", state_dir, "DIR", "The agent's state folder (/var/lib/wattle-agent)");
}

Fallible<LocalAgent> LocalAgentFlags::find() const {
  const auto span = parse_duration(timeout);
  if (!span) return bad_input({"--timeout: " + span.error().what, span.error().cause, span.error().cure});
  Result<platform::AgentConfig> read = platform::AgentConfig{};
  if (!config.empty() || ::access(platform::usual_agent_config, R_OK) == 0)
    read = platform::read_agent_config(config.empty() ? platform::usual_agent_config : config);
  if (!read) return bad_input(read.error());
  // The machine's own file says nothing about a second agent.
  const bool is_another = config.empty() && !state_dir.empty() &&
                          state_dir != read->state_dir.value_or(platform::system_agent_state);
  if (is_another) read->cluster = {};
  if (!state_dir.empty()) read->state_dir = state_dir;
  LocalAgent agent = LocalAgent::of(*read);
  agent.timeout = *span;
  if (const auto owned = check_owner(agent.folder); !owned) return failed({owned.error()});
  return agent;
}

}  // namespace wattle::cli
