#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"

namespace wattle::cli {
namespace {

Status help(const CommandOutline& wattle, const std::vector<std::string>& words) {
  const CommandOutline* command = &wattle;
  for (const std::string& word : words) {
    if (command->command(word) == nullptr) return bad_input(unknown_command(*command, word));
    command = command->command(word);
  }
  print_now(help_text(*command));
  return 0;
}

}  // namespace

void add_help(Options wattle) {
  Options command = wattle.subcommand("help", "Print a command's options and examples");
  auto& words = command.state<std::vector<std::string>>();
  command.arguments("COMMAND", words, "A command, and perhaps one of its own", false);
  command.example("  wattle help host set");
  command.on_run_without_globals([wattle, &words] { return help(wattle.outline(), words); });
}

}  // namespace wattle::cli
