#pragma once

// A thin front to CLI11, whose header would add ten seconds to each subcommand's file.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/help.hpp"

namespace CLI {
class App;
}

namespace wattle::cli {

inline constexpr int exit_failure = 1;
inline constexpr int exit_bad_input = 2;

struct Failure {
  Error error;
  int exit_code = exit_failure;
};

template <class T>
using Fallible = tl::expected<T, Failure>;
/// What a subcommand ends with: its exit code, or a failure that is still to be printed.
using Status = Fallible<int>;

inline tl::unexpected<Failure> failed(Failure failure) { return tl::unexpected(std::move(failure)); }
inline tl::unexpected<Failure> bad_input(Error error) { return failed({std::move(error), exit_bad_input}); }

/// The flags that every subcommand takes.
struct Globals {
  std::string socket;
  std::string key;
  bool json = false;
};

struct Parser;

/// One command's options. The variables that they fill must outlive the parse: `state` makes such.
class Options {
 public:
  Options(Parser& parser, CLI::App& app) : parser_(&parser), app_(&app) {}

  template <class T>
  T& state() {
    auto made = std::make_shared<T>();
    keep(made);
    return *made;
  }

  /// The heading under which help lists the subcommands that are added from now on.
  void area(const std::string& heading);
  Options subcommand(const std::string& name, const std::string& help);
  /// Commands, indented by two. Lines after them that are not indented are notes.
  void example(const std::string& lines);
  [[nodiscard]] CommandOutline outline() const;

  void flag(const std::string& names, bool& value, const std::string& help);
  void value(const std::string& names, std::string& value, const std::string& type, const std::string& help);
  void value(const std::string& names, std::uint32_t& value, const std::string& help);
  /// It may be given many times.
  void values(const std::string& names, std::vector<std::string>& values, const std::string& type,
              const std::string& help);
  void argument(const std::string& name, std::string& value, const std::string& help, bool required = true);
  void arguments(const std::string& name, std::vector<std::string>& values, const std::string& help,
                 bool required = true);
  /// Takes the first word that is no option, and all after it, untouched.
  void rest(const std::string& name, const std::string& usage, std::vector<std::string>& words,
            const std::string& help);

  /// Options that people know from elsewhere, and what to do here in their place.
  void lacks(const std::vector<std::string>& names, const std::string& cure);

  void on_run(std::function<Status(const Globals&)> run);
  void on_run_without_globals(std::function<Status()> run);

 private:
  void keep(std::shared_ptr<void> state);

  Parser* parser_;
  CLI::App* app_;
};

Error unknown_command(const CommandOutline& parent, const std::string& word);

/// Parses the command line and runs the subcommand that it names. Returns the exit code. Two first words are
/// not for people: `__complete` serves the shells, and `__parse` checks the other words and runs nothing.
int run_command_line(int argc, char** argv, const std::function<void(Options)>& declare);

}  // namespace wattle::cli
