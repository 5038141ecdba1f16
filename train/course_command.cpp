#include <fmt/format.h>

#include "core/text.hpp"
#include "report/numbers.hpp"
#include "report/table.hpp"
#include "train/commands.hpp"
#include "train/evolved/course.hpp"
#include "train/files.hpp"
#include "train/gnn/course.hpp"
#include "train/odts/course.hpp"
#include "train/printing.hpp"
#include "train/unreal/course.hpp"

namespace wattle::train {
namespace {

struct Prepared {
  std::unique_ptr<Course> course;
  Provenance provenance;
};

Result<Prepared> prepare(const CourseOptions& options) {
  if (options.model == "gnn") {
    return read_frames(options.frames).and_then([&](Recordings&& recordings) {
      const Provenance provenance = recordings.provenance;
      return gnn_course(options.plan, std::move(recordings)).map([&](std::unique_ptr<Course>&& course) {
        return Prepared{std::move(course), provenance};
      });
    });
  }
  Prepared prepared;
  std::optional<LogStudy> log;
  if (!options.log.path.empty()) {
    // These have no bearing on the models here, and so the commands lack their flags.
    std::set<sim::Topic> unstated{sim::Topic::estimates, sim::Topic::speed_up, sim::Topic::deadlines};
    if (options.model != "odts") unstated.insert(sim::Topic::moves);
    auto read = LogStudy::read(options.log, options.plan.seed, std::move(unstated));
    if (!read) return fail(read.error());
    log = std::move(*read);
    prepared.provenance = log->provenance;
  }
  if (options.model == "odts") {
    prepared.course = odts_course(options.plan, std::move(log));
  } else if (options.model == "unreal") {
    prepared.course = unreal_course(options.plan, options.heads, log);
  } else {
    prepared.course = evolved_course(options.plan, options.shape, log);
  }
  return prepared;
}

std::string flags_of(const CourseOptions& options, const Provenance& provenance) {
  const CoursePlan& plan = options.plan;
  std::string flags =
      fmt::format("{} --seed {} --{}s {}", options.model, plan.seed, options.round, plan.rounds);
  if (plan.learning_rate > 0) flags += fmt::format(" --learning-rate {}", plan.learning_rate);
  if (options.model == "unreal") flags += " --heads " + options.heads;
  if (options.model == "evolved" && options.log.path.empty()) flags += " --shape " + options.shape;
  return provenance.flags.empty() ? flags : flags + ' ' + provenance.flags;
}

Result<> check_paths(const CourseOptions& options) {
  const RunOptions& run = options.run;
  std::vector<std::string> inputs = options.frames;
  inputs.insert(inputs.end(), {options.log.path, options.log.cluster});
  if (auto fit = run.check_paths(inputs); !fit) return fit;
  std::error_code absent;
  if (const auto size = std::filesystem::file_size(run.output, absent); !absent && size > 0 && !run.force)
    return fail(fmt::format("{:?} exists", run.output), {},
                "name another output, or give --force to replace it");
  return {};
}

void print_as_json(Json summary, const Findings& findings) {
  if (!findings.formula.empty()) summary["formula"] = findings.formula;
  summary["no_better_than"] = findings.rival.empty() ? Json() : Json(findings.rival);
  Json& test = summary["test"] = Json::object();
  for (const auto& [entrant, figures] : findings.entrants) {
    for (const auto& [name, value, parts] : figures) {
      test[entrant][name] = value;
      if (!parts.empty()) test[entrant][name + "_each"] = parts;
    }
  }
  print(summary);
}

void print_as_text(const Findings& findings, const Provenance& provenance) {
  print_assumptions(provenance);
  if (!findings.formula.empty()) fmt::print("score = {}\n", findings.formula);
  std::vector<report::Column> columns{{""}};
  for (const Findings::Figure& figure : findings.entrants.front().figures)
    columns.push_back({figure.name, report::Align::right});
  report::Table table(columns);
  for (const auto& [entrant, figures] : findings.entrants) {
    std::vector cells{entrant};
    for (const Findings::Figure& figure : figures) cells.push_back(fmt::format("{:.5g}", figure.value));
    table.add(cells);
  }
  fmt::print("{} (lower is better):\n{}", findings.title, table.render());
  if (!findings.rival.empty()) fmt::print("The new model does no better than {}.\n", findings.rival);
}

}  // namespace

int run_course(const CourseOptions& options) {
  const RunOptions& run = options.run;
  const auto prepared = check_paths(options).and_then([&] { return prepare(options); });
  if (!prepared) return complain(prepared.error(), exit_bad_input);
  Course& course = *prepared->course;
  const Provenance& provenance = prepared->provenance;
  print_warnings(provenance);
  const std::string flags = flags_of(options, provenance);
  int resumed_at = 0;
  const auto resumed = run.resume(course_checkpoint.max_bytes, [&](std::string_view bytes) {
    return load_checkpoint(bytes, course, flags).map([&](int done) { resumed_at = done; });
  });
  if (!resumed) return complain(resumed.error(), exit_bad_input);

  Rounds rounds{options.round,
                resumed_at,
                options.plan.rounds,
                [&](int round) { return course.train(round); },
                [&] { return course.status(); },
                [&](int done) { return save_checkpoint(course, flags, done); }};
  if (auto trained = rounds.run(run); !trained) return complain(trained.error(), exit_failure);
  Json summary{{"finished", rounds.done >= rounds.all},
               {"rounds", rounds.all},
               {"rounds_done", rounds.done},
               {"resumed_at", resumed_at},
               {"assumptions", provenance.assumptions}};
  if (rounds.done < rounds.all) {
    summary["checkpoint"] = run.checkpoint_path();
    run.json ? print(summary) : fmt::print("{}\n", rounds.how_to_resume(run));
    return exit_code_of_pause();
  }

  const auto findings =
      replace_file(run.output, course.result(flags)).and_then([&] { return course.test(); });
  if (!findings) return complain(findings.error(), exit_failure);
  std::remove(run.checkpoint_path().c_str());
  summary["model"] = run.output;
  if (run.json) {
    print_as_json(std::move(summary), *findings);
  } else {
    print_as_text(*findings, provenance);
    fmt::print(
        "Trained for {}. The model is in {:?}.\nNext: wattle simulate INPUT --placement {} --model {}={}\n",
        report::counted(rounds.all, rounds.name), run.output, options.model, options.model,
        printable(run.output));
  }
  return 0;
}

}  // namespace wattle::train
