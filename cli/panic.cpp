#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/client.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "platform/clock.hpp"

namespace wattle::cli {
namespace {

constexpr Duration store_patience = 3s;

std::string names(const Json& hosts) {
  std::vector<std::string> words;
  for (const Json& host : hosts) words.push_back(cell(host));
  return fmt::format("{}", fmt::join(words, ", "));
}

std::string render_panic(const Json& panic) {
  std::string text =
      "Nothing moves or goes off, and CPU limits go back to their owners' values. Jobs run on.\n";
  if (!panic.at("waking").empty()) text += fmt::format("Being switched on: {}\n", names(panic.at("waking")));
  if (!panic.at("held_off").empty())
    text += fmt::format("Held off, yet on until this ends: {}\n", names(panic.at("held_off")));
  if (!panic.at("silent").empty())
    text += fmt::format("Silent, so their limits stay until they report: {}\n", names(panic.at("silent")));
  if (!panic.at("stored").get<bool>())
    text += "The store takes no writes. If the coordinator restarts before it does, run this again.\n";
  return text + "`wattle resume` ends this.\n";
}

std::string render_resume(const Json& resumed) {
  return resumed.at("was_in_panic").get<bool>()
             ? "wattle acts again.\n"
             : "There is no panic to end. `wattle host resume NAME` ends a drain or a hold.\n";
}

Status panic(const Globals& globals, const std::string& reason) {
  Client client(globals);
  auto answer = client.call("panic", {{"reason", reason}});
  if (!answer) {
    std::string& cure = answer.error().error.cure;
    cure += std::string(cure.empty() ? "" : "; ") +
            "with no coordinator, `wattle wake --all` switches the hosts on";
  }
  const Time given_up = platform::now() + store_patience;
  for (Pace pace; answer && !answer->at("stored").get<bool>() && platform::now() < given_up; pace.pause()) {
    if (const auto again = client.call("panic")) (*answer)["stored"] = again->at("stored");
  }
  return show(globals, answer, render_panic);
}

}  // namespace

void add_panic(Options wattle) {
  Options command =
      wattle.subcommand("panic", "Freeze the automation, restore all CPU limits and wake all hosts");
  auto& reason = command.state<std::string>();
  command.value("--reason", reason, "TEXT", "Why, for `wattle events`");
  command.example("  wattle panic --reason 'the file server is down'");
  command.on_run([&](const Globals& globals) { return panic(globals, reason); });

  Options resume = wattle.subcommand("resume", "End a panic");
  resume.example("  wattle resume");
  resume.on_run(
      [](const Globals& globals) { return show(globals, Client(globals).call("resume"), render_resume); });
}

}  // namespace wattle::cli
