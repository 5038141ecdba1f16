#include "cli/commands.hpp"
#include "cli/completion/scripts.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"

namespace wattle::cli {

void add_completion(Options wattle) {
  Options command = wattle.subcommand("completion", "Print the script that completes commands in a shell");
  auto& shell = command.state<std::string>();
  command.argument("SHELL", shell, "bash, zsh or fish");
  command.example(
      "  source <(wattle completion bash)    # or zsh, after compinit\n"
      "  wattle completion fish > ~/.config/fish/completions/wattle.fish");
  command.on_run_without_globals([&]() -> Status {
    if (!is_among(shell, {"bash", "zsh", "fish"}))
      return bad_input({"there is no script for " + in_quotes(shell), "", "choose bash, zsh or fish"});
    print_now(shell == "bash" ? bash_script : shell == "zsh" ? zsh_script : fish_script);
    return 0;
  });
}

}  // namespace wattle::cli
