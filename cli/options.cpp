#include "cli/options.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <map>
#include <sstream>

#include "cli/completion/complete.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"
#include "core/version.hpp"
#include "platform/control.hpp"

namespace wattle::cli {

struct Parser {
  CLI::App root{"Runs jobs on a cluster of Docker or Podman hosts, on as little energy as it can.", "wattle"};
  Globals globals;
  std::string area;
  std::vector<std::shared_ptr<void>> states;
  std::map<const CLI::App*, std::vector<std::string>*> rests;
  std::map<std::pair<const CLI::App*, std::string>, std::string> cures_for_lacking;
  std::map<const CLI::App*, std::function<Status(const Globals&)>> runs;
};

namespace {

void add_globals(CLI::App& app, Globals& globals) {
  app.add_flag("--json", globals.json, "Print JSON");
  app.add_option(
         "--socket", globals.socket,
         fmt::format("The coordinator's socket (WATTLE_SOCKET, or {})", platform::default_control_socket))
      ->type_name("PATH");
  app.add_option("--key", globals.key, "Reach it from another machine, with this key (WATTLE_KEY)")
      ->type_name("FILE");
}

const CLI::App* subcommand_named(const CLI::App& app, const std::string& word) {
  const auto found = app.get_subcommands([&](const CLI::App* each) { return each->check_name(word); });
  return found.empty() ? nullptr : found.front();
}

std::optional<std::string> option_meant(const CLI::App& app, const std::string& word) {
  if (!word.starts_with("--") || app.get_option_no_throw(word) != nullptr) return std::nullopt;
  std::vector<std::string_view> names;
  for (const CLI::Option* option : app.get_options())
    names.insert(names.end(), option->get_lnames().begin(), option->get_lnames().end());
  const std::string_view meant = nearest(std::string_view(word).substr(2), names);
  return meant.empty() ? std::nullopt : std::optional<std::string>(meant);
}

// Finds the command that the words name. CLI11 would read a workload's own arguments as options, and
// "[a,b]" as a list, so those are taken out here before it sees them.
Result<const CLI::App*> route(Parser& parser, std::vector<std::string>& words) {
  const CLI::App* app = &parser.root;
  for (auto word = words.begin(); word < words.end(); ++word) {
    const auto rest = parser.rests.find(app);
    if (rest != parser.rests.end() && (*word == "--" || !word->starts_with('-'))) {
      rest->second->assign(word + (*word == "--" ? 1 : 0), words.end());
      words.erase(word, words.end());
      break;
    }
    if (word->starts_with('-')) {
      const std::string name = word->substr(0, word->find('='));
      if (const auto cure = parser.cures_for_lacking.find({app, name});
          cure != parser.cures_for_lacking.end()) {
        return fail(fmt::format("{} has no {}", app->get_name(), name), "", cure->second);
      }
      if (const auto meant = option_meant(*app, name))
        return fail(fmt::format("{} has no {}", app->get_name(), name), "",
                    fmt::format("did you mean --{}?", *meant));
      const CLI::Option* option = app->get_option_no_throw(*word);
      if (option != nullptr && option->get_items_expected_min() > 0 && word + 1 < words.end()) ++word;
    } else if (!parser.runs.contains(app)) {
      const CLI::App* named = subcommand_named(*app, *word);
      if (named == nullptr) return fail(unknown_command(outline_of(*app), *word));
      app = named;
    }
  }
  return app;
}

int report(const Failure& failure) {
  std::istringstream lines(describe(failure.error));
  for (std::string line; std::getline(lines, line);) fmt::print(stderr, "wattle: {}\n", printable(line));
  return failure.exit_code;
}

int dispatch(Parser& parser, std::vector<std::string> words) {
  const std::string first = words.empty() ? "" : words.front();
  if (is_among(first, {"__complete", "__parse"})) words.erase(words.begin());
  if (first == "__complete") {
    print_now(complete(outline_of(parser.root), words));
    return 0;
  }
  const auto app = route(parser, words);
  if (!app) return report({app.error(), exit_bad_input});
  try {
    std::reverse(words.begin(), words.end());
    parser.root.parse(words);
  } catch (const CLI::Success& success) {
    std::ostringstream text;
    parser.root.exit(success, text);
    print_now(text.str());
    return 0;
  } catch (const CLI::ParseError& error) {
    return report(
        {{error.what(), "", fmt::format("see `{} --help`", outline_of(**app).path)}, exit_bad_input});
  }
  const auto run = parser.runs.find(*app);
  if (run == parser.runs.end()) {
    fmt::print(stderr, "{}", parser.root.help());
    return exit_bad_input;
  }
  const Status status = first == "__parse" ? 0 : run->second(parser.globals);
  if (!status && parser.globals.json) print_json_error(status.error().error);
  return status ? *status : report(status.error());
}

}  // namespace

Error unknown_command(const CommandOutline& parent, const std::string& word) {
  std::vector<std::string_view> names;
  names.reserve(parent.commands.size());
  for (const CommandOutline& each : parent.commands) names.emplace_back(each.name);
  // What Docker and Slurm call them.
  static const std::map<std::string_view, std::string_view> synonyms{
      {"stop", "cancel"},    {"kill", "cancel"},    {"scancel", "cancel"}, {"ps", "jobs"},
      {"squeue", "jobs"},    {"sbatch", "submit"},  {"srun", "run"},       {"sinfo", "hosts"},
      {"undrain", "resume"}, {"uncordon", "resume"}};
  const auto synonym = synonyms.find(word);
  const std::string_view meant = nearest(synonym == synonyms.end() ? word : synonym->second, names);
  return {
      fmt::format("there is no command \"{}\"", word), "",
      meant.empty() ? fmt::format("see `{} --help`", parent.path) : fmt::format("did you mean {}?", meant)};
}

void Options::area(const std::string& heading) { parser_->area = heading; }

Options Options::subcommand(const std::string& name, const std::string& help) {
  app_->require_subcommand(0, 1);
  const std::string heading = app_ == &parser_->root ? parser_->area : "Commands";
  return {*parser_, *app_->add_subcommand(name, help)->footer("")->group(heading)};
}

void Options::example(const std::string& lines) { app_->footer("Examples:\n" + lines); }

CommandOutline Options::outline() const { return outline_of(*app_); }

void Options::flag(const std::string& names, bool& value, const std::string& help) {
  app_->add_flag(names, value, help);
}

void Options::value(const std::string& names, std::string& value, const std::string& type,
                    const std::string& help) {
  app_->add_option(names, value, help)->type_name(type)->check([](const std::string& given) {
    return given.starts_with("--") ? fmt::format("its value is missing before {}", printable(given)) : "";
  });
}

void Options::value(const std::string& names, std::uint32_t& value, const std::string& help) {
  app_->add_option(names, value, help)->type_name("N");
}

void Options::values(const std::string& names, std::vector<std::string>& values, const std::string& type,
                     const std::string& help) {
  app_->add_option(names, values, help)->type_name(type)->allow_extra_args(false);
}

void Options::argument(const std::string& name, std::string& value, const std::string& help, bool required) {
  app_->add_option(name, value, help)->type_name("")->required(required);
}

void Options::arguments(const std::string& name, std::vector<std::string>& values, const std::string& help,
                        bool required) {
  app_->add_option(name, values, help)->type_name("")->required(required);
}

void Options::rest(const std::string& name, const std::string& usage, std::vector<std::string>& words,
                   const std::string& help) {
  app_->add_option(name, help)->type_name(usage)->expected(0, -1);
  parser_->rests[app_] = &words;
}

void Options::lacks(const std::vector<std::string>& names, const std::string& cure) {
  for (const std::string& name : names) parser_->cures_for_lacking[{app_, name}] = cure;
}

void Options::on_run(std::function<Status(const Globals&)> run) {
  add_globals(*app_, parser_->globals);
  parser_->runs[app_] = std::move(run);
}

void Options::on_run_without_globals(std::function<Status()> run) {
  parser_->runs[app_] = [run = std::move(run)](const Globals&) { return run(); };
}

void Options::keep(std::shared_ptr<void> state) { parser_->states.push_back(std::move(state)); }

int run_command_line(int argc, char** argv, const std::function<void(Options)>& declare) {
  std::signal(SIGPIPE, SIG_DFL);  // A service manager hands it down ignored.
  Parser parser;
  use_wattles_help(parser.root, version());
  add_globals(parser.root, parser.globals);
  declare({parser, parser.root});
  try {
    const int code = dispatch(parser, {argv + 1, argv + argc});
    if (output_error() == 0 || output_error() == EPIPE) return code;
    return report({{"cannot write the output", errno_text(output_error()), ""}});
  } catch (const std::exception& error) {
    return report({{"the command failed unexpectedly", error.what(),
                    "check that the coordinator is no older than this program"}});
  }
}

}  // namespace wattle::cli
