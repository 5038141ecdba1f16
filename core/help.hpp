#pragma once

// What a command takes, as plain values, and the help that all four programs make of it. The templates take
// a CLI::App, so that this file needs none of CLI11.

#include <string>
#include <string_view>
#include <vector>

namespace wattle {

struct OptionOutline {
  std::vector<std::string> names;  ///< "-m" and "--memory", or an argument's "JOB".
  std::string value;               ///< What stands for its value, such as "SIZE". A flag has none.
  std::string help;
  std::string heading;
  bool required = false;
  bool repeats = false;
};

struct CommandOutline {
  std::string name;
  std::string path;  ///< "wattle host add"
  std::string help;
  std::string heading;
  std::vector<OptionOutline> arguments;
  std::vector<OptionOutline> options;
  std::vector<CommandOutline> commands;
  std::string footer;

  /// Null if there is none.
  [[nodiscard]] const CommandOutline* command(std::string_view word) const;
  [[nodiscard]] const OptionOutline* option(std::string_view word) const;
};

/// In 80 columns, but for the footer, which is left as it is.
std::string help_text(const CommandOutline& command);

template <class Option>
OptionOutline outline_of_option(const Option& option) {
  OptionOutline outline{
      .value = option.get_option_text().empty() ? option.get_type_name() : option.get_option_text(),
      .help = option.get_description(),
      .heading = option.get_group() == "OPTIONS" ? "Options" : option.get_group(),
      .required = option.get_required(),
      .repeats = option.get_expected_max() > 1};
  for (const std::string& name : option.get_snames()) outline.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) outline.names.push_back("--" + name);
  if (outline.names.empty()) outline.names.push_back(option.get_name());
  if (!outline.value.empty() && !option.get_default_str().empty())
    outline.help += " (" + option.get_default_str() + ")";
  return outline;
}

template <class App>
CommandOutline outline_of(const App& app) {
  CommandOutline outline{.name = app.get_name(),
                         .path = app.get_name(),
                         .help = app.get_description(),
                         .heading = app.get_group(),
                         .footer = app.get_footer()};
  for (const App* above = app.get_parent(); above != nullptr; above = above->get_parent())
    outline.path.insert(0, above->get_name() + ' ');
  for (const auto* option : app.get_options())
    (option->nonpositional() ? outline.options : outline.arguments).push_back(outline_of_option(*option));
  for (const App* command : app.get_subcommands({})) outline.commands.push_back(outline_of(*command));
  return outline;
}

/// Adds --version too. Call it before adding subcommands, which inherit the layout.
template <class App>
void use_wattles_help(App& app, std::string_view version) {
  app.set_help_flag("-h,--help", "Print this help");
  app.set_version_flag("--version", app.get_name() + ' ' + std::string(version))
      ->description("Print the version");
  app.formatter_fn([](const App* shown, const std::string&, auto) { return help_text(outline_of(*shown)); });
}

}  // namespace wattle
