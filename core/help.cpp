#include "core/help.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/text.hpp"

namespace wattle {
namespace {

constexpr std::size_t columns = 80;
constexpr std::size_t longest_term_beside_text = 26;

struct Entry {
  std::string heading;
  std::string term;
  std::string text;
};

/// `line` is what stands before the first word.
std::string wrapped(std::string line, std::string_view text) {
  const std::size_t margin = line.size();
  std::string lines;
  for (const std::string_view word : split(text, ' ')) {
    if (line.size() > margin && line.size() + 1 + word.size() > columns) {
      lines += line + '\n';
      line.assign(margin, ' ');
    }
    line.append(line.size() > margin ? " " : "").append(word);
  }
  return lines + line + '\n';
}

/// The entries under each heading, in the order in which the headings first appear.
std::string listed(const std::vector<Entry>& entries) {
  std::size_t width = 0;
  std::vector<std::string_view> headings;
  for (const Entry& entry : entries) {
    if (entry.term.size() <= longest_term_beside_text) width = std::max(width, entry.term.size());
    if (!is_among(entry.heading, headings)) headings.emplace_back(entry.heading);
  }
  std::string text;
  for (const std::string_view heading : headings) {
    text += fmt::format("\n{}:\n", heading);
    for (const Entry& entry : entries) {
      if (entry.heading != heading) continue;
      const bool fits = entry.term.size() <= width;
      if (!fits) text += fmt::format("  {}\n", entry.term);
      text += wrapped(fmt::format("  {:<{}}  ", fits ? entry.term : "", width), entry.text);
    }
  }
  return text;
}

std::string usage_of(const CommandOutline& command) {
  std::string usage = command.path + " [OPTIONS]";
  for (const OptionOutline& option : command.options)
    if (option.required) usage += fmt::format(" {} {}", option.names.front(), option.value);
  for (const OptionOutline& argument : command.arguments) {
    const std::string word = argument.names.front() + (argument.repeats ? "..." : "");
    usage += ' ' + (!argument.value.empty() ? argument.value : argument.required ? word : '[' + word + ']');
  }
  return command.commands.empty() ? usage : usage + " COMMAND";
}

std::string term_of(const OptionOutline& option) {
  return fmt::format("{}{}{}{}{}", option.names.front().starts_with("--") ? "    " : "",
                     fmt::join(option.names, ", "), option.value.empty() ? "" : " ", option.value,
                     option.repeats ? " ..." : "");
}

}  // namespace

const CommandOutline* CommandOutline::command(std::string_view word) const {
  const auto found = std::ranges::find(commands, word, &CommandOutline::name);
  return found == commands.end() ? nullptr : &*found;
}

const OptionOutline* CommandOutline::option(std::string_view word) const {
  const auto found =
      std::ranges::find_if(options, [&](const auto& each) { return is_among(word, each.names); });
  return found == options.end() ? nullptr : &*found;
}

std::string help_text(const CommandOutline& command) {
  std::vector<Entry> commands;
  std::vector<Entry> options;
  commands.reserve(command.commands.size());
  options.reserve(command.arguments.size() + command.options.size());
  for (const CommandOutline& each : command.commands)
    commands.push_back({each.heading, each.name, each.help});
  for (const OptionOutline& each : command.arguments)
    options.push_back({"Arguments", each.names.front(), each.help});
  for (const OptionOutline& each : command.options)
    options.push_back({each.heading, term_of(each), each.help});
  return fmt::format("{}\nUsage: {}\n{}{}{}", wrapped("", command.help), usage_of(command), listed(commands),
                     listed(options), command.footer.empty() ? "" : '\n' + command.footer + '\n');
}

}  // namespace wattle
