#include "platform/sandbox.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "core/text.hpp"

namespace wattle::platform {
namespace {

// systemd would take "$name" for a variable.
std::string literal(const std::string& argument) {
  std::string escaped;
  for (const char letter : argument) escaped.append(letter == '$' ? 2 : 1, letter);
  return escaped;
}

}  // namespace

bool is_sandboxed() { return std::getenv("WATTLE_SANDBOXED") != nullptr; }

Command outside_sandbox(Command command, Leftovers leftovers) {
  if (!is_sandboxed() || command.argv.empty()) return command;
  // The journal would otherwise get two lines for each readiness check.
  std::vector<std::string> argv{"systemd-run",
                                "--quiet",
                                "--wait",
                                "--pipe",
                                "--collect",
                                "--service-type=exec",
                                "--property=LogLevelMax=err",
                                "--description=a command of wattle-agent"};
  if (leftovers == Leftovers::kept) argv.emplace_back("--property=KillMode=process");
  // The deadline itself kills only systemd-run.
  if (command.deadline < longest_duration) {
    argv.push_back(fmt::format("--property=RuntimeMaxSec={}ms", command.deadline / 1ms));
    argv.emplace_back("--property=TimeoutStopSec=1");
  }
  // By name alone, so that no value shows among the arguments.
  for (const auto& variable : command.env) argv.push_back("--setenv=" + variable.first);
  argv.emplace_back("--");
  argv.push_back(command.argv.front());
  for (std::size_t at = 1; at < command.argv.size(); ++at) argv.push_back(literal(command.argv[at]));
  command.argv = std::move(argv);
  return command;
}

}  // namespace wattle::platform
