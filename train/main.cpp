#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <cmath>
#include <csignal>
#include <system_error>

#include "core/help.hpp"
#include "core/version.hpp"
#include "train/commands.hpp"

namespace wattle::train {
namespace {

using models::QmixDesign;

/// A flag that takes one of two words. The first is the default.
template <class Enum>
void add_choice(CLI::App& command, const char* flag, Enum& value, const char* usual, const char* other,
                Enum other_value, const char* help) {
  const auto choose = [&value, other, other_value](const std::string& word) {
    if (word == other) value = other_value;
  };
  command.add_option_function<std::string>(flag, choose, help)
      ->check(CLI::IsMember({usual, other}))
      ->option_text(fmt::format("{}|{}", usual, other))
      ->default_str(usual)
      ->group("Ablations");
}

void add_seed(CLI::App& command, std::uint64_t& seed, const char* help) {
  command.add_option("--seed", seed, help)
      ->option_text("N")
      ->check(CLI::Range(std::int64_t{0}, std::int64_t{UINT32_MAX}));
}

void add_rounds(CLI::App& command, const std::string& round, int& rounds) {
  command.add_option("--" + round + "s", rounds, "Length of the whole run")
      ->option_text("N")
      ->check(CLI::Range(1, most_episodes));
}

void add_learning_rate(CLI::App& command, double& rate) {
  command.add_option("--learning-rate", rate, "At the start; it falls to a twentieth")
      ->option_text("RATE")
      ->check(CLI::Range(1e-7, 1.0))
      ->check([](const std::string& text) {  // A range lets NaN through.
        return std::isnan(std::strtod(text.c_str(), nullptr)) ? "not a number" : "";
      });
}

void add_pausing(CLI::App& command, const std::string& round, RunOptions& run, const char* force_help) {
  command
      .add_option(
          "--checkpoint", run.checkpoint,
          "Saved each minute and on Ctrl-C, resumed if it exists, removed at the end (OUTPUT.checkpoint)")
      ->type_name("FILE");
  command
      .add_option("--stop-after", run.stop_after,
                  "Save the checkpoint and stop after this many more " + round + "s")
      ->option_text("N")
      ->check(CLI::Range(0, most_episodes));
  command.add_flag("--force", run.force, force_help);
  command.add_flag("--json", run.json, "Print the summary as JSON");
}

CLI::Option* add_log(CLI::App& command, LogOptions& log, const char* group) {
  CLI::Option* path =
      command
          .add_option("--log", log.path,
                      "Your jobs, in any format of wattle simulate; the last 30% are the test")
          ->type_name("FILE")
          ->check([](const std::string& text) { return text.empty() ? "names no file" : ""; })
          ->group(group);
  command.add_option("--cluster", log.cluster, "Your hosts, from a cluster file")
      ->option_text("FILE")
      ->needs(path)
      ->group(group);
  command.add_option("--hosts", log.hosts, "This many of the log's own hosts, or of the published one")
      ->option_text("N")
      ->needs(path)
      ->excludes("--cluster")
      ->group(group);
  return path;
}

void add_fine_tuning(CLI::App& command, QmixOptions& options) {
  const char* group = "Fine-tuning";
  LogOptions& log = options.log;
  CLI::Option* path = add_log(command, log, group)->excludes("--observation", "--actions");
  const auto add = [&](const char* flag, auto& value, const char* kind, const char* help) {
    return command.add_option(flag, value, help)->option_text(kind)->needs(path)->group(group);
  };
  add("--from", options.from, "FILE", "The weights to begin from, in place of the shipped ones");
  add("--headroom", log.headroom, "X",
      "Where the log does not say: a task can keep X times its request busy");
  add("--parallel", log.parallel, "SHARE",
      "Where the log does not say: the share of work that spreads over cores");
  add("--deadline-factor", log.deadline_factor, "X",
      "A job without a deadline gets X times its run time; 0 gives it none");
  add("--estimate-error", log.estimate_error, "SIGMA",
      "Estimates become the true run times, off by a log-normal factor");
  command.add_flag("--movable", log.movable, "The log's jobs may move in the test")
      ->needs(path)
      ->group(group);
}

CLI::App* add_qmix(CLI::App& app, QmixOptions& options) {
  CLI::App& command = *app.add_subcommand("qmix", "Train the scaling network on simulated hosts");
  command.footer(
      "Examples:\n  wattle-train qmix --output qmix.safetensors --seed 2\n"
      "  wattle-train qmix --output ours.safetensors --log jobs.csv --headroom 4");
  Settings& settings = options.settings;
  command.add_option("-o,--output", options.run.output, "Where the weights go")
      ->type_name("FILE")
      ->required();
  add_seed(command, settings.seed, "The same seed gives the same weights");
  add_rounds(command, "episode", settings.episodes);
  add_learning_rate(command, settings.learning_rate);
  add_pausing(command, "episode", options.run, "Write the weights without testing them against the old ones");
  add_choice(command, "--reward", settings.reward, "shaped", "published", Reward::published,
             "At each decision, or once when the host is empty");
  add_choice(command, "--observation", settings.design.observation, "extended", "published",
             QmixDesign::Observation::published, "With or without use, deadlines and the power curve");
  add_choice(command, "--actions", settings.design.actions, "levels", "steps", QmixDesign::Actions::steps,
             "Claim a multiple of the request, or add and remove cores in steps");
  add_fine_tuning(command, options);
  return &command;
}

CLI::App* add_evaluate(CLI::App& app, EvaluateOptions& options) {
  CLI::App& command =
      *app.add_subcommand("evaluate", "Compare the scaling policies on hosts that training never saw");
  command.footer("Examples:\n  wattle-train evaluate --weights qmix.safetensors");
  command.add_option("--weights", options.weights, "For qmix, in place of the shipped ones")
      ->type_name("FILE");
  add_seed(command, options.plan.seed, "Picks the tasks");
  command.add_option("--episodes", options.plan.episodes, "Hosts for each workload")
      ->option_text("N")
      ->check(CLI::Range(1, 10'000));
  command
      .add_option("--untrained", options.plan.untrained_networks, "Untrained networks to take the median of")
      ->option_text("N")
      ->check(CLI::Range(0, 1000));
  command.add_flag("--json", options.json, "Print JSON");
  return &command;
}

CLI::App& add_course(CLI::App& app, CourseOptions& options, const char* help, const char* examples) {
  CLI::App& command = *app.add_subcommand(std::string(options.model), help);
  command.footer(std::string("Examples:\n") + examples);
  command.add_option("-o,--output", options.run.output, "Where the model goes")
      ->type_name("FILE")
      ->required();
  add_seed(command, options.plan.seed, "The same seed gives the same model");
  const std::string round(options.round);
  add_rounds(command, round, options.plan.rounds);
  if (options.plan.learning_rate > 0) add_learning_rate(command, options.plan.learning_rate);
  add_pausing(command, round, options.run, "Replace the output if it exists");
  return command;
}

struct Courses {
  CourseOptions odts{"odts", "episode", {.rounds = 20, .learning_rate = 1e-3}};
  CourseOptions evolved{"evolved", "generation", {.rounds = 100}};
  CourseOptions gnn{"gnn", "round", {.rounds = 30, .learning_rate = 3e-3}};
  CourseOptions unreal{"unreal", "episode", {.rounds = 60, .learning_rate = 3e-3}};

  void add_to(CLI::App& app) {
    const char* group = "Your own history";
    CLI::App& networks = add_course(app, odts, "Train the two networks that odts begins from",
                                    "  wattle-train odts --output odts.safetensors --log jobs.csv");
    CLI::Option* log = add_log(networks, odts.log, group);
    networks.add_flag("--movable", odts.log.movable, "The log's jobs may move")->needs(log)->group(group);

    CLI::App& rule = add_course(app, evolved, "Evolve a placement formula, on all cores",
                                "  wattle-train evolved --output ours.rule --log jobs.csv");
    log = add_log(rule, evolved.log, group);
    rule.add_option("--shape", evolved.shape, "Of the generated hosts: with more memory than CPU, or as much")
        ->check(CLI::IsMember({"unbalanced", "balanced"}))
        ->option_text("unbalanced|balanced")
        ->excludes(log);

    add_course(app, gnn, "Train the power network on the frames of wattle profile",
               "  wattle-train gnn --output gnn.safetensors --frames ash.csv --frames birch.csv")
        .add_option("--frames", gnn.frames, "A file of frames; give one or more")
        ->type_name("FILE")
        ->default_str("")
        ->required();

    CLI::App& actor = add_course(app, unreal, "Train the network that places groups of containers that talk",
                                 "  wattle-train unreal --output unreal.safetensors --episodes 300");
    actor.add_option("--heads", unreal.heads, "The auxiliary tasks; with none it is plain A3C")
        ->check(CLI::IsMember({"both", "variance", "fragments", "none"}))
        ->option_text("both|variance|fragments|none")
        ->group("Ablations");
    add_log(actor, unreal.log, group);
  }
};

void add_learn(CLI::App& app, std::uint64_t& seed) {
  CLI::App& command = *app.add_subcommand("learn", "Teach odts while it runs; wattle starts this by itself");
  command.footer("Examples:\n  wattle-train learn </dev/null    # ends with 0 if it can run here");
  add_seed(command, seed, "Picks the steps that are replayed");
}

int run(int argc, char** argv) {
  CLI::App app("Trains and evaluates wattle's learned policies.", "wattle-train");
  use_wattles_help(app, version());
  app.group("Commands");
  app.footer(
      "Examples:\n  wattle-train qmix --output qmix.safetensors\n  wattle-train evaluate --weights "
      "qmix.safetensors");
  app.option_defaults()->always_capture_default();
  app.require_subcommand(0, 1);
  QmixOptions qmix;
  EvaluateOptions evaluate;
  const CLI::App* qmix_command = add_qmix(app, qmix);
  const CLI::App* evaluate_command = add_evaluate(app, evaluate);
  Courses courses;
  courses.add_to(app);
  std::uint64_t learner_seed = 1;
  add_learn(app, learner_seed);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : exit_bad_input;
  }
  if (app.get_subcommands().empty()) {
    fmt::print(stderr, "{}", app.help());
    return exit_bad_input;
  }
  if (qmix_command->parsed()) return run_qmix(qmix);
  if (evaluate_command->parsed()) return run_evaluate(evaluate);
  for (const CourseOptions* course : {&courses.odts, &courses.evolved, &courses.gnn, &courses.unreal})
    if (app.got_subcommand(std::string(course->model))) return run_course(*course);
  return run_learner(learner_seed);
}

int run_and_flush(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_DFL);  // A service manager hands it down ignored.
  int code = exit_failure;
  try {
    code = run(argc, argv);
  } catch (const std::system_error&) {  // As fmt::print reports a failed write.
    if (std::ferror(stdout) == 0) throw;
  }
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return code;
  return complain({"cannot write the output", "", "check that its disk has room"}, exit_failure);
}

}  // namespace

int complain(const Error& error, int exit_code) {
  fmt::print(stderr, "wattle-train: {}\n", describe(error));
  return exit_code;
}

}  // namespace wattle::train

int main(int argc, char** argv) { return wattle::train::run_and_flush(argc, argv); }
