#include "cli/completion/complete.hpp"

#include <fmt/core.h>

#include <array>

#include "cli/completion/offers.hpp"
#include "core/text.hpp"

namespace wattle::cli {
namespace {

/// What the words so far have settled.
struct Line {
  const CommandOutline* command = nullptr;
  bool only_commands = false;  ///< After `help`.
  bool options_ended = false;
  const OptionOutline* awaited = nullptr;  ///< The option whose value comes next.
  std::vector<std::string> arguments;
  Globals globals;

  [[nodiscard]] const OptionOutline* next_argument() const {
    const auto& wanted = command->arguments;
    if (arguments.size() < wanted.size()) return &wanted[arguments.size()];
    return !wanted.empty() && wanted.back().repeats ? &wanted.back() : nullptr;
  }

  void take(const std::string& word) {
    if (const OptionOutline* option = std::exchange(awaited, nullptr)) {
      if (option->names.back() == "--socket") globals.socket = word;
      if (option->names.back() == "--key") globals.key = word;
    } else if (!options_ended && word.starts_with('-') && word != "-") {
      take_option(word);
    } else if (const CommandOutline* named = command->command(word); named != nullptr && arguments.empty()) {
      only_commands = only_commands || word == "help";
      if (word != "help") command = named;
    } else {
      // An argument with a usage of its own begins a workload's words.
      const OptionOutline* argument = next_argument();
      options_ended = options_ended || (argument != nullptr && !argument->value.empty());
      arguments.push_back(word);
    }
  }

  void take_option(const std::string& word) {
    options_ended = word == "--";
    const std::size_t equals = word.find('=');
    const OptionOutline* option = command->option(word.substr(0, equals));
    if (option == nullptr || option->value.empty()) return;
    awaited = option;
    if (equals != std::string::npos) take(word.substr(equals + 1));
  }

  [[nodiscard]] Offer value(const OptionOutline* option, std::string_view typed) const {
    if (option == nullptr || only_commands) return {};
    return offer_for({*command, *option, typed, arguments, globals});
  }

  [[nodiscard]] Offer options(std::string_view typed) const {
    Offer offer;
    if (const std::size_t equals = typed.find('='); equals != std::string_view::npos) {
      offer = value(command->option(typed.substr(0, equals)), typed.substr(equals + 1));
      offer.kept.insert(0, typed.substr(0, equals + 1));
      return offer;
    }
    for (const OptionOutline& option : command->options)
      offer.candidates.push_back(
          {is_among(typed, option.names) ? std::string(typed) : option.names.back(), option.help});
    return offer;
  }

  [[nodiscard]] Offer offer(std::string_view typed) const {
    if (awaited != nullptr) return value(awaited, typed);
    if (!options_ended && typed.starts_with('-')) return options(typed);
    if (command->commands.empty() || !arguments.empty()) return value(next_argument(), typed);
    Offer commands;
    for (const CommandOutline& each : command->commands)
      commands.candidates.push_back({each.name, each.help});
    return commands;
  }
};

}  // namespace

std::string complete(const CommandOutline& wattle, std::vector<std::string> words) {
  constexpr std::array kinds{"words\n", "files\n", "folders\n"};
  const std::string typed = words.empty() ? "" : words.back();
  if (!words.empty()) words.pop_back();
  Line line{.command = &wattle};
  for (const std::string& word : words) line.take(word);

  const Offer offer = line.offer(typed);
  std::string text = kinds.at(static_cast<std::size_t>(offer.kind));
  for (const Candidate& each : offer.candidates) {
    const std::string word = offer.kept + each.word;
    if (word.starts_with(typed))
      text += fmt::format("{}{}{}\n", printable(word), each.help.empty() ? "" : "\t", printable(each.help));
  }
  return text;
}

}  // namespace wattle::cli
