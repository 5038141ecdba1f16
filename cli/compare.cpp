#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "cli/commands.hpp"
#include "cli/study/as_csv.hpp"
#include "cli/study/as_json.hpp"
#include "cli/study/as_page.hpp"
#include "cli/study/as_text.hpp"
#include "cli/study/experiment.hpp"
#include "cli/study/sweep.hpp"
#include "cli/what_if.hpp"
#include "core/text.hpp"
#include "sim/exec/outside.hpp"

namespace wattle::cli {
namespace {

namespace fs = std::filesystem;

struct Arguments {
  std::string input;
  std::deque<study::Axis> policies;
  VariantFlags variant;
  PriceFlags price;
  bool no_baselines = false;
  std::string first_seed;
  std::string seeds;
  std::string threads;
  std::string csv;
  std::string html;
};

Result<std::uint32_t> count_flag(std::string_view flag, const std::string& text, std::uint32_t least,
                                 std::uint32_t most, std::uint32_t usual) {
  if (text.empty()) return usual;
  return study::parse_count(text, least, most).map_error([&](const Error& error) {
    return Error{std::string(flag), error.what, error.cure};
  });
}

Result<std::vector<std::uint64_t>> seeds_of(const Arguments& arguments) {
  const auto first = count_flag("--seed", arguments.first_seed, 0, UINT32_MAX - study::most_seeds, 1);
  if (!first) return fail(first.error());
  return count_flag("--seeds", arguments.seeds, 1, study::most_seeds, study::default_seeds)
      .map([&](std::uint32_t count) { return study::seeds_from(*first, count); });
}

/// Commas part the names. A program takes the rest of its flag, since its words may hold commas too.
study::Axis listed(const study::Axis& flag) {
  study::Axis axis{flag.key};
  for (std::string_view rest : flag.values) {
    do {
      const std::size_t end =
          sim::is_program(trimmed(rest)) ? rest.size() : std::min(rest.find(','), rest.size());
      const std::string name(trimmed(rest.substr(0, end)));
      if (std::find(axis.values.begin(), axis.values.end(), name) == axis.values.end())
        axis.values.push_back(name);
      rest.remove_prefix(std::min(end + 1, rest.size()));
    } while (!rest.empty());
  }
  return axis;
}

Result<std::vector<study::Trial>> policies_of(const Arguments& arguments, study::NamedFiles& files) {
  auto common = arguments.variant.assignments();
  if (!common) return fail(common.error());
  std::vector<study::Axis> axes;
  for (const study::Axis& flag : arguments.policies) {
    study::Axis axis = listed(flag);
    if (axis.values.size() == 1) common->push_back({axis.key, axis.values.front()});
    if (axis.values.size() > 1) axes.push_back(std::move(axis));
  }
  const auto points = combinations(axes);
  if (!points) return fail(points.error());
  std::vector<study::Trial> policies;
  for (const study::Assignments& point : *points) {
    auto variant = make_variant(*common + point, files);
    if (!variant) return fail(variant.error());
    policies.push_back(
        {.name = point.empty() ? plain_name(*variant) : spelled_out(point), .variant = std::move(*variant)});
  }
  return policies;
}

Result<study::Plan> plan_from_flags(const Arguments& arguments, study::NamedFiles& files) {
  auto policies = policies_of(arguments, files);
  if (!policies) return fail(policies.error());
  const auto input = files.input(arguments.input);
  if (!input) return fail(input.error());
  for (study::Trial& policy : *policies) policy.input = *input;

  study::Comparison comparison{.policies = *policies, .baselines = 1};
  if (!arguments.no_baselines) add_baselines(comparison);
  if (!arguments.no_baselines && policies->size() == 1) add_steps(comparison);
  return study::Plan{.comparisons = {std::move(comparison)}};
}

/// It moves into the file's folder, so that what the file names, programs too, is found from there.
Result<study::Plan> plan_from_experiment(const Arguments& arguments, const std::string& bytes,
                                         study::NamedFiles& files) {
  const auto given = arguments.variant.assignments();
  if (!given || !given->empty() || arguments.no_baselines ||
      std::any_of(arguments.policies.begin(), arguments.policies.end(),
                  [](const auto& flag) { return !flag.values.empty(); }))
    return fail("flags cannot change an experiment's policies or settings", "",
                "put them in its file, under [set]");
  std::error_code failure;
  fs::current_path(fs::absolute(arguments.input).parent_path(), failure);
  if (failure) return fail("cannot enter the folder of " + printable(arguments.input), failure.message());
  auto plan = read_experiment(bytes, arguments.input, files);
  if (plan && !arguments.html.empty() && plan->comparisons.size() > 1)
    return fail(
        fmt::format("--html shows one comparison, and this experiment makes {}", plan->comparisons.size()),
        "", "leave it out, or keep one input and one fleet");
  return plan;
}

struct Files {
  study::OutputFile* html = nullptr;
  study::OutputFile* csv = nullptr;
  study::OutputFile* manifest = nullptr;
  std::string note;
};

Result<Files> open_files(const Arguments& arguments, bool is_experiment, Outputs& outputs) {
  const std::string csv_name = arguments.csv.empty() && is_experiment
                                   ? fs::path(arguments.input).replace_extension(".results.csv").native()
                                   : arguments.csv;
  const auto html = outputs.open(arguments.html);
  if (!html) return fail(html.error());
  const auto csv = outputs.open(csv_name);
  if (!csv) return fail(csv.error());
  if (*csv == nullptr || (*csv)->target().empty()) return Files{*html, *csv};
  const std::string manifest_name = fs::path(csv_name).replace_extension(".manifest.json");
  return outputs.open(manifest_name).map([&](study::OutputFile* manifest) {
    return Files{*html, *csv, manifest,
                 fmt::format("\nWrote {} and {}\n", printable(csv_name), printable(manifest_name))};
  });
}

Status compare(const Globals& globals, const Arguments& arguments) {
  const auto threads = count_flag("--threads", arguments.threads, 1, 1024, study::usable_cores());
  if (!threads) return bad_input(threads.error());
  const auto seeds = seeds_of(arguments);
  if (!seeds) return bad_input(seeds.error());
  const std::optional<std::string> experiment = study::experiment_in(arguments.input);
  Outputs outputs;
  const auto out = open_files(arguments, experiment.has_value(), outputs);
  if (!out) return bad_input(out.error());
  if (auto spared = outputs.spare({arguments.input}); !spared) return bad_input(spared.error());

  // An experiment moves into its own folder.
  std::error_code gone;
  const fs::path folder = experiment ? fs::current_path(gone) : fs::path();
  study::NamedFiles files;
  auto plan =
      experiment ? plan_from_experiment(arguments, *experiment, files) : plan_from_flags(arguments, files);
  if (!plan) return bad_input(plan.error());
  if (!experiment || !arguments.seeds.empty() || !arguments.first_seed.empty()) plan->seeds = *seeds;
  if (auto priced = arguments.price.apply_to(*plan, folder); !priced) return bad_input(priced.error());
  if (auto spared = outputs.spare(files.names()); !spared) return bad_input(spared.error());
  if (auto spared = outputs.spare(plan->terms.files()); !spared) return bad_input(spared.error());
  if (auto played = play(*plan, *threads, outputs); !played) return played;

  std::optional<study::ExperimentSource> source;
  if (experiment) source = {fs::path(arguments.input).filename(), study::sha256_of(*experiment)};
  if (out->html != nullptr) out->html->write(comparison_html(*plan, plan->comparisons.front()));
  if (out->csv != nullptr) write_runs_csv(*plan, [&](std::string_view row) { out->csv->write(row); });
  if (out->manifest != nullptr) out->manifest->write(manifest_json(*plan, source));
  if (!globals.json) return outputs.finish(comparisons_text(*plan) + out->note);
  return outputs.finish(experiment ? experiment_json(*plan) : comparison_json(*plan));
}

}  // namespace

void add_compare(Options wattle) {
  Options command =
      wattle.subcommand("compare", "Simulate several policies over several seeds, and show what each saves");
  auto& arguments = command.state<Arguments>();
  command.argument("INPUT", arguments.input, "What `wattle simulate` takes, or an experiment file");
  for (const auto& [key, help] : policy_flags())
    command.values("--" + key, arguments.policies.emplace_back(study::Axis{key}).values, "POLICY,...", help);
  command.flag("--no-baselines", arguments.no_baselines,
               "Measure savings against the first policy, not always on");
  arguments.variant.declare(command);
  command.value("--seeds", arguments.seeds, "N", fmt::format("How many seeds ({})", study::default_seeds));
  command.value("--seed", arguments.first_seed, "N", "The first of them (1)");
  command.value("--threads", arguments.threads, "N", "How many runs at once (one for each core)");
  arguments.price.declare(command);
  command.value("--csv", arguments.csv, "OUT.csv", "Write a row for each run, and a manifest beside it");
  command.value("--html", arguments.html, "OUT.html", "Write a page with the saving and charts");
  command.example(
      "  wattle compare jobs.swf --html savings.html\n"
      "  wattle compare generate:small --scaling none,water-fill,qmix --seeds 10");
  command.on_run([&](const Globals& globals) { return compare(globals, arguments); });
}

}  // namespace wattle::cli
