#include "agent/daemon/power/commands.hpp"

#include <fmt/core.h>

#include "agent/daemon/systemd.hpp"
#include "core/text.hpp"
#include "platform/sandbox.hpp"

namespace wattle::agent {
namespace {

using PowerConfig = platform::AgentConfig::Power;

constexpr Duration shutdown_deadline = 2min;
constexpr std::size_t longest_reason = 200;

std::string why_it_failed(const platform::Exit& exit, Duration deadline) {
  if (exit.timed_out) return "it did not end within " + wattle::to_text(deadline);
  const std::string_view said = trimmed(trimmed(exit.out).empty() ? exit.err : exit.out);
  if (said.empty()) return fmt::format("it exited with code {}", exit.code);
  return shortened(trimmed(said.substr(0, said.find('\n'))), longest_reason);
}

Result<> run(const std::vector<std::string>& command, Duration deadline, std::string refusal,
             platform::Leftovers leftovers) {
  const auto exit =
      platform::run(platform::outside_sandbox({.argv = command, .deadline = deadline}, leftovers));
  if (!exit) return fail(std::move(refusal), describe(exit.error()));
  if (!exit->succeeded()) return fail(std::move(refusal), why_it_failed(*exit, deadline));
  return {};
}

}  // namespace

Result<> run_site_command(const std::vector<std::string>& command, Duration deadline, std::string refusal) {
  return run(command, deadline, std::move(refusal), platform::Leftovers::killed);
}

Result<> shut_down(const PowerConfig& power) {
  if (power.shutdown == PowerConfig::Shutdown::logind) return systemd::power_off();
  if (power.shutdown != PowerConfig::Shutdown::command)
    return fail("this host has no way to shut down", "", "set [power] shutdown");
  return run(power.shutdown_command, shutdown_deadline, "the shutdown command failed",
             platform::Leftovers::kept);
}

Result<> suspend(const PowerConfig& power) {
  if (power.suspend == PowerConfig::Shutdown::logind) return systemd::suspend();
  if (power.suspend != PowerConfig::Shutdown::command)
    return fail("this host has no way to suspend", "", "set [power] suspend");
  // A deadline would count the time asleep, and kill the command as it brings the host's devices back.
  return run(power.suspend_command, longest_duration, "the suspend command failed",
             platform::Leftovers::kept);
}

}  // namespace wattle::agent
